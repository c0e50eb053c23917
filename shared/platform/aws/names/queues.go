package names

import (
	"fmt"
	"strings"

	"sluice/shared/port"
)

const fifoSuffix = ".fifo"

// QueuePrefix begins the name of every queue that feeds the function, whoever owns it, and of no other.
func (s Stage) QueuePrefix(function string) string { return s.Prefix() + function + "-" }

// DeadQueuePrefix is QueuePrefix for dead-letter queues.
func (s Stage) DeadQueuePrefix(function string) string { return s.Prefix() + "dead-" + function + "-" }

// Queue is the FIFO queue's name.
func (s Stage) Queue(q port.Queue) string { return s.QueuePrefix(q.Function) + q.Owner + fifoSuffix }

// DeadQueue is the name of the queue's dead-letter queue.
func (s Stage) DeadQueue(q port.Queue) string {
	return s.DeadQueuePrefix(q.Function) + q.Owner + fifoSuffix
}

// ParseQueueARN reverses Queue. It relies on function names having no hyphen.
func (s Stage) ParseQueueARN(arn string) (port.Queue, error) {
	name := arn[strings.LastIndexByte(arn, ':')+1:]
	name, ours := strings.CutPrefix(name, s.Prefix())
	name, fifo := strings.CutSuffix(name, fifoSuffix)
	function, owner, _ := strings.Cut(name, "-")
	if !ours || !fifo || owner == "" {
		return port.Queue{}, fmt.Errorf("%s is not a queue of stage %s", arn, s)
	}
	return port.Queue{Owner: owner, Function: function}, nil
}

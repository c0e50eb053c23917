// Package topology is the one table of functions, triggers and permissions.
// The CDK app and the embedded engine both read it, so they cannot drift.
package topology

import (
	"slices"
	"time"
)

// Function names. Each is a folder of functions/, with its Lambda's main in lambda/.
const (
	API          = "api"
	Authorizer   = "authorizer"
	Orchestrator = "orchestrator"
	Entitlements = "entitlements"
	Limits       = "limits"
	Sanctions    = "sanctions"
	Fraud        = "fraud"
	Balance      = "balance"
	Gateway      = "gateway"
	Batches      = "batches"
	Sweeper      = "sweeper"
	Statistics   = "statistics"
	Archiver     = "archiver"
	Notifier     = "notifier"
	Webhooks     = "webhooks"
	Lists        = "lists"
	Auditor      = "auditor"
)

// Trigger says what invokes a function.
type Trigger int

// The triggers.
const (
	OnRequest   Trigger = iota + 1 // an http.Handler
	OnAuthorize                    // API Gateway's authorizer; AWS only
	OnStream                       // a port.StreamHandler
	OnQueue                        // a port.QueueHandler, fed by one queue for each tenant or pool
	OnSchedule                     // a port.Job
)

// Access is a set of things that a function may do. Every function may read tenants' settings.
type Access uint

// The kinds of access.
const (
	ReadTable      Access = 1 << iota // consistent Get, Query and Listed
	ReadCache                         // cached Get, through DAX where the stage has it; it needs ReadTable too
	WriteTable                        // Commit
	AppendLog                         // Append
	SendQueues                        // Send
	SendDead                          // SendDead, to its own queues
	CountQueues                       // Depth
	ManageDead                        // TakeDead
	ReadKeys                          // read the key table, and Unwrap
	WriteKeys                         // write the key table, and Wrap
	ReadFiles                         // Open and List
	WriteFiles                        // Put, Delete and UploadURL
	ReadArchive                       // Open and List
	WriteArchive                      // Put
	KeepBatches                       // Open and Put in the archive, under batches/ only
	CallOutside                       // reach the internet
	ManageFailures                    // list, read and delete the batches in the stream's failure destination
)

// Function describes one Lambda.
type Function struct {
	Name     string
	Trigger  Trigger
	Batch    int           // records or messages an invocation, at most
	Window   time.Duration // how long a stream consumer may gather a batch; on AWS, rounded down to seconds
	Linger   time.Duration // on AWS, the least time from a busy shard's batch to its next; a mapping has no window this short
	FanOut   bool          // read the stream by enhanced fan-out
	Every    time.Duration // the schedule
	Timeout  time.Duration
	MemoryMB int
	Uses     Access
}

// Can reports whether the function has all of the given access.
func (f Function) Can(access Access) bool { return f.Uses&access == access }

// Visibility is how long a received message stays hidden: six timeouts, as AWS advises.
func (f Function) Visibility() time.Duration { return 6 * f.Timeout }

const (
	// MaxReceives moves a message to its DLQ. Throttled invocations count too, so it is generous.
	MaxReceives = 8
	// StreamRetries bounds how long one batch can hold its shard before it goes to the failure destination.
	StreamRetries = 20
	// queueBatch is the most that a FIFO mapping delivers.
	queueBatch = 10

	check = ReadTable | ReadCache | AppendLog | SendDead | ReadKeys | CallOutside
)

// Functions is the whole system.
var Functions = []Function{
	{Name: API, Trigger: OnRequest, Timeout: 28 * time.Second, MemoryMB: 512,
		Uses: ReadTable | ReadCache | WriteTable | AppendLog | SendQueues | CountQueues | ManageDead | ManageFailures |
			ReadKeys | WriteKeys | ReadFiles | WriteFiles | KeepBatches},
	{Name: Authorizer, Trigger: OnAuthorize, Timeout: 10 * time.Second, MemoryMB: 256, Uses: ReadTable},
	{Name: Orchestrator, Trigger: OnStream, Batch: 1000, Linger: 200 * time.Millisecond, FanOut: true, Timeout: 30 * time.Second, MemoryMB: 1024,
		Uses: ReadTable | WriteTable | AppendLog | SendQueues | WriteFiles},

	{Name: Entitlements, Trigger: OnQueue, Batch: queueBatch, Timeout: 30 * time.Second, MemoryMB: 256, Uses: check},
	{Name: Limits, Trigger: OnQueue, Batch: queueBatch, Timeout: 30 * time.Second, MemoryMB: 256, Uses: check},
	{Name: Sanctions, Trigger: OnQueue, Batch: queueBatch, Timeout: 30 * time.Second, MemoryMB: 512, Uses: check | ReadFiles},
	// Fraud makes a write for each account. With less of a core its verdicts trail the others', and cost a write of their own.
	{Name: Fraud, Trigger: OnQueue, Batch: queueBatch, Timeout: 30 * time.Second, MemoryMB: 1024, Uses: check | WriteTable},
	{Name: Balance, Trigger: OnQueue, Batch: queueBatch, Timeout: 30 * time.Second, MemoryMB: 256, Uses: check | WriteTable},
	{Name: Gateway, Trigger: OnQueue, Batch: queueBatch, Timeout: 60 * time.Second, MemoryMB: 256, Uses: check | WriteTable},
	{Name: Batches, Trigger: OnQueue, Batch: 1, Timeout: 10 * time.Minute, MemoryMB: 1024,
		Uses: ReadTable | WriteTable | AppendLog | SendQueues | SendDead | ReadKeys | ReadFiles | WriteFiles | KeepBatches},

	{Name: Sweeper, Trigger: OnSchedule, Every: time.Minute, Timeout: 55 * time.Second, MemoryMB: 512,
		Uses: ReadTable | WriteTable | AppendLog | SendQueues | CountQueues},
	{Name: Lists, Trigger: OnSchedule, Every: 15 * time.Minute, Timeout: 5 * time.Minute, MemoryMB: 1024,
		Uses: ReadTable | WriteTable | AppendLog | WriteFiles | CallOutside},
	{Name: Auditor, Trigger: OnSchedule, Every: 15 * time.Minute, Timeout: 5 * time.Minute, MemoryMB: 256,
		Uses: ReadTable | ReadKeys | WriteKeys | WriteArchive},
	{Name: Notifier, Trigger: OnStream, Batch: 10_000, Window: 20 * time.Millisecond, Timeout: 60 * time.Second, MemoryMB: 256,
		Uses: ReadTable | WriteTable | AppendLog | SendQueues | WriteFiles},
	{Name: Webhooks, Trigger: OnQueue, Batch: queueBatch, Timeout: 60 * time.Second, MemoryMB: 256, Uses: check&^ReadCache | WriteTable},
	{Name: Statistics, Trigger: OnStream, Batch: 10_000, Window: 2 * time.Second, Timeout: 60 * time.Second, MemoryMB: 512,
		Uses: ReadTable | WriteTable | WriteFiles},
	{Name: Archiver, Trigger: OnStream, Batch: 10_000, Window: 30 * time.Second, Timeout: 60 * time.Second, MemoryMB: 512,
		Uses: WriteArchive},
}

// Named returns a function of the table, and panics for any other name.
func Named(name string) Function {
	return Functions[slices.IndexFunc(Functions, func(f Function) bool { return f.Name == name })]
}

// With returns the functions that have the trigger.
func With(trigger Trigger) []Function {
	return slices.DeleteFunc(slices.Clone(Functions), func(f Function) bool { return f.Trigger != trigger })
}

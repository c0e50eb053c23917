package main

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// progress is a bar on standard error. It draws only on a terminal, so that logs stay clean.
type progress struct {
	w    io.Writer // nil: silent
	last string
}

func (t *terminal) progress() *progress {
	if t.watched() {
		return &progress{w: t.err}
	}
	return &progress{}
}

// watched reports whether standard error goes to a person, and not to a log.
func (t *terminal) watched() bool {
	file, ok := t.err.(*os.File)
	return ok && isTerminal(file)
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

const (
	barWidth  = 30
	clearLine = "\r\x1b[K"
)

func (p *progress) draw(label string, done, total int64) {
	total = max(total, done, 1)
	filled := int(barWidth * done / total)
	p.write(fmt.Sprintf("[%s%s] %3d%%  %s", strings.Repeat("#", filled), strings.Repeat(" ", barWidth-filled), 100*done/total, label))
}

func (p *progress) clear() { p.write("") }

func (p *progress) write(line string) {
	if p.w != nil && line != p.last {
		p.last = line
		fmt.Fprint(p.w, clearLine, line)
	}
}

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
	if file, ok := t.err.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return &progress{w: file}
		}
	}
	return &progress{}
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

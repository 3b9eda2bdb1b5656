package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func useColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

const (
	progressDelay    = 2 * time.Second
	progressInterval = 250 * time.Millisecond
)

// progress keeps one line on a terminal up to date while a run is slow.
type progress struct {
	current atomic.Value
	// stop erases the line. It may be called more than once.
	stop func()
}

func startProgress(w io.Writer) *progress {
	p := &progress{stop: func() {}}
	p.step("reading")
	if isTerminal(w) {
		quit, done := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(done)
			p.show(w, quit)
		}()
		p.stop = sync.OnceFunc(func() {
			close(quit)
			<-done
		})
	}
	return p
}

func (p *progress) step(name string) { p.current.Store(name) }

// show pads with spaces, which need no escape codes.
func (p *progress) show(w io.Writer, quit <-chan struct{}) {
	start, width := time.Now(), 0
	for wait := progressDelay; ; wait = progressInterval {
		select {
		case <-quit:
			if width > 0 {
				fmt.Fprintf(w, "\r%*s\r", width, "")
			}
			return
		case <-time.After(wait):
			line := fmt.Sprintf("berth: %s, %s", p.current.Load(), time.Since(start).Truncate(time.Second))
			width = max(width, len(line))
			fmt.Fprintf(w, "\r%-*s", width, line)
		}
	}
}

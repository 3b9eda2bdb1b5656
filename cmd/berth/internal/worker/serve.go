package worker

import (
	"bufio"
	"encoding/base64"
	"encoding/gob"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"time"
)

// Serve returns at once, unless this process is a worker for the job: it then
// answers calls and exits. Call it from init, so that test binaries can be workers too.
func (j Job[Request, Result]) Serve() {
	if os.Getenv(jobVariable) != j.Name {
		return
	}
	if j.Prepare != nil {
		j.Prepare()
	}
	var input io.Reader = bufio.NewReaderSize(os.Stdin, 64<<10)
	if only := os.Getenv(callVariable); only != "" {
		input = base64.NewDecoder(base64.StdEncoding, strings.NewReader(only))
	}
	calls, out := gob.NewDecoder(input), &replier[Result]{to: gob.NewEncoder(os.Stdout)}
	// The goroutine of init is bound to its thread, which makes each wait dear.
	go func() {
		for {
			var c call[Request]
			if calls.Decode(&c) != nil {
				os.Exit(0)
			}
			debug.SetMaxStack(int(min(c.Limits.Memory/4, 1e9)))
			done := make(chan struct{})
			go out.watch(c.Limits, done)
			result := j.Do(c.Request, out)
			close(done)
			out.send(reply[Result]{Result: result})
		}
	}()
	select {}
}

type replier[Result any] struct {
	sync.Mutex
	to *gob.Encoder
}

func (r *replier[Result]) send(next reply[Result]) {
	r.Lock()
	defer r.Unlock()
	if r.to.Encode(next) != nil || next.OutOfTime || next.OutOfMemory {
		os.Exit(1)
	}
}

// Write sends a line of the log.
func (r *replier[Result]) Write(line []byte) (int, error) {
	if len(line) > 0 {
		r.send(reply[Result]{Log: string(line)})
	}
	return len(line), nil
}

// watch ends the process when it passes a limit. The worker does this itself,
// so that it also ends if berth has been killed.
func (r *replier[Result]) watch(limits Limits, done <-chan struct{}) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for start := time.Now(); ; {
		select {
		case <-done:
			return
		case <-time.After(20 * time.Millisecond):
		}
		metrics.Read(memory)
		over := reply[Result]{
			OutOfTime:   limits.Time > 0 && time.Since(start) > limits.Time,
			OutOfMemory: memory[0].Value.Uint64()-memory[1].Value.Uint64() > limits.Memory,
		}
		if over.OutOfTime || over.OutOfMemory {
			r.send(over)
		}
	}
}

// Package worker runs a function in berth started again, under limits of time
// and memory. Neither Jsonnet nor a Go template can be interrupted, and both can
// overflow the stack, which no recover catches. A process can end without harm.
package worker

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// The ways in which a call passes its limits.
var (
	ErrTime   = errors.New("out of time")
	ErrMemory = errors.New("out of memory")
	ErrStack  = errors.New("out of stack")
)

// Limits bound one call. A Time of zero means no limit.
type Limits struct {
	Time   time.Duration
	Memory uint64 // in bytes
}

// A Job is a function that workers run. Its request and result travel as gob.
type Job[Request, Result any] struct {
	Name string
	// Prepare, if set, runs once in each worker, before any other goroutine.
	Prepare func()
	// What Do writes to log reaches the caller even if the worker then crashes.
	Do func(request Request, log io.Writer) Result
}

const (
	jobVariable  = "BERTH_WORKER"
	callVariable = "BERTH_WORKER_CALL" // takes the place of standard input
)

type call[Request any] struct {
	Request Request
	Limits  Limits
}

// A reply is a line of the log or, as the last of a call, how it ended.
type reply[Result any] struct {
	Log                    string
	Result                 Result
	OutOfTime, OutOfMemory bool
}

// Once runs the job in a worker of its own, which may read berth's standard input.
func (j Job[Request, Result]) Once(request Request, limits Limits, log io.Writer) (none Result, err error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(call[Request]{request, limits}); err != nil {
		return none, err
	}
	p, err := j.start(os.Stdin, callVariable+"="+base64.StdEncoding.EncodeToString(encoded.Bytes()))
	if err != nil {
		return none, err
	}
	defer p.stop()
	return p.await(log)
}

type process[Result any] struct {
	cmd     *exec.Cmd
	replies *gob.Decoder
	crash   bytes.Buffer
}

func (j Job[Request, Result]) start(stdin *os.File, env ...string) (*process[Result], error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process[Result]{cmd: exec.Command(self)}
	p.cmd.Env = append(append(os.Environ(), jobVariable+"="+j.Name), env...)
	p.cmd.Stdin, p.cmd.Stderr = stdin, &p.crash
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.replies = gob.NewDecoder(bufio.NewReaderSize(stdout, 64<<10))
	return p, p.cmd.Start()
}

// await reads the replies to one call. After an error the process is of no more use.
func (p *process[Result]) await(log io.Writer) (none Result, err error) {
	for {
		var r reply[Result]
		switch {
		case p.replies.Decode(&r) != nil:
			return none, p.whyGone()
		case r.OutOfTime:
			return none, ErrTime
		case r.OutOfMemory:
			return none, ErrMemory
		case r.Log == "":
			return r.Result, nil
		}
		fmt.Fprint(log, r.Log)
	}
}

// whyGone quotes nothing of the crash, which may show the input.
func (p *process[Result]) whyGone() error {
	p.stop()
	switch crash := p.crash.String(); {
	case strings.Contains(crash, "stack overflow"):
		return ErrStack
	case strings.Contains(crash, "out of memory"), strings.Contains(crash, "cannot allocate"):
		return ErrMemory
	}
	return fmt.Errorf("its process ended with %v", p.cmd.ProcessState)
}

// stop may be called again. The errors only say that the process has ended.
func (p *process[Result]) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

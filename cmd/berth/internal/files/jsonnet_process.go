package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/metrics"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/cmd/berth/internal/report"
)

// go-jsonnet cannot be interrupted, and a tailstrict call that never ends
// overflows Go's stack, which no recover catches. So each file is evaluated by
// this program started anew, which can end without harm.

const (
	// evaluationVariable holds the evaluation, as JSON, in the new process.
	evaluationVariable = "BERTH_JSONNET_EVALUATION"
	maxJsonnetMemory   = 4 << 30
	tooDeep            = "the recursion does not end, or goes too deep"
)

type evaluation struct {
	Jsonnet
	File string
}

// A reply is a trace or, as the last, the objects or why there are none.
type reply struct {
	Trace, Error string
	Objects      []byte
}

// This is not in main, so that it works in the binaries of tests too.
func init() {
	var e evaluation
	if json.Unmarshal([]byte(os.Getenv(evaluationVariable)), &e) == nil {
		e.serve(os.Stdout)
		os.Exit(0)
	}
}

// evaluate returns the objects of a Jsonnet file as text.
func (j Jsonnet) evaluate(name string) ([]byte, error) {
	self, selfErr := os.Executable()
	request, err := json.Marshal(evaluation{j, name})
	if err = cmp.Or(selfErr, err); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var replies, crash bytes.Buffer
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), evaluationVariable+"="+string(request))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, &replies, &crash // the file may import /dev/stdin
	err = cmd.Run()

	last := j.printTraces(&replies)
	switch {
	case strings.Contains(crash.String(), "stack overflow"):
		return nil, fmt.Errorf("%s: %s", name, tooDeep)
	case strings.Contains(crash.String(), "out of memory"), strings.Contains(crash.String(), "cannot allocate"):
		return nil, fmt.Errorf("%s: the evaluation ran out of memory", name)
	case err != nil:
		return nil, fmt.Errorf("%s: the evaluation did not finish: %w", name, err)
	case last.Error != "":
		return nil, errors.New(last.Error)
	}
	return last.Objects, nil
}

// traceLock keeps the traces of files that are evaluated side by side apart.
var traceLock sync.Mutex

// printTraces returns the reply that follows the traces.
func (j Jsonnet) printTraces(replies io.Reader) reply {
	traceLock.Lock()
	defer traceLock.Unlock()
	for d := json.NewDecoder(replies); ; {
		var r reply
		if d.Decode(&r) != nil || r.Trace == "" {
			return r
		}
		fmt.Fprintln(cmp.Or[io.Writer](j.Trace, os.Stderr), report.Printable(strings.TrimSuffix(r.Trace, "\n")))
	}
}

// A replyChannel is where the evaluation sends its traces and its result.
type replyChannel chan reply

func (c replyChannel) Write(trace []byte) (int, error) {
	c <- reply{Trace: string(trace)}
	return len(trace), nil
}

// serve writes replies until the evaluation ends or passes a limit.
func (e evaluation) serve(w io.Writer) {
	replies := make(replyChannel)
	e.Trace = replies
	go func() {
		objects, err := e.evaluateHere(e.File)
		if err != nil {
			replies <- reply{Error: err.Error()}
		}
		replies <- reply{Objects: objects}
	}()
	go func() { replies <- reply{Error: e.File + ": " + e.awaitLimit()} }()
	for r := range replies {
		if json.NewEncoder(w).Encode(r) != nil || r.Trace == "" {
			return
		}
	}
}

// awaitLimit returns once the process has used too much time or memory, and says which.
func (e evaluation) awaitLimit() string {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for start := time.Now(); e.Timeout == 0 || time.Since(start) < e.Timeout; time.Sleep(20 * time.Millisecond) {
		if metrics.Read(memory); memory[0].Value.Uint64() > maxJsonnetMemory {
			return fmt.Sprintf("the evaluation needs more than %d GiB of memory; if that is right, pipe the output of jsonnet to berth", maxJsonnetMemory>>30)
		}
	}
	return fmt.Sprintf("the evaluation has not ended after %v; if it is only slow, raise --jsonnet-timeout", e.Timeout)
}

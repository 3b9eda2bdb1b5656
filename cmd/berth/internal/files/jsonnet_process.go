package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/berth/berth/cmd/berth/internal/report"
	"github.com/berth/berth/cmd/berth/internal/worker"
)

const (
	maxJsonnetMemory = 4 << 30
	tooDeep          = "the recursion does not end, or goes too deep"
)

type evaluation struct {
	Options Jsonnet
	File    string
}

type evaluated struct {
	Objects []byte
	Error   string
}

var jsonnetJob = worker.Job[evaluation, evaluated]{Name: "jsonnet", Do: func(e evaluation, trace io.Writer) evaluated {
	e.Options.Trace = trace
	objects, err := e.Options.evaluateHere(e.File)
	if err != nil {
		return evaluated{Error: err.Error()}
	}
	return evaluated{Objects: objects}
}}

func init() { jsonnetJob.Serve() }

type traceLog []string

func (l *traceLog) Write(trace []byte) (int, error) {
	*l = append(*l, string(trace))
	return len(trace), nil
}

// traceLock keeps the traces of files that are evaluated side by side apart.
var traceLock sync.Mutex

// evaluate returns the objects of a Jsonnet file as text.
func (j Jsonnet) evaluate(name string) ([]byte, error) {
	var traces traceLog
	request := evaluation{j, name}
	request.Options.Trace = nil
	result, err := jsonnetJob.Once(request, worker.Limits{Time: j.Timeout, Memory: maxJsonnetMemory}, &traces)
	traceLock.Lock()
	for _, trace := range traces {
		fmt.Fprintln(cmp.Or[io.Writer](j.Trace, os.Stderr), report.Printable(strings.TrimSuffix(trace, "\n")))
	}
	traceLock.Unlock()
	switch {
	case errors.Is(err, worker.ErrStack):
		return nil, fmt.Errorf("%s: %s", name, tooDeep)
	case errors.Is(err, worker.ErrMemory):
		return nil, fmt.Errorf("%s: the evaluation needs more than %d GiB of memory; if that is right, pipe the output of jsonnet to berth", name, maxJsonnetMemory>>30)
	case errors.Is(err, worker.ErrTime):
		return nil, fmt.Errorf("%s: the evaluation has not ended after %v; if it is only slow, raise --jsonnet-timeout", name, j.Timeout)
	case err != nil:
		return nil, fmt.Errorf("%s: the evaluation did not finish: %w", name, err)
	case result.Error != "":
		return nil, errors.New(result.Error)
	}
	return result.Objects, nil
}

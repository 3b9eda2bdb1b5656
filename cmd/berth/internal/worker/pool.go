package worker

import (
	"encoding/gob"
	"io"
	"os"
	"runtime"
	"sync"
)

// A Pool keeps workers between calls, at most one for each core, and starts
// none before it is needed. It is safe for concurrent use.
type Pool[Request, Result any] struct {
	job    Job[Request, Result]
	limits Limits
	seats  chan struct{}

	lock sync.Mutex
	idle []*resident[Result]
}

type resident[Result any] struct {
	*process[Result]
	input *os.File
	calls *gob.Encoder
}

func (r *resident[Result]) dismiss() {
	r.stop()
	r.input.Close()
}

// Pool returns a pool whose calls have these limits. Close it after use.
func (j Job[Request, Result]) Pool(limits Limits) *Pool[Request, Result] {
	return &Pool[Request, Result]{job: j, limits: limits, seats: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// With lends one worker to use, so that a call can build on what the one before
// left there. If a call fails, use must return its error, and the worker is replaced.
func (p *Pool[Request, Result]) With(use func(call func(Request) (Result, error)) error) error {
	p.seats <- struct{}{}
	defer func() { <-p.seats }()
	r, err := p.take()
	if err != nil {
		return err
	}
	err = use(func(request Request) (none Result, err error) {
		if r.calls.Encode(call[Request]{request, p.limits}) != nil {
			return none, r.whyGone()
		}
		return r.await(io.Discard)
	})
	if err != nil {
		r.dismiss()
		return err
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.idle = append(p.idle, r)
	return nil
}

func (p *Pool[Request, Result]) take() (*resident[Result], error) {
	p.lock.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.lock.Unlock()
		r := p.idle[last]
		p.idle = p.idle[:last]
		return r, nil
	}
	p.lock.Unlock()

	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// The pool fills the cores already, and a worker's heap is small and short-lived.
	started, err := p.job.start(theirs, "GOMAXPROCS=1", "GOGC=400")
	if err != nil {
		ours.Close()
		return nil, err
	}
	return &resident[Result]{started, ours, gob.NewEncoder(ours)}, nil
}

// Close ends the idle workers. The pool can still be used, and closed again.
func (p *Pool[Request, Result]) Close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, r := range p.idle {
		r.dismiss()
	}
	p.idle = nil
}

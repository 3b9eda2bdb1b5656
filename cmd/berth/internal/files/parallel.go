package files

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// workers is enough to hide the wait for a disk, and far below any limit on open files.
const workers = 8

// inParallel calls do for 0 to n-1 until one call fails, and returns the error
// of the lowest number, as a plain loop would.
func inParallel(n int, do func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var group sync.WaitGroup
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if errs[i] = guarded(do, i); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	for range min(n, workers) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	return cmp.Or(errs...)
}

// guarded returns a panic as an error. On another goroutine it would end the
// process before any temporary file was removed.
func guarded(do func(i int) error, i int) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", fault, debug.Stack())
		}
	}()
	return do(i)
}

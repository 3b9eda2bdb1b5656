package manifest

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// extraWorkers counts the goroutines that Parallel has at work beside its first caller.
var extraWorkers atomic.Int64

// A loop this long takes all cores in any case: those that count as busy may be waiting for its result.
const longLoop = 256

// Parallel calls do for 0 to n-1, and returns when all are done. It takes on
// each core that is or becomes free, so a short loop within another costs next to nothing.
// A panic in do goes on in the caller, who can recover from it.
func Parallel(n int, do func(i int)) {
	if n < 2 {
		for i := range n {
			do(i)
		}
		return
	}
	var next, own atomic.Int64
	var fault atomic.Value
	var wg sync.WaitGroup
	spare := int64(runtime.GOMAXPROCS(0)) - 1
	var work func()
	work = func() {
		defer func() {
			if p := recover(); p != nil {
				fault.Store(fmt.Sprintf("%v\n%s", p, debug.Stack()))
			}
		}()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if i+1 < n && own.Load() < spare && (n >= longLoop || extraWorkers.Load() < spare) {
				own.Add(1)
				extraWorkers.Add(1)
				wg.Go(func() {
					defer extraWorkers.Add(-1)
					work()
				})
			}
			do(i)
		}
	}
	work()
	extraWorkers.Add(-1) // this core is free while the others finish
	wg.Wait()
	extraWorkers.Add(1)
	if p := fault.Load(); p != nil {
		panic(p)
	}
}

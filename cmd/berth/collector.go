package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Most runs end before their heap is this large, and so never collect.
const heapFloor = 112 << 20

// heapGoal returns the size at which to collect next. Parsed documents live to
// the end of a run, so a small heap grows by only a third, which keeps the run
// within a small container. A larger one does not fit there anyway, and comes
// to double as usual, which is faster.
func heapGoal(live int64) int64 {
	const small = 100 << 20
	growth := min(max(live/3, 2*(live-small)+small/3), live)
	return max(live+growth, heapFloor)
}

// tuneCollector has the runtime keep to heapGoal.
func tuneCollector() {
	const assumedLive = 4 << 20 // by the runtime, at the least
	aim := func(live int64) { debug.SetGCPercent(int(100 * (heapGoal(live) - live) / live)) }
	aim(assumedLive)

	// A cleanup may run long after its collection. Until the first has, a limit bounds the heap.
	given := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(given, heapFloor*3/2))
	var afterCollection func(struct{})
	afterCollection = func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		aim(max(int64(live[0].Value.Uint64()), assumedLive))
		debug.SetMemoryLimit(given)
		runtime.AddCleanup(new([64]byte), afterCollection, struct{}{})
	}
	runtime.AddCleanup(new([64]byte), afterCollection, struct{}{})
}

package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A heap this small is not worth collecting, and most runs end below it.
	heapFloor = 112 << 20
	// Parsed documents live to the end of a run, so letting the heap double would mostly be waste.
	heapGrowthPercent = 35
	// The runtime's own floor is this, times the percentage that it is given.
	runtimeFloor = 4 << 20
)

// tuneCollector lets the heap grow to heapFloor, and by heapGrowthPercent above it.
func tuneCollector() {
	// Word of the first collection can come late. A limit bounds the heap until then.
	given := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(given, heapFloor*3/2))
	debug.SetGCPercent(100 * heapFloor / runtimeFloor)
	var retune func(struct{})
	retune = func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(int64(sample[0].Value.Uint64()), runtimeFloor)
		debug.SetGCPercent(max(int(100*(heapFloor-live)/live), heapGrowthPercent))
		debug.SetMemoryLimit(given)
		runtime.AddCleanup(new([64]byte), retune, struct{}{})
	}
	runtime.AddCleanup(new([64]byte), retune, struct{}{})
}

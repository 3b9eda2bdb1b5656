// Package collector paces the garbage collector, unless GOGC is set. It has few imports
// so that it starts before the libraries, whose own start would set off a collection or two.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

var isPaced = os.Getenv("GOGC") == ""

func init() {
	// Most runs end before they have made this much, and so never collect.
	const firstHeap, defaultFirstHeap = 32 << 20, 4 << 20
	if isPaced {
		debug.SetGCPercent(100 * firstHeap / defaultFirstHeap)
		// Rendering makes much garbage and keeps little, so collecting less often pays.
		afterNext(func() { debug.SetGCPercent(200) })
	}
}

// KeepSmall trades some time for a run that fits in 200 MB, until it holds too much for that or has collected too often.
func KeepSmall() {
	const limit, mostLive, mostCycles = 156 << 20, 120 << 20, 18
	if !isPaced || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	none := debug.SetMemoryLimit(limit)
	var review func()
	review = func() {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
		metrics.Read(sample)
		if live := int64(sample[0].Value.Uint64()); live > mostLive || sample[1].Value.Uint64() > mostCycles {
			debug.SetMemoryLimit(none)
		} else {
			debug.SetMemoryLimit(max(limit, live*4/3)) // with less room it would collect without end
			afterNext(review)
		}
	}
	afterNext(review)
}

func afterNext(do func()) { runtime.AddCleanup(new([64]byte), func(do func()) { do() }, do) }

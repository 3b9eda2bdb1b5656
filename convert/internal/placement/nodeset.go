package placement

import (
	"iter"
	"math/bits"
	"slices"
)

// A nodeSet has a bit for each node of a cluster. Sets are shared, so only add
// changes one.
type nodeSet []uint64

func newNodeSet(nodes int) nodeSet { return make(nodeSet, (nodes+63)/64) }

func (s nodeSet) add(nodes ...int) {
	for _, i := range nodes {
		s[i/64] |= 1 << (i % 64)
	}
}

func (s nodeSet) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s nodeSet) and(t nodeSet) nodeSet {
	return s.combine(t, func(a, b uint64) uint64 { return a & b })
}

func (s nodeSet) or(t nodeSet) nodeSet {
	return s.combine(t, func(a, b uint64) uint64 { return a | b })
}

func (s nodeSet) without(t nodeSet) nodeSet {
	return s.combine(t, func(a, b uint64) uint64 { return a &^ b })
}

func (s nodeSet) combine(t nodeSet, op func(a, b uint64) uint64) nodeSet {
	out := make(nodeSet, len(s))
	for i := range s {
		out[i] = op(s[i], t[i])
	}
	return out
}

func (s nodeSet) meets(t nodeSet) bool {
	for i := range s {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s nodeSet) empty() bool { return !slices.ContainsFunc(s, func(w uint64) bool { return w != 0 }) }

func (s nodeSet) count() (n int) {
	for _, w := range s {
		n += bits.OnesCount64(w)
	}
	return n
}

func (s nodeSet) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range s {
			for ; w != 0; w &= w - 1 {
				if !yield(i*64 + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

// first returns the lowest member, or -1.
func (s nodeSet) first() int {
	for i := range s.members() {
		return i
	}
	return -1
}

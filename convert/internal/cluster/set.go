package cluster

import (
	"iter"
	"math/bits"
	"slices"
)

// A Set has a bit for each of some Candidates. Sets are shared, so only add changes one.
type Set []uint64

func newSet(candidates int) Set { return make(Set, (candidates+63)/64) }

func (s Set) add(members ...int) {
	for _, i := range members {
		s[i/64] |= 1 << (i % 64)
	}
}

// Has reports whether candidate i is a member.
func (s Set) Has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// And returns the members of both sets.
func (s Set) And(t Set) Set { return s.combine(t, func(a, b uint64) uint64 { return a & b }) }

// Or returns the members of either set.
func (s Set) Or(t Set) Set { return s.combine(t, func(a, b uint64) uint64 { return a | b }) }

// Without returns the members that all the others lack.
func (s Set) Without(others ...Set) Set {
	out := slices.Clone(s)
	for _, t := range others {
		for i := range out {
			out[i] &^= t[i]
		}
	}
	return out
}

func (s Set) combine(t Set, op func(a, b uint64) uint64) Set {
	out := make(Set, len(s))
	for i := range s {
		out[i] = op(s[i], t[i])
	}
	return out
}

// Where returns the members that pass test.
func (s Set) Where(test func(i int) bool) Set {
	out := make(Set, len(s))
	for i := range s.Members() {
		if test(i) {
			out.add(i)
		}
	}
	return out
}

// Meets reports whether the sets have a member in common.
func (s Set) Meets(t Set) bool {
	for i := range s {
		if s[i]&t[i] != 0 {
			return true
		}
	}
	return false
}

// Empty reports whether there is no member.
func (s Set) Empty() bool { return !slices.ContainsFunc(s, func(w uint64) bool { return w != 0 }) }

// Count returns the number of members.
func (s Set) Count() (n int) {
	for _, w := range s {
		n += bits.OnesCount64(w)
	}
	return n
}

// Members yields them in order.
func (s Set) Members() iter.Seq[int] {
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

// First returns the lowest member, or -1.
func (s Set) First() int {
	for i := range s.Members() {
		return i
	}
	return -1
}

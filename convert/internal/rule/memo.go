package rule

import (
	"sync"
)

// A Memo computes the value of each key once, for any number of goroutines.
type Memo[K comparable, V any] struct{ values sync.Map }

// Get returns the value of key, from compute if this is the first call for it.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}

// Cached returns what compute makes of an index, and calls it once for each
// key. As with a context's keys, each use has a type of its own.
func Cached[V any](x *Index, key any, compute func() V) V {
	return x.cached.Get(key, func() any { return compute() }).(V)
}

// Forget drops the value of key, which the next Get computes again.
func (m *Memo[K, V]) Forget(key K) { m.values.Delete(key) }

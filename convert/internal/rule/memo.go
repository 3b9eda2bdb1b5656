package rule

import "sync"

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

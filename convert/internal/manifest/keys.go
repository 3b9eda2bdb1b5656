package manifest

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
)

// A map with up to this many keys is searched from end to end.
const fewKeys = 32

func (n *Node) keyAt(i int) string { return n.kids()[i].target().canonical() }

// A keyOrder has the positions of a map's keys among its kids, four bytes each,
// sorted by key and then by position.
type keyOrder string

const positionSize = 4

func (o keyOrder) len() int { return len(o) / positionSize }

func (o keyOrder) at(i int) int { return int(binary.LittleEndian.Uint32([]byte(o[i*positionSize:]))) }

// sortKeys returns the keyOrder of a large map that merges no other, and else none.
func (n *Node) sortKeys() keyOrder {
	if len(n.kids()) <= 2*fewKeys || !n.IsMap() || n.merged() != nil {
		return ""
	}
	type key struct {
		text     string
		position int
	}
	keys := make([]key, len(n.kids())/2)
	for i := range keys {
		keys[i] = key{n.keyAt(2 * i), 2 * i}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(strings.Compare(a.text, b.text), a.position-b.position) })
	order := make([]byte, 0, positionSize*len(keys))
	for _, k := range keys {
		order = binary.LittleEndian.AppendUint32(order, uint32(k.position))
	}
	return keyOrder(order)
}

// position returns where a map last has key among its kids, or -1.
func (n *Node) position(key string) int {
	if order := n.order(); order != "" {
		after := sort.Search(order.len(), func(i int) bool { return n.keyAt(order.at(i)) > key })
		if after > 0 && n.keyAt(order.at(after-1)) == key {
			return order.at(after - 1)
		}
		return -1
	}
	kids := n.kids()
	for i := len(kids) - 2; i >= 0; i -= 2 {
		if k := kids[i]; k.kind == stringKind && k.text() == key || k.kind != stringKind && k.kind != mergeKind && n.keyAt(i) == key {
			return i
		}
	}
	return -1
}

// hasPlainKeys reports whether the keys of a map are strings, each written once.
func (n *Node) hasPlainKeys() bool {
	order, kids := n.order(), n.kids()
	for i := 0; i < len(kids); i += 2 {
		if kids[i].kind != stringKind {
			return false
		}
	}
	if order == "" {
		return len(n.kids()) <= 2*fewKeys && !n.repeatsKey()
	}
	for i := 1; i < order.len(); i++ {
		if n.kids()[order.at(i-1)].text() == n.kids()[order.at(i)].text() {
			return false
		}
	}
	return true
}

func (n *Node) repeatsKey() bool {
	for i, kids := 2, n.kids(); i < len(kids); i += 2 {
		for j := 0; j < i; j += 2 {
			if kids[i].size == kids[j].size && kids[i].text() == kids[j].text() {
				return true
			}
		}
	}
	return false
}

package manifest

import (
	"slices"
	"unsafe"
)

// A node has text or kids, never both. Nodes are most of a run's memory, and
// with one pointer for the two each takes 32 bytes in place of 56.

// text returns that of a scalar.
func (n *Node) text() string {
	if n.hasKids {
		return ""
	}
	return unsafe.String((*byte)(n.first), n.size)
}

func (n *Node) setText(text string) {
	n.first, n.size, n.hasKids, n.isSorted = unsafe.Pointer(unsafe.StringData(text)), int32(len(text)), false, false
}

// kids returns a list's items, a map's keys and values in turn, or an alias's target.
func (n *Node) kids() []*Node {
	if !n.hasKids {
		return nil
	}
	return unsafe.Slice((**Node)(n.first), n.size)
}

// setKids takes kids that are complete, as a large map sorts its keys.
func (n *Node) setKids(kids []*Node) {
	n.first, n.size, n.hasKids, n.isSorted = unsafe.Pointer(unsafe.SliceData(kids)), int32(len(kids)), true, false
	if order := n.sortKeys(); order != "" {
		n.first, n.isSorted = unsafe.Pointer(unsafe.SliceData(append(slices.Clip(kids), newString(string(order), plain)))), true
	}
}

// order returns that of a large map's keys, which is kept behind its last kid.
func (n *Node) order() keyOrder {
	if !n.isSorted {
		return ""
	}
	return keyOrder(unsafe.Slice((**Node)(n.first), n.size+1)[n.size].text())
}

func newString(text string, style style) *Node {
	n := &Node{kind: stringKind, style: style}
	n.setText(text)
	return n
}

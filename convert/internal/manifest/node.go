// Package manifest reads Kubernetes manifests and edits them without touching
// the bytes around an edit. It is the only package that knows YAML syntax.
package manifest

import (
	"slices"
	"strconv"
	"unsafe"
)

type nodeKind uint8

const (
	nullKind nodeKind = iota
	boolKind
	numberKind
	stringKind
	mapKind
	listKind
	aliasKind
	mergeKind // the key "<<"
)

type style uint8

const (
	plain style = iota // for a collection: block style
	singleQuoted
	doubleQuoted
	literal
	folded
	flow
)

// A Node is a value as kubectl would read it: aliases and merge keys are
// followed, the last duplicate key wins, and a bare "yes" is a boolean.
//
// Nodes never change. A nil Node is an absent value, and every method works
// on it.
type Node struct {
	kind       nodeKind
	style      style
	shared     bool  // an alias refers to it
	odd        bool  // a map with a "? key", or a pair without braces
	line       int32 // in the input, whatever has been edited since
	start, end int32 // in the document's current text; start includes anchor and tag

	// The text or the kids; see storage.go.
	first             unsafe.Pointer
	size              int32
	hasKids, isSorted bool

	isNew bool // NewNode made it, so it is in no text and other new values may share it
}

// An Entry is one member of a map.
type Entry struct {
	Key   string
	Value *Node
	Line  int // of the key
}

func (n *Node) target() *Node {
	if n != nil && n.kind == aliasKind {
		return n.kids()[0]
	}
	return n
}

func (n *Node) is(k nodeKind) bool { return n != nil && n.kind == k }

// IsNull reports whether the value is present and null.
func (n *Node) IsNull() bool { return n.is(nullKind) }

// IsSet reports whether the value is present and not null.
func (n *Node) IsSet() bool { return n != nil && n.kind != nullKind }

// IsString reports whether the value is a string.
func (n *Node) IsString() bool { return n.is(stringKind) }

// IsMap reports whether the value is a map.
func (n *Node) IsMap() bool { return n.is(mapKind) }

// IsList reports whether the value is a list.
func (n *Node) IsList() bool { return n.is(listKind) }

// IsScalar reports whether the value is a string, number or boolean.
func (n *Node) IsScalar() bool { return n.is(stringKind) || n.is(numberKind) || n.is(boolKind) }

// IsEmpty reports whether the value is absent, null, "", {} or [].
func (n *Node) IsEmpty() bool { return !n.IsSet() || n.size == 0 }

// IsLiteral reports whether the value is a "|" block, whose text starts on the
// next line and keeps its line breaks.
func (n *Node) IsLiteral() bool { return n != nil && n.style == literal }

// Type names the value's type for a message, as in "a string" or "null".
func (n *Node) Type() string {
	if n == nil {
		return "absent"
	}
	return [...]string{"null", "a boolean", "a number", "a string", "a map", "a list"}[n.kind]
}

// Text returns a string's value, or a number or boolean as it was typed.
func (n *Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return n.text()
}

// NullText returns a null as it was typed, such as "~" or "NULL".
func (n *Node) NullText() string {
	if !n.IsNull() {
		return ""
	}
	return n.text()
}

// Bool returns the value if it is a boolean.
func (n *Node) Bool() (value, ok bool) {
	if !n.is(boolKind) {
		return false, false
	}
	return booleans[n.text()], true
}

// Int returns the value if it is a whole number.
func (n *Node) Int() (value int64, ok bool) {
	if !n.is(numberKind) {
		return 0, false
	}
	value, err := strconv.ParseInt(n.canonical(), 10, 64)
	return value, err == nil
}

// Line returns the line of the input on which the value starts. A value that a
// fix wrote has the line of what it came from.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return int(n.line)
}

// Get follows steps, which are those of a Path.
func (n *Node) Get(steps ...string) *Node {
	for _, step := range steps {
		_, n = n.step(step)
	}
	return n
}

// step returns the child and the node that marks its place: its key, or the
// list item itself.
func (n *Node) step(step string) (mark, child *Node) {
	if n.IsList() {
		if i, ok := StepIndex(step); ok && i < len(n.kids()) {
			return n.kids()[i], n.kids()[i].target()
		}
	}
	if !n.IsMap() {
		return nil, nil
	}
	if i := n.position(step); i >= 0 {
		return n.kids()[i], n.kids()[i+1].target()
	}
	return n.inherited(step)
}

// inherited looks a key up in the maps that n merges with "<<".
func (n *Node) inherited(key string) (mark, child *Node) {
	for _, m := range n.merged() {
		if mark, child = m.step(key); child != nil {
			break
		}
	}
	return mark, child
}

func (n *Node) merged() (maps []*Node) {
	if n.isSorted {
		return nil
	}
	for i, kids := 0, n.kids(); i < len(kids); i += 2 {
		if kids[i].kind != mergeKind {
			continue
		}
		if v := kids[i+1].target(); v.IsList() {
			maps = append(maps, v.Items()...)
		} else {
			maps = append(maps, v)
		}
	}
	return maps
}

// Items returns the items of a list. Do not modify the slice.
func (n *Node) Items() []*Node {
	if !n.IsList() {
		return nil
	}
	if !slices.ContainsFunc(n.kids(), func(k *Node) bool { return k.kind == aliasKind }) {
		return n.kids()
	}
	items := make([]*Node, len(n.kids()))
	for i, k := range n.kids() {
		items[i] = k.target()
	}
	return items
}

// Texts returns the Text of each item of a list.
func (n *Node) Texts() (texts []string) {
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Entries returns the members of a map in the order written, each key once.
func (n *Node) Entries() []Entry {
	if !n.IsMap() {
		return nil
	}
	entries := make([]Entry, 0, len(n.kids())/2)
	if n.hasPlainKeys() {
		for i := 0; i < len(n.kids()); i += 2 {
			entries = append(entries, n.entryAt(i))
		}
		return entries
	}
	seen := make(map[string]int, len(n.kids())/2)
	for i := 0; i < len(n.kids()); i += 2 {
		if n.kids()[i].kind == mergeKind {
			continue
		}
		e := n.entryAt(i)
		if at, ok := seen[e.Key]; ok {
			entries[at] = e
			continue
		}
		seen[e.Key] = len(entries)
		entries = append(entries, e)
	}
	for _, m := range n.merged() {
		for _, e := range m.Entries() {
			if _, ok := seen[e.Key]; !ok {
				seen[e.Key] = len(entries)
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func (n *Node) entryAt(i int) Entry {
	return Entry{n.keyAt(i), n.kids()[i+1].target(), int(n.kids()[i].line)}
}

// Members is Entries for a loop, which it mostly spares the slice.
func (n *Node) Members(yield func(Entry) bool) {
	switch {
	case !n.IsMap():
	case n.hasPlainKeys():
		for i := 0; i < len(n.kids()) && yield(n.entryAt(i)); {
			i += 2
		}
	default:
		slices.Values(n.Entries())(yield)
	}
}

// Duplicates returns the paths, from n, of the keys that a map has twice.
func (n *Node) Duplicates() (paths []Path) {
	under := func(step string, child *Node) {
		for _, p := range child.Duplicates() {
			paths = append(paths, Path{step}.Key(p...))
		}
	}
	for i, item := range n.Items() {
		if len(item.kids()) > 0 {
			under(indexStep(i), item)
		}
	}
	if !n.IsMap() {
		return paths
	}
	mayRepeat, seen := !n.hasPlainKeys(), map[string]int{}
	for i, kids := 0, n.kids(); i < len(kids); i += 2 {
		key := n.keyAt(i)
		if mayRepeat {
			if seen[key]++; seen[key] == 2 && kids[i].kind != mergeKind {
				paths = append(paths, Path{key})
			}
		}
		under(key, kids[i+1])
	}
	return paths
}

// Equal reports whether two values are the same, whatever their style and the
// order of their keys.
func (n *Node) Equal(m *Node) bool {
	if n == nil || m == nil || n == m {
		return n == m
	}
	switch {
	case n.kind != m.kind:
		return false
	case n.IsList():
		return slices.EqualFunc(n.Items(), m.Items(), (*Node).Equal)
	case n.IsMap():
		unmatched := 0
		for range m.Members {
			unmatched++
		}
		for e := range n.Members {
			if unmatched--; !e.Value.Equal(m.Get(e.Key)) {
				return false
			}
		}
		return unmatched == 0
	}
	return n.canonical() == m.canonical()
}

// MayHold is false if no key or value in n passes test. It is much cheaper than a walk by Entries.
func (n *Node) MayHold(test func(text string) bool) bool {
	if n == nil || !n.hasKids {
		return n != nil && test(n.text())
	}
	return n.kind == aliasKind || slices.ContainsFunc(n.kids(), func(kid *Node) bool { return kid.MayHold(test) })
}

// any reports whether n or a node written inside it passes test.
func (n *Node) any(test func(*Node) bool) bool {
	if passes := test(n); passes || n.kind == aliasKind {
		return passes
	}
	for _, kid := range n.kids() {
		if kid.any(test) {
			return true
		}
	}
	return false
}

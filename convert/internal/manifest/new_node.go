package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Map is a value for an edit whose keys keep their order. The keys of a Go
// map are sorted.
type Map []Pair

// A Pair is one member of a Map.
type Pair struct {
	Key   string
	Value any
}

// MarshalJSON writes the members in order.
func (m Map) MarshalJSON() ([]byte, error) {
	b := []byte{'{'}
	for i, p := range m {
		if i > 0 {
			b = append(b, ',')
		}
		value, err := json.Marshal(p.Value)
		if err != nil {
			return nil, err
		}
		b = append(append(appendQuoted(b, p.Key), ':'), value...)
	}
	return append(b, '}'), nil
}

// NewNode returns the Node for anything that encoding/json can marshal. It
// panics on other values, which only a mistake in a rule can produce.
//
// The result is what JSON would give back. The types that patches and variables
// make by the thousand are spared that detour.
func NewNode(value any) *Node {
	switch v := value.(type) {
	case *Node:
		return v.detached()
	case string:
		return newText(v)
	case Map:
		kids := make([]*Node, 0, 2*len(v))
		for _, p := range v {
			kids = append(kids, newText(p.Key), NewNode(p.Value))
		}
		return newCollection(mapKind, kids)
	case map[string]any:
		if v != nil {
			members := make(Map, 0, len(v))
			for key, member := range v {
				members = append(members, Pair{key, member})
			}
			slices.SortFunc(members, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
			return NewNode(members)
		}
	case []*Node:
		if v != nil {
			kids := make([]*Node, len(v))
			for i, item := range v {
				kids[i] = NewNode(item)
			}
			return newCollection(listKind, kids)
		}
	case []any:
		if v != nil {
			kids := make([]*Node, len(v))
			for i, item := range v {
				kids[i] = NewNode(item)
			}
			return newCollection(listKind, kids)
		}
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("manifest: %T is not a value: %v", value, err))
	}
	return newFromJSON(data)
}

// Twin returns the value of n as another Node, which shares its members.
func (n *Node) Twin() *Node {
	if n == nil {
		return nil
	}
	return new(*n)
}

func newFromJSON(data []byte) *Node {
	text := string(data)
	r := jsonReader{builder: newBuilder(text, nil), json: text, isNew: true}
	return r.value(new(Node))
}

func newText(text string) *Node {
	if !utf8.ValidString(text) {
		return newFromJSON(appendQuoted(nil, text))
	}
	n := newString(text, plain)
	n.isNew = true
	return n
}

func newCollection(kind nodeKind, kids []*Node) *Node {
	n := &Node{kind: kind, isNew: true}
	n.setKids(kids)
	return n
}

// detached returns the value of n without what ties it to a text: styles, places and aliases.
func (n *Node) detached() *Node {
	switch {
	case n != nil && n.isNew:
		return n
	case n.IsMap():
		kids := make([]*Node, 0, len(n.kids()))
		for e := range n.Members {
			kids = append(kids, newText(e.Key), e.Value.detached())
		}
		return newCollection(mapKind, kids)
	case n.IsList():
		kids := make([]*Node, len(n.kids()))
		for i, item := range n.kids() {
			kids[i] = item.target().detached()
		}
		return newCollection(listKind, kids)
	case n.IsLiteral():
		return Literal(n.text())
	case n.IsString():
		return newText(n.text())
	}
	return newFromJSON(n.JSON())
}

// Literal returns a text that is printed as a "|" block, if it is whole lines and the first is not indented.
func Literal(text string) *Node {
	n := newText(text)
	n.style = literal
	return n
}

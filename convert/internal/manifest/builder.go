package manifest

import (
	"slices"
	"strings"
)

// A choice says what a reader does with the value of a key.
type choice int

const (
	whole     choice = iota
	skipValue        // check it, but give a map or list no members
	stop             // give up on the document
)

// A chooser is asked about each key, in the order written. The depth of a key
// counts the collections around it. A nil chooser wants every value whole.
type chooser func(depth int, key string) choice

// A builder makes the nodes of one document with few allocations.
type builder struct {
	choose    chooser
	depth     int
	skipDepth int // the depth of the key whose value is being skipped, or 0
	stopped   bool

	expected, made int     // numbers of nodes
	store          []Node  // allocated and unused
	members        []*Node // of the open collections
	dropped        *Node   // stands in for each node inside a skipped value
	text           []byte  // of the scalar being read
}

// Nodes are allocated in chunks that shrink, so that the last one wastes little.
const smallestChunk, largestChunk = 4, 512

// newBuilder expects two nodes for each colon.
func newBuilder(text string, choose chooser) builder {
	expected := 2 * strings.Count(text, ":")
	return builder{choose: choose, expected: expected, members: make([]*Node, 0, min(expected, 48))}
}

func (b *builder) isBuilding() bool { return b.skipDepth == 0 || b.depth == b.skipDepth }

func (b *builder) newNode() *Node {
	if len(b.store) == 0 {
		size := (b.expected - b.made) / 2
		if b.choose != nil {
			size = b.made / 2 // how much is left out is not known
		}
		b.store = slices.Grow(b.store, min(max(size, smallestChunk), largestChunk))
		b.store = b.store[:cap(b.store)]
		b.made += len(b.store)
	}
	n := &b.store[0]
	b.store = b.store[1:]
	return n
}

// newMember adds a node to the innermost open collection.
func (b *builder) newMember() *Node {
	if !b.isBuilding() {
		if b.dropped == nil {
			b.dropped = b.newNode()
		}
		return b.dropped
	}
	n := b.newNode()
	b.members = append(b.members, n)
	return n
}

func (b *builder) newKey(text string) *Node {
	if b.choose != nil {
		chosen := b.choose(b.depth, text)
		b.stopped = chosen == stop
		if b.isBuilding() {
			b.skipDepth = 0
			if chosen == skipValue {
				b.skipDepth = b.depth
			}
		}
	}
	n := b.newMember()
	n.setText(text)
	return n
}

// open starts a collection, and returns what close needs.
func (b *builder) open() (first int) {
	b.depth++
	return len(b.members)
}

func (b *builder) close(n *Node, first int) {
	if b.skipDepth == b.depth {
		b.skipDepth = 0
	}
	b.depth--
	if len(b.members) > first {
		n.setKids(slices.Clone(b.members[first:]))
		b.members = b.members[:first]
	}
}

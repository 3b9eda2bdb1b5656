package manifest

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Limits on what is read. Each is far above what a real manifest needs.
const (
	MaxSize  = 512 << 20
	MaxDepth = 500
	// Aliases may add aliasAllowance bytes to a document, plus aliasFactor times its size.
	aliasAllowance = 1 << 20
	aliasFactor    = 100
	nodeWeight     = 8 // what a node counts for, beside its text
)

// parseYAML returns the root of one document, or nil if it holds only comments.
func parseYAML(text string, firstLine int) (*Node, *SyntaxError) {
	dec := yaml.NewDecoder(strings.NewReader(text))
	var doc, extra yaml.Node
	err := dec.Decode(&doc)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err == nil {
		if err = dec.Decode(&extra); err == nil {
			err = errors.New("a second document starts in the middle of a line")
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, explain(err, text, firstLine)
	}
	c := newConverter(text, firstLine)
	root := c.node(new(Node), doc.Content[0], 0)
	if c.err != nil || root.kind == nullKind {
		return nil, c.err
	}
	return root, nil
}

// A converter turns the library's nodes, which have only a line and column,
// into ours, which know the bytes that they cover.
type converter struct {
	source
	offsets   offsets
	firstLine int
	anchors   map[*yaml.Node]anchor
	weight    int // of all that was met so far, aliases expanded
	deepest   int
	budget    int
	err       *SyntaxError
}

func newConverter(text string, firstLine int) *converter {
	return &converter{
		source: source(text), offsets: newOffsets(text), firstLine: firstLine,
		budget: aliasAllowance + aliasFactor*len(text),
	}
}

type anchor struct {
	node           *Node
	weight, height int
}

func (c *converter) node(n *Node, y *yaml.Node, depth int) *Node {
	start := min(c.offsets.at(y.Line, y.Column), len(c.source))
	*n = Node{line: int32(c.firstLine - 1 + y.Line), start: int32(start), end: int32(start)}
	if depth > MaxDepth && c.err == nil {
		c.err = tooDeep(n.Line())
	}
	if c.err != nil {
		return n
	}
	weight, deepest := c.weight, c.deepest
	c.weight += nodeWeight + len(y.Value)
	c.deepest = depth
	switch y.Kind {
	case yaml.AliasNode:
		c.alias(n, y, depth)
	case yaml.ScalarNode:
		c.scalar(n, y)
	default:
		c.collection(n, y, depth)
	}
	if y.Anchor != "" {
		if c.anchors == nil {
			c.anchors = map[*yaml.Node]anchor{}
		}
		c.anchors[y] = anchor{n, c.weight - weight, c.deepest - depth}
	}
	c.deepest = max(c.deepest, deepest)
	return n
}

func (c *converter) alias(n *Node, y *yaml.Node, depth int) {
	a, finished := c.anchors[y.Alias]
	c.weight += a.weight
	c.budget -= a.weight
	c.deepest = depth + a.height
	switch {
	case !finished:
		c.err = &SyntaxError{n.Line(), fmt.Sprintf("the alias *%s is inside its own anchor", y.Value), "write the value out"}
	case c.budget < 0:
		c.err = &SyntaxError{n.Line(), fmt.Sprintf("aliases expand this document to over %d times its size", aliasFactor),
			"use fewer nested aliases, or leave the file out with --exclude"}
	case c.deepest > MaxDepth:
		c.err = tooDeep(n.Line())
	default:
		a.node.shared = true
		n.kind = aliasKind
		n.setKids([]*Node{a.node})
		n.end += int32(1 + len(y.Value))
	}
}

func (c *converter) scalar(n *Node, y *yaml.Node) {
	n.kind = stringKind
	n.setText(y.Value)
	at := int(n.start)
	if y.Anchor != "" || y.Style&yaml.TaggedStyle != 0 {
		at = c.skipProperties(at, y.Value != "" || y.Style&^yaml.TaggedStyle != 0)
	}
	switch {
	case y.Style&yaml.SingleQuotedStyle != 0:
		n.style, at = singleQuoted, c.quotedEnd(at)
	case y.Style&yaml.DoubleQuotedStyle != 0:
		n.style, at = doubleQuoted, c.quotedEnd(at)
	case y.Style&yaml.LiteralStyle != 0:
		n.style, at = literal, c.blockScalarEnd(at, y.Value)
	case y.Style&yaml.FoldedStyle != 0:
		n.style, at = folded, c.blockScalarEnd(at, y.Value)
	default:
		at = c.consume(at, y.Value)
	}
	n.end = int32(at)
	if written := c.slice(int(n.start), at); written == n.text() {
		n.setText(written) // the same, but shares the document's memory
	}

	_, isBool := booleans[y.Value]
	switch tag := y.ShortTag(); {
	case tag == yaml.NodeTagNull:
		n.kind = nullKind
	case tag == yaml.NodeTagInt || tag == yaml.NodeTagFloat:
		n.kind = numberKind
	case isBool && (y.Style == 0 || tag == yaml.NodeTagBool):
		n.kind = boolKind
	}
}

func (c *converter) collection(n *Node, y *yaml.Node, depth int) {
	n.kind = listKind
	if y.Kind == yaml.MappingNode {
		n.kind = mapKind
	}
	kids := make([]*Node, len(y.Content))
	store := make([]Node, len(y.Content))
	for i, child := range y.Content {
		kids[i] = c.node(&store[i], child, depth+1)
		n.end = max(n.end, kids[i].end)
		if n.kind == mapKind && i%2 == 0 && child.Tag == yaml.MergeTag {
			kids[i].kind = mergeKind
		}
		if n.kind == mapKind && i%2 == 0 && !c.isSimpleKey(kids[i], y.Style&yaml.FlowStyle != 0) {
			n.odd = true
		}
	}
	if c.err == nil {
		n.setKids(kids)
	}
	if y.Style&yaml.FlowStyle == 0 {
		return
	}
	n.style = flow
	// A pair in a list, as in [a: 1], has no brackets of its own.
	if open := c.content(n); c.byteAt(open) == '{' || n.kind == listKind {
		at := c.skipBlank(max(int(n.end), open+1))
		if c.byteAt(at) == ',' {
			at = c.skipBlank(at + 1)
		}
		n.end = int32(min(at+1, len(c.source)))
	} else {
		n.odd = true
	}
}

func (c *converter) isSimpleKey(key *Node, inFlow bool) bool {
	before := int(key.start) - 1
	for c.byteAt(before) == ' ' {
		before--
	}
	after := int(key.end) + len(c.indent(int(key.end)))
	return key.start < key.end && len(key.target().kids()) == 0 && c.byteAt(before) != '?' && (inFlow || c.byteAt(after) == ':')
}

// offsets turns the library's positions, which count runes, into byte offsets.
type offsets struct {
	lines []int    // the number of runes before each line
	wide  [][2]int // runes and bytes up to the end of each multi-byte rune
}

func newOffsets(text string) offsets {
	o := offsets{lines: make([]int, 1, len(text)/16+1)}
	runes := 0
	for i, r := range text {
		runes++
		if r >= utf8.RuneSelf {
			o.wide = append(o.wide, [2]int{runes, i + utf8.RuneLen(r)})
		}
		if r == '\n' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n") || r == 0x85 || r == 0x2028 || r == 0x2029 {
			o.lines = append(o.lines, runes)
		}
	}
	return o
}

func (o offsets) at(line, column int) int {
	runes := o.lines[max(min(line, len(o.lines))-1, 0)] + max(column-1, 0)
	i := sort.Search(len(o.wide), func(i int) bool { return o.wide[i][0] > runes })
	if i == 0 {
		return runes
	}
	return o.wide[i-1][1] + runes - o.wide[i-1][0]
}

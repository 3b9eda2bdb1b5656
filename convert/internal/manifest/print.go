package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// A printer writes a draft as text. What the draft leaves alone is copied
// from the source, and what is new takes the source's style.
type printer struct {
	source
	top    *Node
	eol    string
	isJSON bool
	usual  *indents
}

func newPrinter(d *document) *printer {
	return &printer{source: source(d.text), top: d.root, eol: lineBreak(d.text), isJSON: d.isJSON}
}

// extent returns the part of the source that printing n replaces.
func (p *printer) extent(n *Node) (from, to int) {
	if n.style == flow || len(n.kids()) == 0 || n.kind == aliasKind {
		return int(n.start), int(n.end)
	}
	return p.layout(n, 0).head, p.layout(n, n.members()-1).end
}

func (n *Node) members() int {
	if n.IsMap() {
		return len(n.kids()) / 2
	}
	return len(n.kids())
}

func (p *printer) root(d *draft) string {
	p.markCarried(d, p.top.style != flow)
	switch {
	case p.top.style == flow:
		return p.flowValue(d, p.top, p.rootFlowStyle())
	case d.isEmpty() && !d.fresh:
		return p.block(d) + p.inline(d.node) + p.eol
	case d.fresh:
		return p.newBlock(d, 0, p.indents(p.top))
	}
	return p.block(d)
}

// markCarried notes which moved members take their comments along: only block
// style has room for them.
func (p *printer) markCarried(d *draft, inBlock bool) {
	inBlock = inBlock && (d.fresh || d.node.style != flow || len(d.node.kids()) == 0)
	for _, s := range d.slots {
		if s.gone {
			continue
		}
		for _, from := range s.from {
			from.carried = inBlock && from.parent != nil && from.parent.style != flow
		}
		p.markCarried(s.value, inBlock)
	}
}

// commentsOf returns the comments on and in a member, less those that moved
// away or were dropped with a value inside it.
func (p *printer) commentsOf(s *slot) []comment {
	if s.parent == nil {
		return nil
	}
	from, to := p.bounds(s)
	found := p.comments(from, to, s.nodes()...)
	var visit func(s *slot)
	visit = func(s *slot) {
		for _, inner := range cmp.Or(s.replaced, s.value).slots {
			if inner.parent != nil && (inner.carried || inner.dropComments) {
				from, to := p.bounds(inner)
				found = slices.DeleteFunc(found, func(c comment) bool { return from <= c.at && c.at < to })
			} else {
				visit(inner)
			}
		}
	}
	if len(found) > 0 {
		visit(s)
	}
	return found
}

func (s *slot) nodes() []*Node {
	if s.parent.IsMap() {
		return []*Node{s.mark, s.written()}
	}
	return []*Node{s.mark}
}

func (p *printer) bounds(s *slot) (from, to int) {
	if s.parent.style == flow {
		return int(s.mark.start), int(s.written().end)
	}
	l := p.layout(s.parent, s.place)
	return l.head, l.end
}

// scalar writes a scalar, quoted like old if there is an old one.
func (p *printer) scalar(n, old *Node, inFlow bool) string {
	n = n.target()
	switch {
	case n.kind == mergeKind:
		return n.text()
	case n.IsNull() || !n.IsString() && p.isJSON:
		return n.canonical()
	case !n.IsString():
		return n.text()
	case p.isJSON:
		return quoteJSON(n.text())
	case old.IsString() && old.style == plain && !inFlow && shellVariable.MatchString(old.text()) && shellVariable.MatchString(n.text()):
		return n.text() // its author has chosen to let the value decide the type
	case old.IsString():
		return quote(n.text(), old.style, inFlow)
	}
	return quote(n.text(), n.style, inFlow)
}

// inline writes a scalar or an empty collection.
func (p *printer) inline(n *Node) string {
	switch n = n.target(); {
	case n.IsMap():
		return "{}"
	case n.IsList():
		return "[]"
	}
	return p.scalar(n, nil, false)
}

func spaces(n int) string { return strings.Repeat(" ", n) }

// shift moves the lines of text to the right, or left as far as they go.
func shift(text string, by int) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if by > 0 && strings.TrimRight(line, "\r\n") != "" {
			b.WriteString(spaces(by))
		}
		for cut := by; cut < 0 && strings.HasPrefix(line, " "); cut++ {
			line = line[1:]
		}
		b.WriteString(line)
	}
	return b.String()
}

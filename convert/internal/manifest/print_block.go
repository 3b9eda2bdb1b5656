package manifest

import (
	"slices"
	"strings"
)

// A layout is where a member of a block collection stands.
type layout struct {
	head   int // the first of the comment lines just above it, or line
	line   int
	start  int // its key or dash
	value  int // just behind its colon or dash
	end    int // the start of the line after it
	column int
}

func (p *printer) layout(parent *Node, i int) (l layout) {
	var value, previous *Node
	if parent.IsMap() {
		key := parent.kids()[2*i]
		l.start, l.value, value = int(key.start), p.skipBlank(int(key.end))+1, parent.kids()[2*i+1]
		if i > 0 {
			previous = parent.kids()[2*i-1]
		}
	} else {
		l.start, value = p.content(parent), parent.kids()[i]
		if i > 0 {
			previous = parent.kids()[i-1]
			l.start = p.skipBlank(int(previous.end))
		}
		l.value = l.start + 1
	}
	l.value = min(l.value, len(p.source))
	l.line = p.lineStart(l.start)
	l.column = l.start - l.line

	// Comments just below belong to it if they are indented further.
	for l.end = p.lineEnd(max(int(value.end), l.value)); p.commentColumn(l.end) > l.column; {
		l.end = p.lineEnd(l.end)
	}

	l.head = l.line
	if len(p.indent(l.line)) < l.column || parent == p.top && i == 0 {
		return l // what is above belongs to the dash on this line, or to the file
	}
	floor := 0
	if previous != nil {
		floor = p.lineEnd(int(previous.end))
	}
	for l.head > floor {
		above := p.lineStart(l.head - 1)
		if column := p.commentColumn(above); column < 0 || column > l.column {
			break
		}
		l.head = above
	}
	return l
}

// commentColumn returns the column of the comment that fills a line, or -1.
func (p *printer) commentColumn(line int) int {
	if column := len(p.indent(line)); p.byteAt(line+column) == '#' {
		return column
	}
	return -1
}

// block prints a block collection that stands in the source, as whole lines.
func (p *printer) block(d *draft) string {
	first := p.layout(d.node, 0)
	var b strings.Builder
	b.Grow(max(int(d.node.end)-first.head, 0) * 5 / 4)
	p.writeMembers(&b, d)

	// The first member may share its line with dashes; whichever is first now gets them.
	text, dashes := b.String(), p.slice(first.line, first.start)
	if strings.TrimSpace(dashes) == "" {
		return text
	}
	line := source(text).lineStart(source(text).skipBlank(0))
	above := shift(text[:line], len(p.indent(first.line))-len(dashes))
	return above + dashes + text[min(line+len(dashes), len(text)):]
}

func (p *printer) writeMembers(b *strings.Builder, d *draft) {
	first, begin := p.layout(d.node, 0), b.Len()
	at, afterGone, heldBack := first.head, false, ""
	// The blank lines before a member that leaves with its comments are written
	// only if something follows them.
	write := func(text string) {
		if text != "" {
			b.WriteString(heldBack)
			b.WriteString(text)
			heldBack = ""
		}
	}
	for _, s := range d.open() {
		if s.parent == nil {
			if !s.gone {
				write(p.newMember(s, d.node.IsMap(), first.column, p.indents(d.node)))
			}
			continue
		}
		l := p.layout(s.parent, s.place)
		gap := p.slice(at, max(at, l.head))
		switch isBlank := strings.TrimSpace(gap) == ""; {
		case isBlank && afterGone && (heldBack != "" || strings.HasSuffix(b.String()[begin:], "\n"+p.eol)):
			// Removing a member between two blank lines leaves one.
		case isBlank && s.gone && (s.carried || s.dropComments):
			heldBack = gap
		default:
			write(gap)
		}
		switch {
		case !s.gone:
			b.WriteString(heldBack)
			heldBack = ""
			p.writeMember(b, s, l)
		case !s.carried && !s.dropComments:
			write(p.commentLines(p.commentsOf(s), l.column))
		}
		at, afterGone = l.end, s.gone
	}
}

// writeMember writes what member prints. A member that only holds an edit, or
// has none, is spared a copy of its text for each level around it.
func (p *printer) writeMember(b *strings.Builder, s *slot, l layout) {
	d := s.value
	isAsWritten := d.node == s.written() && !s.renamed && len(s.from) == 0 && p.slice(l.line, l.start) == spaces(l.column)
	if isAsWritten && !d.opened {
		b.WriteString(p.slice(l.head, l.end))
		return
	}
	if isAsWritten && d.node.isBlock() && !d.isEmpty() {
		if from, to := p.extent(d.node); from > l.start {
			b.WriteString(p.slice(l.head, from))
			p.writeMembers(b, d)
			b.WriteString(p.slice(to, l.end))
			return
		}
	}
	b.WriteString(p.member(s, l))
}

func (n *Node) isBlock() bool { return n.style != flow && (n.IsMap() || n.IsList()) }

func (p *printer) commentLines(comments []comment, column int) string {
	var b strings.Builder
	for _, c := range comments {
		b.WriteString(spaces(column) + c.text + p.eol)
	}
	return b.String()
}

// member prints a member that stands in the source, with blanks in place of
// any outer dashes on its line.
func (p *printer) member(s *slot, l layout) string {
	var arrived []comment
	for _, from := range s.from {
		arrived = append(arrived, p.carriedBy(from)...)
	}
	body := p.memberBody(s, l)
	if s.renamed {
		key := source(body).skipBlank(0)
		body = body[:key] + p.scalar(s.keyNode(), nil, false) + body[key+int(s.mark.end)-l.start:]
	}
	return p.slice(l.head, l.line) + p.commentLines(arrived, l.column) + body
}

func (p *printer) memberBody(s *slot, l layout) string {
	d, old := s.value, s.written()
	lead := spaces(l.column)
	splice := func(from, to int, text string) string {
		return lead + p.slice(l.start, from) + text + p.slice(to, l.end)
	}
	isBlock := old.isBlock()
	switch kept := d.node == old; {
	case kept && (!d.opened || len(d.slots) == 0):
		return lead + p.slice(l.start, l.end)
	case kept && old.style == flow && len(old.kids()) > 0:
		return splice(int(old.start), int(old.end), p.flow(d, p.blockFlowStyle(l.column)))
	case kept && isBlock && !d.isEmpty():
		from, to := p.extent(old)
		if from > l.start {
			return splice(from, to, p.block(d))
		}
		text := p.block(d) // it starts on the line of the dash
		line := source(text).lineStart(source(text).skipBlank(0))
		return text[:line] + lead + text[min(line+l.column, len(text)):] + p.slice(to, l.end)
	case old.style == literal && sameEnding(old.text(), d.node):
		return p.literal(d.node.text(), old, splice)
	case d.isEmpty() && !isBlock && old.style != literal && old.style != folded && p.comments(int(old.start), int(old.end), old) == nil:
		text := p.inline(d.node)
		if d.node.IsScalar() {
			text = p.scalar(d.node, old, false)
		}
		if old.start == old.end {
			return splice(l.value, l.value, " "+text)
		}
		return splice(int(old.start), int(old.end), strings.TrimPrefix(p.anchorOf(old)+" "+text, " "))
	}
	below := slices.DeleteFunc(p.commentsOf(s), func(c comment) bool { return c.at < l.line })
	return p.newEntry(p.slice(l.start, l.value)+p.anchorOf(old), s.parent.IsMap(), d, below, l.column, p.indents(s.parent))
}

// sameEnding reports whether the header of a "|" block that held old suits n too.
func sameEnding(old string, n *Node) bool {
	breaks := func(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }
	starts := func(s string) bool { return s != "" && !isSpace(s[0]) }
	return n.IsString() && starts(old) && starts(n.text()) && breaks(old) == breaks(n.text()) && !strings.ContainsAny(n.text(), "\r\x00")
}

// literal puts new text under the header of the "|" block old.
func (p *printer) literal(text string, old *Node, splice func(from, to int, text string) string) string {
	from := p.lineEnd(p.content(old))
	body := shift(strings.TrimRight(text, "\n")+"\n", len(p.indent(from)))
	return splice(from, p.lineEnd(p.consume(from, old.text())), strings.ReplaceAll(body, "\n", p.eol))
}

func (p *printer) carriedBy(from *slot) []comment {
	if !from.carried || from.dropComments {
		return nil
	}
	return p.commentsOf(from)
}

// newMember prints a member that is new or has moved.
func (p *printer) newMember(s *slot, inMap bool, column int, in indents) string {
	opener := "-"
	if inMap {
		opener = p.scalar(s.keyNode(), nil, false) + ":"
	}
	if len(s.from) == 1 && s.from[0].carried && s.from[0].value == s.value && s.from[0].parent.IsMap() == inMap {
		from := s.from[0]
		l := p.layout(from.parent, from.place)
		text := p.memberBody(from, l)
		if inMap {
			key := source(text).skipBlank(0)
			text = text[:key] + opener + source(text).slice(key+l.value-l.start, len(text))
		}
		if !from.dropComments {
			text = p.slice(l.head, l.line) + text
		}
		return shift(text, column-l.column)
	}
	var comments []comment
	for _, from := range s.from {
		comments = append(comments, p.carriedBy(from)...)
	}
	return p.newEntry(opener, inMap, s.value, comments, column, in)
}

// newEntry prints a key or dash and its value. Of the comments, the first that
// ended a line does so again, and the others go above.
func (p *printer) newEntry(opener string, inMap bool, d *draft, comments []comment, column int, in indents) string {
	remark := ""
	if i := slices.IndexFunc(comments, func(c comment) bool { return !c.own }); i >= 0 {
		remark = " " + strings.TrimPrefix(comments[i].gap, " ") + comments[i].text
		comments = slices.Delete(comments, i, i+1)
	}
	head := p.commentLines(comments, column) + spaces(column) + opener
	switch {
	case d.isEmpty() && d.node.IsLiteral() && sameEnding("line\n", d.node) && !p.isJSON:
		return head + " |" + remark + p.eol + strings.ReplaceAll(shift(d.node.text(), column+in.step), "\n", p.eol)
	case d.isEmpty():
		return head + " " + p.inline(d.node) + remark + p.eol
	case inMap && d.node.target().IsList():
		return head + remark + p.eol + p.newBlock(d, column+in.list, in)
	case inMap:
		return head + remark + p.eol + p.newBlock(d, column+in.step, in)
	case remark != "":
		return head + remark + p.eol + p.newBlock(d, column+2, in)
	}
	text := p.newBlock(d, column+2, in)
	line := source(text).lineStart(source(text).skipBlank(0))
	return shift(text[:line], -2) + head + text[line+column+1:]
}

func (p *printer) newBlock(d *draft, column int, in indents) string {
	var b strings.Builder
	for _, s := range d.open() {
		if !s.gone {
			b.WriteString(p.newMember(s, d.node.target().IsMap(), column, in))
		}
	}
	return b.String()
}

// indents say how far a nested map and a nested list are from their key.
type indents struct{ step, list int }

// indents follows the first examples in near, or else in the document.
func (p *printer) indents(near *Node) indents {
	if p.usual == nil {
		usual := p.measure(p.top, indents{step: 2})
		p.usual = &usual
	}
	if !near.IsMap() {
		return *p.usual
	}
	return p.measure(near, *p.usual)
}

func (p *printer) measure(within *Node, in indents) indents {
	var sawMap, sawList bool
	within.any(func(n *Node) bool {
		for i := 0; n.IsMap() && n.style != flow && i < len(n.kids()); i += 2 {
			value := n.kids()[i+1]
			by := func() int { return p.layout(value, 0).column - p.layout(n, i/2).column }
			switch {
			case value.style == flow:
			case value.IsMap() && !sawMap:
				in.step, sawMap = max(by(), 1), true
			case value.IsList() && !sawList:
				in.list, sawList = max(by(), 0), true
			}
		}
		return sawMap && sawList
	})
	return in
}

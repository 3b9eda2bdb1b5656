package manifest

import "strings"

// A flowStyle says how to write new values between brackets.
type flowStyle struct {
	colon   string
	space   string // after a comma
	spread  bool   // one member to a line
	indent  string // of the line on which the value starts
	step    string
	quoted  bool   // as JSON, in a YAML document
	padding string // inside braces
}

func (p *printer) rootFlowStyle() flowStyle {
	return flowStyle{colon: ": ", space: " ", step: "  ", indent: p.indent(p.lineStart(int(p.top.start)))}
}

func (p *printer) blockFlowStyle(column int) flowStyle {
	return flowStyle{colon: ": ", space: " ", step: "  ", indent: spaces(column)}
}

// A flowPart is the text around one member.
type flowPart struct {
	from, to int    // all of it, from the comma before to the remark
	before   string // between the comma or bracket and the member
	after    string // between the member and its comma
	remark   string // a comment that ends its line
}

// flowParts cuts up a flow collection; tail is what precedes its closing bracket.
func (p *printer) flowParts(d *draft) (parts []flowPart, tail string, finalComma bool) {
	at := p.content(d.node) + 1
	for _, s := range d.open() {
		if s.parent == nil {
			continue
		}
		start, end := p.bounds(s)
		start = max(start, at)
		end = max(end, start)
		part := flowPart{from: at, before: p.slice(at, start)}
		comma := p.skipBlank(end)
		at, finalComma = end, p.byteAt(comma) == ','
		if finalComma {
			part.after, at = p.slice(end, comma), comma+1
		}
		if p.byteAt(at+len(p.indent(at))) == '#' {
			part.remark = strings.TrimRight(p.slice(at, p.lineEnd(at)), "\r\n")
			at += len(part.remark)
		}
		part.to = at
		parts = append(parts, part)
	}
	return parts, p.slice(at, max(at, int(d.node.end)-1)), finalComma
}

// within returns the style of the members of n.
func (p *printer) within(n *Node, parts []flowPart, st flowStyle) flowStyle {
	st.spread = false
	for i, part := range parts {
		if at := strings.LastIndexByte(part.before, '\n'); at >= 0 && !st.spread {
			indent := part.before[at+1:]
			if step, ok := strings.CutPrefix(indent, st.indent); ok && i == 0 {
				st.step = step
			}
			st.spread, st.indent = true, indent
		}
	}
	if n.IsMap() {
		key, value := n.kids()[0], n.kids()[1]
		st.quoted = key.style == doubleQuoted
		if st.quoted && value.start == key.end+1 {
			st.colon, st.space = ":", ""
		}
		if parts[0].before == " " {
			st.padding = " "
		}
	}
	if len(parts) > 1 && (parts[1].before == "" || parts[1].before == " ") {
		st.space = parts[1].before
	}
	return st
}

// flow prints a flow collection that stands in the source and is not empty there.
func (p *printer) flow(d *draft, outer flowStyle) string {
	n := d.node
	parts, tail, finalComma := p.flowParts(d)
	st := p.within(n, parts, outer)
	newLine := p.eol + st.indent
	if !st.spread {
		newLine += st.step
	}

	var b strings.Builder
	b.WriteString(p.slice(int(n.start), p.content(n)+1))
	inComment := false
	blank := func(text string) {
		if inComment && !strings.HasPrefix(strings.TrimPrefix(text, "\r"), "\n") {
			text = newLine + strings.TrimLeft(text, " \t")
		}
		b.WriteString(text)
		inComment = false
	}
	live := len(d.live())
	printed := 0
	for _, s := range d.slots {
		part := flowPart{before: st.space}
		if s.parent != nil {
			part = parts[s.place]
		} else if st.spread {
			part.before = newLine
		}
		if s.gone {
			if s.parent != nil && !s.dropComments {
				for _, c := range p.comments(part.from, part.to, s.nodes()...) {
					b.WriteString(newLine + c.text)
					inComment = true
				}
			}
			continue
		}
		// The first member is spaced from the bracket, the others from a comma.
		if simple := !strings.Contains(part.before+parts[0].before, "#"); simple && printed == 0 {
			part.before = parts[0].before
		} else if simple && s.parent != nil && s.place == 0 && !st.spread {
			part.before = st.space
		}
		blank(part.before)
		b.WriteString(p.flowMember(s, n.IsMap(), st) + part.after)
		if printed++; printed < live || finalComma {
			b.WriteByte(',')
		}
		b.WriteString(part.remark)
		inComment = part.remark != ""
	}
	if live > 0 || inComment || strings.Contains(tail, "#") {
		blank(tail)
	}
	b.WriteByte(p.byteAt(int(n.end) - 1))
	return b.String()
}

func (p *printer) flowMember(s *slot, inMap bool, st flowStyle) string {
	if old := s.written(); old != nil {
		lead := p.slice(int(s.mark.start), int(old.start))
		if inMap && old.start == old.end && s.value.node != old {
			lead = p.slice(int(s.mark.start), int(s.mark.end)) + st.colon
		}
		if s.renamed {
			lead = p.scalar(s.keyNode(), nil, true) + lead[s.mark.end-s.mark.start:]
		}
		if s.value.node != old {
			lead += strings.TrimPrefix(p.anchorOf(old)+" ", " ")
			for _, c := range p.comments(int(old.start), int(old.end), old) {
				lead = c.text + p.eol + st.indent + " " + lead
			}
		}
		return lead + p.flowValue(s.value, old, st)
	}
	if inMap {
		return p.flowScalar(s.keyNode(), nil, st) + st.colon + p.flowValue(s.value, s.copied(), st)
	}
	return p.flowValue(s.value, s.copied(), st)
}

// copied returns the List item of which s is a copy, whose text it can reuse.
func (s *slot) copied() *Node {
	if len(s.from) == 1 && s.from[0].dropComments {
		return s.from[0].written()
	}
	return nil
}

// flowValue prints d where old stood, if anything did.
func (p *printer) flowValue(d *draft, old *Node, st flowStyle) string {
	switch kept := d.node == old; {
	case kept && (!d.opened || len(d.slots) == 0):
		return p.slice(int(old.start), int(old.end))
	case kept && len(old.kids()) > 0:
		return p.flow(d, st)
	case d.node.target().IsScalar():
		return p.flowScalar(d.node, old, st)
	}
	return p.newFlow(d.result(), st)
}

func (p *printer) flowScalar(n, old *Node, st flowStyle) string {
	if st.quoted && old == nil {
		old = &Node{kind: stringKind, style: doubleQuoted}
	}
	return p.scalar(n, old, true)
}

func (p *printer) newFlow(n *Node, st flowStyle) string {
	var b strings.Builder
	p.writeFlow(&b, n, st)
	return b.String()
}

func (p *printer) writeFlow(b *strings.Builder, n *Node, st flowStyle) {
	if n = n.target(); len(n.kids()) == 0 {
		b.WriteString(p.flowLeaf(n, st))
		return
	}
	open, shut, lead, between, tail := "[", "]", "", st.space, ""
	if n.IsMap() {
		open, shut, lead, tail = "{", "}", st.padding, st.padding
	}
	if st.spread {
		tail = p.eol + st.indent
		st.indent += st.step
		lead, between = p.eol+st.indent, p.eol+st.indent
	}
	b.WriteString(open)
	for i, kid := range n.kids() {
		switch {
		case i == 0:
			b.WriteString(lead)
		case n.IsMap() && i%2 == 1:
			b.WriteString(st.colon)
		default:
			b.WriteByte(',')
			b.WriteString(between)
		}
		p.writeFlow(b, kid, st)
	}
	b.WriteString(tail)
	b.WriteString(shut)
}

func (p *printer) flowLeaf(n *Node, st flowStyle) string {
	if n.IsMap() || n.IsList() {
		return p.inline(n)
	}
	return p.flowScalar(n, nil, st)
}

package manifest

// An edited object keeps its input beside its new value, and most of the two is
// the same. So the new value takes the old nodes wherever the edit left them
// alone. Their offsets are then those of an earlier text, and the document is
// parsed again if it has to be edited once more.

// reusing returns n, which matches the draft, made of the draft's own nodes
// where it can. It keeps none of those of n, which were allocated together.
func (d *draft) reusing(n *Node) *Node {
	if !d.fresh && !d.opened && d.node.style == n.style {
		return d.node
	}
	if !d.opened || len(n.kids()) == 0 {
		return n.clone()
	}
	parsed := n.kids()
	kids := make([]*Node, 0, len(parsed))
	for _, s := range d.slots {
		if s.gone {
			continue
		}
		if n.IsMap() {
			key := parsed[len(kids)]
			if old := s.mark; s.parent != nil && old.line == key.line && old.style == key.style && old.text() == key.text() {
				kids = append(kids, old)
			} else {
				kids = append(kids, key.clone())
			}
		}
		kids = append(kids, s.value.reusing(parsed[len(kids)]))
	}
	out := *n
	out.setKids(kids)
	return &out
}

// clone copies a value that has no aliases.
func (n *Node) clone() *Node {
	out := *n
	if n.hasKids {
		kids := make([]*Node, n.size)
		for i, kid := range n.kids() {
			kids[i] = kid.clone()
		}
		out.setKids(kids)
	}
	return &out
}

// shareValues lets the record of each edit that added a value hold the object's
// own nodes, and not a second copy.
func (ed *editor) shareValues() {
	for i, e := range ed.edits {
		if now := ed.object.Get(e.Path); ed.before.Get(e.Path...) == nil && now.Equal(e.Value) {
			ed.edits[i].Value = now
		}
	}
}

// refresh gives the document nodes whose offsets are those of its text.
func (d *document) refresh() {
	if d.hasOldOffsets {
		root, _ := d.parse(d.text) // adopt took it
		draft{node: d.root}.matches(root, int32(d.line))
		d.bindAll(root, WithWrapped(d.objects))
		d.hasOldOffsets = false
	}
}

package manifest

import "slices"

// ThroughAnchors lets edits reach values that YAML anchors share. Each edit
// still counts for its own path alone: an anchor is edited where it stands, and
// an alias that should then read otherwise is written out.
func ThroughAnchors(edits []Edit) []Edit {
	edits = slices.Clone(edits)
	for i := range edits {
		edits[i].throughAnchors = true
	}
	return edits
}

// sharesValues reports whether the job is one for runThroughAnchors.
func (j *job) sharesValues() bool {
	isPlain := func(e Edit) bool { return !e.throughAnchors || e.Op == OpCopy }
	return !slices.ContainsFunc(j.edits, isPlain) && j.doc.root.any(func(n *Node) bool { return n.shared })
}

// runThroughAnchors makes the edits in a copy that has no aliases, to learn
// what the text must read as. It then makes those that need no alias in the
// text, and writes out aliases until it does.
func (j *job) runThroughAnchors() {
	expanded := newEditor(&Object{Root: NewNode(j.doc.root)})
	var direct []Edit
	for _, e := range j.edits {
		whole := e.inDocument()
		if expanded.apply(whole); expanded.err != nil {
			err := *expanded.err
			err.Object, err.At = e.Object, e.Path
			j.refused = append(j.refused, &err)
			return
		}
		if !j.doc.root.needsAlias(whole) {
			direct = append(direct, whole)
		}
	}
	want := expanded.root.value.result()
	doc := j.doc.edited(direct...)
	for doc != nil && !doc.root.Equal(want) {
		before := doc.text
		if doc = doc.edited(writeOut(doc.root, want, nil)); doc != nil && doc.text == before {
			doc = nil
		}
	}
	before, roots := j.doc.text, map[*Object]*Node{}
	for _, e := range j.edits {
		roots[e.Object] = e.Object.Root
	}
	if doc == nil || !j.doc.adopt(doc.text, &draft{node: doc.root}, WithWrapped(j.doc.objects)) {
		ed := newEditor(j.edits[0].Object)
		ed.refuseShared(j.edits[0].Path)
		j.refused = append(j.refused, ed.err)
		return
	}
	j.changed = j.doc.text != before
	for _, e := range j.edits {
		if !e.Object.Root.Equal(roots[e.Object]) {
			e.Object.Edits = append(e.Object.Edits, e)
			e.Object.noteInWrapper(e)
		}
	}
}

// inDocument returns e with paths that lead from the root of its document.
func (e Edit) inDocument() Edit {
	base := e.Object.path
	e.Path, e.floor = base.Key(e.Path...), base.Key(e.floor...)
	if e.From != nil {
		e.From = base.Key(e.From...)
	}
	if e.commentsTo != nil {
		e.commentsTo = base.Key(e.commentsTo...)
	}
	return e
}

// edited returns a document with no objects that has the edits, or nil if one is refused.
func (d *document) edited(edits ...Edit) *document {
	ed := newEditor(&Object{Root: d.root})
	ed.root.value.anchors = true
	for _, e := range edits {
		ed.apply(e)
	}
	if ed.err != nil {
		return nil
	}
	p := newPrinter(d)
	from, to := p.extent(d.root)
	text := d.text[:from] + p.root(ed.root.value) + d.text[to:]
	root, err := d.parse(text)
	if err != nil || root == nil || !ed.root.value.matches(root, int32(d.line)) {
		return nil
	}
	return &document{text: text, line: d.line, root: root}
}

// own returns the member that is written in n itself, without following an alias.
func (n *Node) own(step string) *Node {
	if i, ok := StepIndex(step); ok && n.IsList() && i < len(n.kids()) {
		return n.kids()[i]
	}
	if n.IsMap() {
		if i := n.position(step); i >= 0 {
			return n.kids()[i+1]
		}
	}
	return nil
}

// needsAlias reports whether what e changes is, or may be, written elsewhere.
func (n *Node) needsAlias(e Edit) bool {
	path := e.Path
	if e.Op == OpMove {
		path = e.From
	}
	for _, step := range path {
		next := n.own(step)
		if n.kind == aliasKind || next == nil {
			return n.kind == aliasKind || n.IsMap() && n.merged() != nil
		}
		n = next
	}
	return n.kind == aliasKind && e.Op == OpSet
}

// writeOut returns an edit for the first place where got differs from want.
func writeOut(got, want *Node, at Path) Edit {
	isUnwanted := func(e Entry) bool { return want.Get(e.Key) == nil }
	switch {
	case got.IsList() && want.IsList() && len(got.kids()) == len(want.kids()):
		for i, item := range want.Items() {
			if !got.kids()[i].target().Equal(item) {
				return writeOut(got.kids()[i], item, at.Index(i))
			}
		}
	case got.IsMap() && want.IsMap() && !slices.ContainsFunc(got.Entries(), isUnwanted):
		for _, e := range want.Entries() {
			if !got.Get(e.Key).Equal(e.Value) {
				return writeOut(got.own(e.Key), e.Value, at.Key(e.Key))
			}
		}
	}
	return Edit{Op: OpSet, Path: at, Value: NewNode(want)}
}

// anchorOf returns the anchor of a value that is being replaced, if any, with a blank before it.
func (p *printer) anchorOf(old *Node) string {
	name := anchorName.FindString(p.slice(int(old.start), p.skipProperties(int(old.start), false)))
	isOfFirstKey := old.IsMap() && len(old.kids()) > 0 && old.kids()[0].start == old.start
	if name == "" || old.start == old.end || isOfFirstKey && !old.shared {
		return ""
	}
	return " " + name
}

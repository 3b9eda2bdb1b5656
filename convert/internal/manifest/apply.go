package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Apply makes the edits. Each document is printed once, with the bytes outside
// its edits untouched, then parsed again and compared with what the edits
// meant. An object with a refused edit stays as it was.
func Apply(edits []Edit) (refused []*EditError) {
	var jobs []*job
	byDoc := map[*document]*job{}
	for _, e := range edits {
		j := byDoc[e.Object.doc]
		if j == nil {
			j = &job{doc: e.Object.doc, file: e.Object.File}
			byDoc[j.doc] = j
			jobs = append(jobs, j)
		}
		j.edits = append(j.edits, e)
	}
	Parallel(len(jobs), func(i int) {
		jobs[i].run()
		jobs[i].explainOverride()
		jobs[i].edits = nil
	})

	grown := map[*File]bool{}
	for _, j := range jobs {
		refused = append(refused, j.refused...)
		j.file.changed = j.file.changed || j.changed
		if len(j.added) > 0 {
			grown[j.file] = true
		}
	}
	for f := range grown {
		var docs []*document
		for _, d := range f.docs {
			docs = append(docs, d)
			if j := byDoc[d]; j != nil {
				docs = append(docs, j.added...)
			}
		}
		f.docs = docs
	}
	return refused
}

// A job is the edits of one document.
type job struct {
	file    *File
	doc     *document
	edits   []Edit
	changed bool
	added   []*document
	refused []*EditError
}

func (j *job) run() {
	j.doc.refresh()
	if j.sharesValues() {
		j.runThroughAnchors()
		return
	}
	editors := map[*Object]*editor{}
	for _, e := range j.edits {
		if editors[e.Object] == nil {
			editors[e.Object] = newEditor(e.Object)
		}
		editors[e.Object].apply(e)
	}

	before := j.doc.text
	whole := newEditor(&Object{Root: j.doc.root})
	hasLoneCR := strings.Count(j.doc.text, "\r") > strings.Count(j.doc.text, "\r\n")
	var objects []*Object
	var accepted []*editor
	for _, o := range WithWrapped(j.doc.objects) {
		objects = append(objects, o)
		ed := editors[o]
		if ed == nil {
			continue
		}
		trail := whole.walk(o.path, nil, nil)
		if trail == nil || trail[len(trail)-1].value.node != o.Root {
			ed.refuseShared(nil)
		} else if o.Wrapper != nil && trail[len(trail)-1].value.opened {
			ed.refuse(nil, "another fix edits it as a part of its wrapper", "make one of the two changes by hand")
		}
		if len(ed.copies) > 0 && !o.CanCopy() {
			ed.refuse(nil, "its wrapper has no place for a copy", "add the copies by hand")
		}
		if hasLoneCR {
			ed.refuse(nil, "the file has lines that end in a bare carriage return", "save it with LF or CRLF line ends")
		}
		if ed.err != nil {
			j.refused = append(j.refused, ed.err)
			continue
		}
		accepted = append(accepted, ed)
		item := trail[len(trail)-1]
		item.value = ed.root.value
		for _, c := range ed.copies {
			if len(trail) == 1 {
				j.copyDocument(j.doc, c)
				continue
			}
			twin := &slot{parent: item.parent, place: item.place, mark: item.mark, value: c.root.value, dropComments: true}
			item.copies = append(item.copies, &slot{index: -1, value: twin.value, from: []*slot{twin}})
			objects = append(objects, c.newObject(j.doc))
		}
	}
	whole.root.value.placeCopies()
	if len(accepted) == 0 {
		return
	}
	if !j.doc.rewrite(whole.root.value, objects) {
		for _, ed := range accepted {
			j.refused = append(j.refused, ed.unsupported())
		}
		j.added = nil
		return
	}
	j.changed = j.doc.text != before || len(j.added) > 0
	for _, ed := range accepted {
		if !ed.object.Root.Equal(ed.before) {
			ed.shareValues()
			ed.object.Edits = append(ed.object.Edits, ed.edits...)
			ed.object.noteInWrapper(ed.edits...)
		}
		if len(ed.copies) > 0 {
			ed.object.noteInWrapper(Copy(ed.object))
		}
	}
}

// explainOverride gives the cause, if adopt refused the text for a key above a "<<".
func (j *job) explainOverride() {
	if key := j.doc.override; key != "" {
		for _, e := range j.refused {
			e.Message = fmt.Sprintf(`cannot edit %s: kubectl would replace %s with the value from the "<<" below it, while kustomize would keep it`, e.At, key)
			e.Advice = `move the "<<" to the top of its map, then run berth again`
		}
	}
	j.doc.override = ""
}

// placeCopies puts the copies of List items behind their sources in one pass,
// which keeps a List with many copies linear.
func (d *draft) placeCopies() {
	if !d.opened {
		return
	}
	slots := make([]*slot, 0, len(d.slots))
	for _, s := range d.slots {
		s.value.placeCopies()
		slots = append(append(slots, s), s.copies...)
		s.copies = nil
	}
	d.slots = slots
}

func (ed *editor) newObject(doc *document) *Object {
	return &Object{File: ed.object.File, Source: ed.object, Wrapper: ed.object.Wrapper, Edits: ed.edits, doc: doc}
}

func (ed *editor) unsupported() *EditError {
	var at Path
	if len(ed.edits) > 0 {
		if at = ed.edits[0].Path; ed.edits[0].Op == OpMove {
			at = ed.edits[0].From
		}
	}
	ed.refuseForm(at)
	return ed.err
}

// copyDocument adds a document that holds only the edited value of original:
// the comments around that value are about the original or the file.
func (j *job) copyDocument(original *document, c *editor) {
	p := newPrinter(original)
	text := p.root(c.root.value)
	if original.root.style == flow {
		text += p.eol
	}
	// JSON values follow one another bare, unless the file is a YAML stream.
	if j.file.isStream {
		text = "---" + p.eol + text
	}
	// What follows a "..." line is skipped, and must not become part of the copy.
	if isMarker(original.text[p.lineStart(len(original.text)-1):], "...") {
		text += "..." + p.eol
	}
	doc := &document{line: original.line, isJSON: original.isJSON}
	if !doc.adopt(text, c.root.value, []*Object{c.newObject(doc)}) {
		j.refused = append(j.refused, c.unsupported())
		return
	}
	j.added = append(j.added, doc)
}

func (d *document) rewrite(want *draft, objects []*Object) bool {
	p := newPrinter(d)
	from, to := p.extent(d.root)
	return d.adopt(d.withoutCopiedAnchors(d.text[:from]+p.root(want)+d.text[to:], objects), want, objects)
}

var anchorName = regexp.MustCompile(`&\S+`)

// withoutCopiedAnchors takes the anchors off the new items of a List, as some
// readers refuse a name that is defined twice. Aliases then lead to the
// original, whose value is the same: no edit passes a used anchor.
func (d *document) withoutCopiedAnchors(text string, objects []*Object) string {
	isCopy := func(o *Object) bool { return o.Root == nil }
	if !strings.Contains(text, "&") || !slices.ContainsFunc(objects, isCopy) {
		return text
	}
	root, _ := d.parse(text) // adopt refuses what does not parse
	var b strings.Builder
	s, done := source(text), 0
	cut := func(n *Node) bool {
		start := max(int(n.start), done) // a map starts where its first key does
		if at := anchorName.FindStringIndex(s.slice(start, s.skipProperties(int(n.start), false))); at != nil {
			before := text[done : start+at[0]]
			done = start + at[1]
			for s.byteAt(done) == ' ' {
				done++
			}
			if isSpace(s.byteAt(done)) { // it ended its line
				before = strings.TrimRight(before, " ")
			}
			b.WriteString(before)
		}
		return false
	}
	for i, o := range WithWrapped(d.objectsIn(root)) {
		if i < len(objects) && isCopy(objects[i]) {
			o.Root.any(cut)
		}
	}
	return b.String() + text[done:]
}

// adopt takes text as the document's if it parses to want. The objects are
// those that it should have, each wrapper followed by what it wraps.
func (d *document) adopt(text string, want *draft, objects []*Object) bool {
	root, err := d.parse(text)
	if err != nil || root == nil || !want.matches(root, int32(d.line)) {
		return false
	}
	if d.root != nil && strings.Contains(text, "<<") {
		if key, found := newOverride(d.root, root); found {
			d.override = key
			return false
		}
	}
	isShared := func(n *Node) bool { return n.shared || n.kind == aliasKind }
	hasAnchors := root.any(isShared) || want.node.any(isShared)
	if !hasAnchors {
		root = want.reusing(root)
	}
	if !d.bindAll(root, objects) {
		return false
	}
	d.text, d.hasOldOffsets = text, !hasAnchors
	return true
}

// bindAll takes root as the document's if it has as many objects, and as many wrapped ones.
func (d *document) bindAll(root *Node, objects []*Object) bool {
	found := WithWrapped(d.objectsIn(root))
	if !slices.EqualFunc(found, objects, func(f, o *Object) bool { return (f.Wrapper == nil) == (o.Wrapper == nil) }) {
		return false
	}
	d.root, d.objects = root, nil
	for i, o := range objects {
		now := found[i]
		o.setRoot(now.Root)
		o.path, o.APIVersion, o.Kind, o.wrapped = now.path, now.APIVersion, now.Kind, nil
		if o.Wrapper == nil {
			d.objects = append(d.objects, o)
		} else {
			o.Wrapper.wrapped = append(o.Wrapper.wrapped, o)
		}
	}
	return true
}

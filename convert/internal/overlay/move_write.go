package overlay

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// A writer makes the edits of one round. It plans them all first, as finding a value reads the sources.
type writer struct {
	*Move
	rendering *deploy.Rendering
	// isFirst means that a value is replaced where it stands, whoever else reads it. Later rounds mend what that did to them.
	isFirst bool

	releases map[*render.Release]*deploy.Release
	// drafts are the objects that carry values, as they should be rendered.
	drafts  []*draft
	edits   []manifest.Edit
	planned map[plannedKey]bool
	patches []*trace.Patch
	// empty has the values for files that have none yet.
	empty     map[*manifest.File]*manifest.Object
	overrides []override
}

type plannedKey struct {
	object *manifest.Object
	at     string
}

type draft struct {
	render.Slot
	want *manifest.Object
}

func newWriter(m *Move, rendering *deploy.Rendering, isFirst bool) *writer {
	w := &writer{
		Move: m, rendering: rendering, isFirst: isFirst, releases: map[*render.Release]*deploy.Release{},
		planned: map[plannedKey]bool{}, empty: map[*manifest.File]*manifest.Object{},
	}
	for rel := range rendering.AllReleases {
		w.releases[&rel.Release] = rel
	}
	return w
}

// mend plans the edits for misses. To edit the values that an object carries is to mend that object in turn.
func (w *writer) mend(misses []miss) {
	const deepest = 8
	for depth := 0; len(misses) > 0 && depth < deepest; depth++ {
		var plans []*valuesPlan
		for _, miss := range misses {
			if edits := w.inBuild(miss); edits != nil {
				plans = append(plans, &valuesPlan{miss: miss, edits: edits, repo: w.repo})
			}
		}
		w.inValues(plans)
		misses = nil
		for _, d := range w.drafts {
			differences := compare.Fields{IntoLists: true}.Differences(d.Object.Root, d.want.Root)
			misses = append(misses, miss{w.releases[d.Release], d.Object, d.want.Root, differences})
		}
		w.drafts = nil
	}
}

func isEditable(f *manifest.File) bool {
	return f != nil && f.Role == manifest.Subject && f.Form == manifest.Plain && !f.Spared && len(f.Errors) == 0
}

var wholeVariable = regexp.MustCompile(`^\$\{\w+(:?[-=][^{}]*)?\}$`)

// inBuild plans the edits that kustomize's part of a release decides, and returns those that a chart's values do.
func (w *writer) inBuild(miss miss) (left []edit) {
	rel, o := miss.release, miss.object
	if miss.differences == nil || rel == nil {
		return nil
	}
	res := w.repo.Trace(&rel.Release, o)
	if res == nil && !rel.IsOfChart(o) {
		return nil
	}
	var operations []operation
	state := o.Root
	for _, e := range editsOf(miss.differences) {
		var writer *trace.Step
		if res != nil {
			writer = res.LastToWrite(e.origin())
			switch written := res.State.Get(e.origin()...); {
			case written == nil || written.Equal(e.Got):
			case e.Got.IsList() || isText(e.Got):
				e.Got, e.Want = written, withVariables(e.Want, e.Got, written)
			case e.isInPlace() && w.isFirst && wholeVariable.MatchString(written.Text()):
				if slot := w.repo.Locate(&rel.Release, o, e.Path, nil).Slot; slot != nil && w.put(*slot, e.movedTo(nil)) {
					continue
				}
			}
		}
		switch {
		case writer != nil && w.inPatch(*writer, e):
		case writer == nil && rel.IsOfChart(o):
			left = append(left, e)
		case writer == nil && w.inSource(res.Source, e):
		default:
			for _, op := range e.operations(state) {
				operations, state = append(operations, op), w.repo.run(state, op)
			}
		}
	}
	if operations != nil {
		w.override(rel, res.Source, operations)
	}
	return left
}

func (w *writer) inSource(o *manifest.Object, e edit) bool {
	if !isEditable(o.File) || !e.holds(o) || !w.isFirst && !deploy.IsDeployer(o.Kind) && o.Charted == nil {
		return false
	}
	w.plan(o, o.File, e)
	return true
}

func (w *writer) inPatch(s trace.Step, e edit) bool {
	at, ok := s.Patch.PathOf(s.Before, e.origin())
	// A null would take the key out of the build, and not reach Helm.
	if e = e.movedTo(at); !ok || !isEditable(s.Patch.Home()) || !e.holds(s.Patch.Object) || e.Want.IsNull() && !s.Patch.IsJSON() {
		return false
	}
	w.plan(s.Patch.Object, s.Patch.Home(), e)
	w.patches = append(w.patches, s.Patch)
	s.Patch.Home().Handle(s.Patch.Lines())
	return true
}

// plan adds an edit of a document in home, unless another release has had its say there.
func (w *writer) plan(o *manifest.Object, home *manifest.File, e edit) {
	if key := (plannedKey{o, e.origin().String()}); !w.planned[key] {
		w.planned[key], w.carriers[o] = true, true
		w.edits = append(w.edits, e.on(o))
		w.reshaped[home] = w.reshaped[home] || !e.isInPlace()
		if written := (manifest.Object{Root: o.Get(e.origin())}); written.Root != nil && o.File == home {
			first := o.Line(e.origin())
			if e.origin()[len(e.origin())-1] == "value" { // a parameter has its key on a line of its own
				first = o.Line(e.origin().Parent())
			}
			home.Handle(first, written.LastLine()+strings.Count(written.Root.Text(), "\n")) // so it is no leftover
		}
	}
}

// canPut reports whether put may succeed.
func (w *writer) canPut(slot render.Slot) bool {
	if slot.Release == nil {
		return isEditable(slot.File())
	}
	if !isText(slot.Object.Get(slot.At)) {
		return w.releases[slot.Release] != nil
	}
	// An override would be a copy of all the text, with any password, and cut off from later edits.
	res := w.repo.Trace(slot.Release, slot.Object)
	if res == nil {
		return false
	}
	if writer := res.LastToWrite(slot.At); writer != nil {
		return isEditable(writer.Patch.Home())
	}
	return isEditable(res.Source.File)
}

func isText(n *manifest.Node) bool { return strings.Contains(n.Text(), "\n") }

// put plans an edit of the values in a slot. Its paths start there.
func (w *writer) put(slot render.Slot, e edit) bool {
	if !w.canPut(slot) {
		return false
	}
	if slot.Object == nil {
		if w.empty[slot.Empty] == nil {
			w.empty[slot.Empty] = trace.AsObject(manifest.Map{})
		}
		w.reshaped[slot.Empty] = true
		return manifest.Apply([]manifest.Edit{e.on(w.empty[slot.Empty])}) == nil
	}
	isInText := slot.Object.Get(slot.At).IsString() && e.Path != nil
	if slot.Release == nil && !isInText {
		w.plan(slot.Object, slot.File(), e.movedTo(slot.At.Key(e.origin()...)))
		return true
	}
	i := slices.IndexFunc(w.drafts, func(d *draft) bool { return d.Object == slot.Object })
	if i < 0 {
		i, w.drafts = len(w.drafts), append(w.drafts, &draft{slot, trace.AsObject(slot.Object.Root)})
	}
	want := w.drafts[i].want
	if !isInText {
		return manifest.Apply([]manifest.Edit{e.movedTo(slot.At.Key(e.origin()...)).on(want)}) == nil
	}
	f := &manifest.File{Name: "values.yaml", Data: []byte(want.Get(slot.At).Text())}
	if manifest.Read(f); len(f.Objects()) != 1 || !e.holds(f.Objects()[0]) && e.from != nil {
		return len(f.Objects()) == 1
	}
	if manifest.Apply(manifest.ThroughAnchors([]manifest.Edit{e.on(f.Objects()[0])})) != nil {
		return false
	}
	if manifest.Apply([]manifest.Edit{manifest.Set(want, slot.At, string(f.Bytes()))}) != nil {
		return false
	}
	if slot.Release == nil { // it stands in its file, so the last text is all that counts
		w.edits = slices.DeleteFunc(w.edits, func(old manifest.Edit) bool { return old.Object == slot.Object && slices.Equal(old.Path, slot.At) })
		w.edits, w.carriers[slot.Object] = append(w.edits, manifest.Set(slot.Object, slot.At, want.Get(slot.At))), true
		text := slot.Object.Get(slot.At)
		slot.File().Handle(text.Line(), text.Line()+1+strings.Count(text.Text(), "\n"))
	}
	return true
}

// save makes the planned edits, and reports whether any file has changed by that.
func (w *writer) save() bool {
	for _, o := range w.overrides {
		w.edits = append(w.edits, manifest.Append(o.k.Object, trace.PathIgnoringCase(o.k.Object.Root, "patches"), o.item))
	}
	refused := manifest.Apply(manifest.ThroughAnchors(w.edits))
	for _, p := range w.patches {
		for ; p != nil && p.Entry.Inline != nil && !p.Entry.Owner.IsRendered(); p = p.Entry.Within {
			refused = append(refused, manifest.Apply([]manifest.Edit{manifest.Set(p.Entry.Owner, p.Entry.Inline, string(p.Entry.File.Bytes()))})...)
		}
	}
	for _, e := range refused {
		w.findings = append(w.findings, rule.Finding{Rule: RuleID, Severity: rule.Error, Object: e.Object, At: e.At, Message: e.Message, Advice: e.Advice})
	}
	for f, values := range w.empty {
		f.Start(values.Root)
	}
	for _, o := range w.overrides {
		w.repo.ReadAddedPatches(o.k)
	}
	return refused == nil && len(w.edits)+len(w.empty) > 0
}

package overlay

import (
	"fmt"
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

// placementKey matches the keys under which a move changes anything.
var placementKey = regexp.MustCompile(`(?i)node_?selector|affinity|tolerations|topolog|storage_?class|placement`)

// An edit is one difference, or two that rename a key.
type edit struct {
	compare.Difference
	// from is the path of the key that Path takes the place of. Got is then its value.
	from manifest.Path
}

// editsOf pairs each key that goes with one that comes to the same map.
func editsOf(differences []compare.Difference) (edits []edit) {
	paired := map[int]bool{}
	for _, d := range differences {
		if e := (edit{Difference: d}); d.Want != nil {
			for i, old := range differences {
				if d.Got == nil && d.Want.IsScalar() && old.Want == nil && old.Got.IsScalar() && !paired[i] && slices.Equal(old.Path.Parent(), d.Path.Parent()) {
					e.from, e.Got, paired[i] = old.Path, old.Got, true
					break
				}
			}
			edits = append(edits, e)
		}
	}
	for i, d := range differences {
		if d.Want == nil && !paired[i] {
			edits = append(edits, edit{Difference: d})
		}
	}
	return edits
}

// origin is the path of the value that is there now.
func (e edit) origin() manifest.Path {
	if e.from != nil {
		return e.from
	}
	return e.Path
}

// isInPlace reports whether e only replaces one value with another.
func (e edit) isInPlace() bool { return e.from == nil && e.Got.IsScalar() && e.Want.IsScalar() }

// movedTo returns e for a document that has its origin at another path.
func (e edit) movedTo(origin manifest.Path) edit {
	if e.from != nil {
		e.Path, e.from = origin.Parent().Key(e.Path[len(e.Path)-1]), origin
	} else {
		e.Path = origin
	}
	return e
}

// withVariables returns want with the variables back in the items or lines that it keeps of filled, which was written as unfilled.
func withVariables(want, filled, unfilled *manifest.Node) *manifest.Node {
	switch {
	case want.IsList() && len(filled.Items()) == len(unfilled.Items()):
		return manifest.NewNode(substituted(want.Items(), filled.Items(), unfilled.Items(), (*manifest.Node).Equal))
	case want.IsString() && strings.Count(filled.Text(), "\n") == strings.Count(unfilled.Text(), "\n"):
		lines := func(n *manifest.Node) []string { return strings.Split(n.Text(), "\n") }
		return manifest.NewNode(strings.Join(substituted(lines(want), lines(filled), lines(unfilled), func(a, b string) bool { return a == b }), "\n"))
	}
	return want
}

// substituted replaces each of items that is next among old with its counterpart.
func substituted[T any](items, old, counterparts []T, equal func(a, b T) bool) []T {
	items = slices.Clone(items)
	next := 0
	for i, item := range items {
		if j := slices.IndexFunc(old[next:], func(other T) bool { return equal(item, other) }); j >= 0 {
			items[i], next = counterparts[next+j], next+j+1
		}
	}
	return items
}

func (e edit) on(o *manifest.Object) manifest.Edit {
	switch {
	case e.from != nil && e.Got.Equal(e.Want):
		return manifest.Move(o, e.from, e.Path)
	case e.from != nil:
		return manifest.Move(o, e.from, e.Path).As(e.Want)
	case e.Want == nil:
		return manifest.Delete(o, e.Path)
	}
	after := ""
	for member := range o.Get(e.Path.Parent()).Members {
		if placementKey.MatchString(member.Key) {
			after = member.Key
		}
	}
	return manifest.Set(o, e.Path, e.Want).After(after)
}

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

// An override is a patch for the kustomization of a release.
type override struct {
	release *deploy.Release
	k       *trace.Kustomization
	item    *manifest.Node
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

func (e edit) operations(state *manifest.Node) (operations []operation) {
	if e.from != nil || e.Want == nil {
		operations = append(operations, operation{Op: "remove", Path: trace.ToPointer(e.origin())})
	}
	old := e.Got.Items()
	switch {
	case e.Want == nil:
	case len(old) > 0 && len(e.Want.Items()) > len(old) && slices.EqualFunc(old, e.Want.Items()[:len(old)], (*manifest.Node).Equal):
		for _, item := range e.Want.Items()[len(old):] { // so that the base's list stays in force
			operations = append(operations, operation{Op: "add", Path: trace.ToPointer(e.Path) + "/-", Value: item})
		}
	default:
		operations = append(operations, putOperation(state, e.Path, e.Want, "replace"))
	}
	return operations
}

// holds reports whether o has what e replaces, or for an addition nothing.
func (e edit) holds(o *manifest.Object) bool {
	written := o.Get(e.origin())
	return written.Equal(e.Got) || written.IsEmpty() && e.Got.IsEmpty()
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

// asPatch returns a merge patch for operations that add a map: as a JSON patch they would replace one that the base gets later.
func asPatch(source *manifest.Object, operations []operation) *manifest.Node {
	merge := manifest.NewNode(manifest.Map{{Key: "apiVersion", Value: source.APIVersion}, {Key: "kind", Value: source.Kind.Name}}).With(manifest.Path{"metadata", "name"}, source.Name)
	addsMap := false
	for _, op := range operations {
		at := trace.ToPath(op.Path, source.Root)
		hasNull := slices.ContainsFunc(op.Value.Values(nil), func(at manifest.Path) bool { return op.Value.Get(at...).IsNull() })
		if op.Value == nil || hasNull || slices.ContainsFunc(at, listStep.MatchString) {
			return manifest.NewNode(operations)
		}
		merge, addsMap = merge.With(at, op.Value), addsMap || op.Value.IsMap()
	}
	if !addsMap {
		return manifest.NewNode(operations)
	}
	return merge
}

var listStep = regexp.MustCompile(`^(-|\[?\d+\]?)$`)

// override plans a patch in the release's own kustomization or, if that is shared, in its deployer.
func (w *writer) override(rel *deploy.Release, source *manifest.Object, operations []operation) {
	target := manifest.Map{{Key: "kind", Value: source.Kind.Name}, {Key: "name", Value: source.Name}}
	if source.Namespace != "" {
		target = append(target, manifest.Pair{Key: "namespace", Value: source.Namespace})
	}
	item := manifest.NewNode(manifest.Map{{Key: "target", Value: target}, {Key: "patch", Value: manifest.Literal(manifest.YAML(asPatch(source, operations)))}})
	if k := rel.Folder(); k != nil && isEditable(k.Object.File) && !k.Included {
		if !slices.ContainsFunc(w.overrides, func(o override) bool { return o.k == k && o.item.Equal(item) }) {
			w.overrides = append(w.overrides, override{rel, k, item})
		}
		return
	}
	if slot, ok := rel.Patches(); ok {
		patches := slot.Object.Get(slot.At)
		if i := slices.IndexFunc(w.drafts, func(d *draft) bool { return d.Object == slot.Object }); i >= 0 {
			patches = w.drafts[i].want.Get(slot.At)
		}
		if slot.Release == nil && w.canPut(slot) {
			w.edits = append(w.edits, manifest.Append(slot.Object, slot.At, item))
		} else if !w.put(slot, edit{Difference: compare.Difference{Got: patches, Want: manifest.NewNode(append(slices.Clone(patches.Items()), item))}}) {
			return
		}
		w.note(rel.Deployer.Source, slot.At, source)
	}
}

func (w *writer) note(o *manifest.Object, at manifest.Path, target *manifest.Object) {
	w.findings = append(w.findings, rule.Finding{
		Rule: RuleID, File: o.File, Line: o.Line(at), Fix: []manifest.Edit{{Object: o}},
		Message: fmt.Sprintf("a patch here now moves %s, and %s stays as it is", target, target.File.Name),
	})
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
		w.findings = append(w.findings, rule.Finding{
			Rule: RuleID, File: o.k.Object.File, Line: o.k.Object.Line(manifest.Path{"patches"}), Fix: []manifest.Edit{{Object: o.k.Object}},
			Message: fmt.Sprintf("a patch here now moves %s %s, whose source is not to be edited", o.item.Get("target", "kind").Text(), o.item.Get("target", "name").Text()),
		})
	}
	return refused == nil && len(w.edits)+len(w.empty) > 0
}

package overlay

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// moveBaseless makes the moves in the patches whose target berth does not have,
// as far as they hold whatever that says.
func (w *rewriter) moveBaseless() {
	if len(w.rules.Moves) == 0 {
		return
	}
	for _, k := range slices.Concat(w.All, w.altered) {
		refs := w.omissionsUnder(k)
		if refs == nil || !k.Reaches(w.IsGiven) {
			continue
		}
		for i, ref := range refs {
			refs[i] = strings.TrimSuffix(trace.DescribeMissing(ref), " (remote)")
		}
		w.Open(k)
		for _, d := range w.unmatched(k, "it may be in "+rule.List(refs), nil) {
			w.moveAlone(d, w.patchesAfter(k, d.patch))
		}
	}
	for _, d := range w.deployerDoubts() {
		if !d.patch.Entry.Templated {
			w.moveAlone(d, nil)
		}
	}
}

// patchesAfter returns those of k, and of the builds around it, that are applied after p.
func (w *rewriter) patchesAfter(k *trace.Kustomization, p *trace.Patch) (later []*trace.Patch) {
	for _, outer := range slices.Concat(w.All, w.altered) {
		if !slices.Contains(outer.Parts(), k) {
			continue
		}
		var own []*trace.Patch
		w.Open(outer)
		for _, e := range outer.Entries {
			own = append(own, e.Patches...)
		}
		later = append(later, own[slices.Index(own, p)+1:]...)
	}
	return later
}

// isUndone reports whether a later patch replaces the list that e adds to, and leaves the rest of the move as it is.
func (m *migration) isUndone(e manifest.Edit, later *trace.Patch) bool {
	n := asTarget(later)
	agrees := func(at ...string) bool { return !n.Get(at...).IsSet() || n.Get(at...).Equal(m.object.Input.Get(at...)) }
	list := n.Get(e.Path.Parent()...)
	return e.Op == manifest.OpInsert && agrees("kind") && agrees("metadata", "name") && list.IsList() && !slices.ContainsFunc(list.Items(), e.Value.Equal) &&
		!slices.ContainsFunc(m.object.Edits, func(other manifest.Edit) bool { return other.Op != manifest.OpInsert && n.Get(other.Path...) != nil })
}

// asTarget is asObject, with the kind and name of what the patch is for.
func asTarget(p *trace.Patch) *manifest.Node {
	n, empty := asObject(p), p.EmptyTarget(trace.Before)
	for _, at := range empty.Values(nil) {
		if text := empty.Get(at...).Text(); text != "" && text != n.Get(at...).Text() {
			n = n.With(at, text)
		}
	}
	return n
}

func (w *rewriter) moveAlone(d doubt, later []*trace.Patch) {
	p := d.patch
	isOwn := p.Home().Role == manifest.Subject && p.Object.File == p.Entry.File && !p.Object.Encrypted()
	if !isOwn || w.baseless[p.Object] || w.rewritten[p.Object] || slices.Contains(rule.Ignored(p.Entry.Outermost().Owner), RuleID) {
		return
	}
	m := w.migrate(asTarget(p), nil)
	was := &manifest.Object{Root: m.object.Input}
	var findings []rule.Finding
	var edits []manifest.Edit
	for _, f := range m.findings {
		if !slices.Contains(w.rules.Moves, f.Rule) {
			continue
		}
		at, why, holds, possible := f.At, d.why, true, true
		for _, e := range f.Fix {
			own, ok := inPatch(p, e)
			// kustomize merges spread constraints by their key.
			holds = holds && e.On(was).Overrides() && !slices.Contains(e.Path, "topologySpreadConstraints")
			if i := slices.IndexFunc(later, func(other *trace.Patch) bool { return m.isUndone(e, other) }); i >= 0 {
				holds, why = false, "a patch in "+later[i].Home().Name+" replaces this list, and "+d.why
			}
			possible, edits = possible && ok && e.Object == m.object, append(edits, own...)
		}
		f.Object, f.Causes = nil, nil
		switch {
		case f.Fix == nil:
		case !possible || !holds && !w.rules.AllowUnproven:
			f.Severity, f.Fix, f.Message = rule.Error, nil, "not done, as this patch needs its base ("+why+"): "+f.Message
			f.Advice = "put a copy of the base into the repository; or make the edit with --allow-unproven"
			if !possible {
				f.Advice = "put a copy of the base into the repository, or make the edit by hand"
			}
		case !holds:
			f.Severity, f.Message, f.Advice = rule.Warning, f.Message+"; that is not proven without the base of this patch ("+why+")", "compare the builds before and after"
		}
		findings = append(findings, p.Finding(f, at))
	}
	if findings == nil {
		return
	}
	w.baseless[p.Object] = true
	if slices.ContainsFunc(findings, isError) {
		w.findings = append(w.findings, slices.DeleteFunc(findings, func(f rule.Finding) bool { return f.Fix != nil })...)
		return
	}
	p.Home().Handle(p.Lines()) // so it is no leftover
	if w.findings = append(w.findings, findings...); edits != nil {
		w.edit(p, manifest.ThroughAnchors(edits)...)
	}
}

// inPatch turns an edit of asTarget into those of the patch.
func inPatch(p *trace.Patch, e manifest.Edit) (edits []manifest.Edit, ok bool) {
	if e = e.On(p.Object); !p.IsJSON() {
		return []manifest.Edit{e}, true
	}
	operations := p.Object.Input.Items()
	for i, item := range slices.Backward(operations) {
		op, own := readOperation(item), manifest.Path{}.Index(i)
		switch at := trace.ToPath(op.Path, nil); {
		case op.Op != "add" && op.Op != "replace":
		case e.Op == manifest.OpMove && slices.Equal(e.From, at) && op.Op == "add":
			edits = []manifest.Edit{manifest.Set(p.Object, own.Key("path"), trace.ToPointer(e.Path))}
			if e.Value != nil {
				edits = append(edits, manifest.Set(p.Object, own.Key("value"), e.Value))
			}
			return edits, true
		case e.Path.Under(at) && (e.Op != manifest.OpMove || e.From.Under(at)) && (e.Op == manifest.OpSet || len(e.Path) > len(at)):
			if e.Path = own.Key("value").Key(e.Path[len(at):]...); e.Op == manifest.OpMove {
				e.From = own.Key("value").Key(e.From[len(at):]...)
			}
			return []manifest.Edit{e}, true
		}
	}
	return nil, false
}

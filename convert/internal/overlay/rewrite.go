package overlay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// A rewriter changes each patch so that it takes the migrated object to the
// migration of what the patch gave before. No rule needs to know of patches.
type rewriter struct {
	*Repo
	findings []rule.Finding
	// The operations that replace each one of a JSON patch, as far as known.
	plans     map[*manifest.Object]plan
	rewritten map[*manifest.Object]bool
	explained map[*manifest.Object]bool
	order     []*trace.Patch
}

// Rewrite migrates the patches, after the rules have migrated the sources. The
// fixes of its findings are already made.
func (r *Repo) Rewrite() []rule.Finding {
	var patched []*trace.Resource
	edited := r.rules.edited()
	for _, k := range slices.Concat(r.Outermost(), r.altered) {
		if !k.Holds(edited) {
			continue
		}
		for _, res := range r.trace(k, trace.Before) {
			if len(res.Steps) > 0 && edited.Covers(res.Source) && !res.Source.Encrypted() && !r.isLeftToMove(res) {
				patched = append(patched, res)
			}
		}
	}
	w := &rewriter{
		Repo: r, findings: slices.Clone(r.Refusals), plans: map[*manifest.Object]plan{},
		rewritten: map[*manifest.Object]bool{}, explained: map[*manifest.Object]bool{},
	}
	// A patch that several builds share may need more once the last has had its say.
	for range 2 {
		for _, res := range patched {
			w.rewrite(res)
		}
	}
	for _, res := range patched {
		w.report(res)
	}
	w.moveBaseless()
	w.save()
	return w.findings
}

// isLeftToMove reports whether a resource holds values that a chart decides on, or is to get an override.
func (r *Repo) isLeftToMove(res *trace.Resource) bool {
	return r.rules.Moves != nil && (res.Source.Charted != nil || !isEditable(res.Source.File))
}

// isFrozen reports whether a resource stays as it is for want of a clean source.
func (r *Repo) isFrozen(res *trace.Resource) bool {
	return r.failed[res.Source] || r.rules.Held(res.Source)
}

// isDue reports whether the patch of a step was given and needs migrating.
func (w *rewriter) isDue(s trace.Step) bool {
	if s.After == nil || s.Patch.Home().Role != manifest.Subject {
		return false
	}
	want := w.migrate(s.After, s.Peers)
	got, err := w.Apply(s.Patch.Object.Input, w.migrate(s.Before, s.Peers).result())
	return !want.failed() && (err != nil || !w.same(got, want.result()))
}

func (w *rewriter) rewrite(res *trace.Resource) {
	if w.isFrozen(res) {
		return
	}
	if !res.Source.Changed() {
		due := slices.IndexFunc(res.Steps, w.isDue)
		if due < 0 {
			return
		}
		if first := res.Steps[0]; res.Source.File.Role != manifest.Subject && w.migrate(first.Before, first.Peers).object.Changed() {
			w.fail(res, res.Steps[due].Patch.Finding(rule.Finding{
				Message: fmt.Sprintf("this patch can be migrated only together with its base, %s, which is not among the given paths", res.Source.File.Name),
				Advice:  "add that file or its folder to the paths",
			}, nil))
			return
		}
	}
	state := res.Source.Root
	for _, s := range res.Steps {
		w.followVersion(s, state)
		if s.After == nil {
			return
		}
		before, after := w.migrate(s.Before, s.Peers), w.migrate(s.After, s.Peers)
		if after.failed() {
			return // report says why
		}
		if len(before.object.Edits) == 0 && len(after.object.Edits) == 0 && !w.same(state, s.Before) {
			return // the fix rests on an object from further out, so only the proof can check
		}
		if s.Patch.IsJSON() {
			state = w.rewriteOperations(s, state)
		} else {
			state = w.rewriteMerge(s.Patch, state, before, after)
		}
		if state == nil {
			return // the proof says what differs
		}
	}
}

func (w *rewriter) fail(res *trace.Resource, f rule.Finding) {
	f.Rule, f.Severity, f.Object = RuleID, rule.Error, res.Source
	w.findings = append(w.findings, f)
	w.Fail(res.Source)
}

// followVersion keeps a patch aimed at an object whose apiVersion has changed.
func (w *rewriter) followVersion(s trace.Step, state *manifest.Node) {
	was, is, p := trace.IDOf(s.Before), trace.IDOf(state), s.Patch
	if was.Version == is.Version {
		return
	}
	if apiVersion := (manifest.Path{"apiVersion"}); p.Object.Get(apiVersion).Equal(s.Before.Get("apiVersion")) {
		w.edit(p, manifest.Set(p.Object, apiVersion, state.Get("apiVersion")))
	}
	if p.Entry.Applied == nil && trace.Field(p.Target(trace.After), "version").Text() == was.Version {
		w.edit(p, manifest.Set(p.Entry.Owner, p.Entry.At.Key(trace.PathIgnoringCase(p.Entry.Owner.Get(p.Entry.At), "target", "version")...), is.Version))
	}
}

// edit makes edits for p at once, and reports whether it could.
func (w *rewriter) edit(p *trace.Patch, edits ...manifest.Edit) bool {
	w.mark(p)
	refused := manifest.Apply(edits)
	for _, e := range refused {
		f := rule.Finding{Rule: RuleID, Severity: rule.Error, Message: e.Message, Advice: e.Advice, File: p.Home()}
		if f.Line = e.Object.Line(e.At); e.Object == p.Object {
			f.Line = p.Entry.HomeLine(f.Line)
		} else {
			f.File, f.Line = p.Entry.Outermost().Owner.File, p.Entry.OwnerLine(f.Line)
		}
		w.findings = append(w.findings, f)
	}
	return refused == nil
}

func (w *rewriter) mark(p *trace.Patch) {
	if w.rewritten[p.Object] = true; !slices.Contains(w.order, p) {
		w.order = append(w.order, p)
	}
}

// report passes on what the rules say of the values that each patch brings.
func (w *rewriter) report(res *trace.Resource) {
	for _, s := range res.Steps {
		p := s.Patch
		p.Home().Handle(p.Lines()) // so it is no leftover
		given := p.Home().Role == manifest.Subject
		if s.After != nil && (given || res.Source.Changed()) {
			w.passOn(res, s, given)
		}
		switch {
		case !w.rewritten[p.Object]:
		case !given || p.Entry.Owner.Changed() && p.Entry.Owner.File.Role != manifest.Subject:
			home := p.Home()
			if given {
				home = p.Entry.Owner.File
			}
			w.fail(res, p.Finding(rule.Finding{
				Message: fmt.Sprintf("migrating %s needs an edit in %s, which is not among the given paths", res.Source.File.Name, home.Name),
				Advice:  "add that file or its folder to the paths: as it is, the overlay would build differently",
			}, nil))
		case !w.explained[p.Object]:
			w.explained[p.Object] = true
			w.findings = append(w.findings, p.Finding(rule.Finding{
				Rule: RuleID, Object: res.Source, Fix: []manifest.Edit{{Object: res.Source}},
				Message: "this patch is rewritten to do to the migrated object what it did before",
			}, nil))
		}
	}
}

func (w *rewriter) passOn(res *trace.Resource, s trace.Step, given bool) {
	before, after := w.migrate(s.Before, s.Peers), w.migrate(s.After, s.Peers)
	for _, f := range after.findings {
		path := pathAt(after.object.Input, f.Line)
		line, writes := s.Patch.LineIn(trace.Before, s.Before, path)
		known := slices.ContainsFunc(before.findings, func(old rule.Finding) bool { return old.Message == f.Message && old.Advice == f.Advice })
		// A patch that only passes through a map does not bring what is said of the map.
		if known && (!writes || after.object.Input.Get(path...).IsMap()) || !given && !isError(f) {
			continue
		}
		switch isFix := len(f.Fix) > 0 && !isError(f); {
		case isFix && w.rewritten[s.Patch.Object]:
			w.explained[s.Patch.Object] = true
			f.Fix = []manifest.Edit{{Object: res.Source}}
		case isFix && (writes || !res.Source.Changed()):
			continue // it is held back, or not due
		default:
			f.Fix = nil
		}
		f.Object, f.File, f.Line = res.Source, s.Patch.Home(), s.Patch.Entry.HomeLine(line)
		w.findings = append(w.findings, f)
		if isError(f) {
			w.Fail(res.Source)
		}
	}
}

// save writes the planned operations, and puts inline patches back in their places.
func (w *rewriter) save() {
	plans := maps.Clone(w.plans)
	for _, p := range slices.Clone(w.order) {
		if pl, ok := plans[p.Object]; ok {
			w.edit(p, pl.edits(p.Object)...)
			delete(plans, p.Object)
		}
	}
	for _, p := range w.order {
		for ; p != nil && p.Entry.Inline != nil; p = p.Entry.Within {
			if e := p.Entry; e.File.Changed() && !e.Owner.IsRendered() {
				w.edit(p, manifest.Set(e.Owner, e.Inline, string(e.File.Bytes())))
			}
		}
	}
}

package overlay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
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
	order     []*patch
}

// Rewrite migrates the patches, after the rules have migrated the sources. The
// fixes of its findings are already made.
func (r *Repo) Rewrite() []rule.Finding {
	var patched []*resource
	edited := r.rules.edited()
	for _, k := range slices.Concat(r.roots(), r.altered()) {
		if !k.holds(edited) {
			continue
		}
		for _, res := range (tracer{Repo: r, side: oldSide, kinds: edited}).trace(k, nil) {
			if len(res.steps) > 0 && edited.Covers(res.source) && !res.source.Encrypted() {
				patched = append(patched, res)
			}
		}
	}
	w := &rewriter{
		Repo: r, findings: slices.Clone(r.refusals), plans: map[*manifest.Object]plan{},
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
	w.save()
	return w.findings
}

// isFrozen reports whether a resource stays as it is for want of a clean source.
func (r *Repo) isFrozen(res *resource) bool { return r.failed[res.source] || r.rules.Held(res.source) }

// isDue reports whether the patch of a step was given and needs migrating.
func (w *rewriter) isDue(s step) bool {
	if s.after == nil || s.patch.home().Role != manifest.Subject {
		return false
	}
	want := w.migrate(s.after, s.peers)
	got, err := w.apply(s.patch.object.Input, w.migrate(s.before, s.peers).result())
	return !want.failed() && (err != nil || !w.same(got, want.result()))
}

func (w *rewriter) rewrite(res *resource) {
	if w.isFrozen(res) {
		return
	}
	if !res.source.Changed() {
		due := slices.IndexFunc(res.steps, w.isDue)
		if due < 0 {
			return
		}
		if first := res.steps[0]; res.source.File.Role != manifest.Subject && w.migrate(first.before, first.peers).object.Changed() {
			w.fail(res, res.steps[due].patch.finding(rule.Finding{
				Message: fmt.Sprintf("this patch can be migrated only together with its base, %s, which is not among the given paths", res.source.File.Name),
				Advice:  "add that file or its folder to the paths",
			}, nil))
			return
		}
	}
	state := res.source.Root
	for _, s := range res.steps {
		w.followVersion(s, state)
		if s.after == nil {
			return
		}
		before, after := w.migrate(s.before, s.peers), w.migrate(s.after, s.peers)
		if after.failed() {
			return // report says why
		}
		if len(before.object.Edits) == 0 && len(after.object.Edits) == 0 && !w.same(state, s.before) {
			return // the fix rests on an object from further out, so only the proof can judge
		}
		if s.patch.isJSON() {
			state = w.rewriteOperations(s, state)
		} else {
			state = w.rewriteMerge(s.patch, state, before, after)
		}
		if state == nil {
			return // the proof says what differs
		}
	}
}

func (w *rewriter) fail(res *resource, f rule.Finding) {
	f.Rule, f.Severity, f.Object = ruleID, rule.Error, res.source
	w.findings = append(w.findings, f)
	w.Fail(res.source)
}

// followVersion keeps a patch aimed at an object whose apiVersion has changed.
func (w *rewriter) followVersion(s step, state *manifest.Node) {
	was, is, p := idOf(s.before), idOf(state), s.patch
	if was.Version == is.Version {
		return
	}
	if apiVersion := (manifest.Path{"apiVersion"}); p.object.Get(apiVersion).Equal(s.before.Get("apiVersion")) {
		w.edit(p, manifest.Set(p.object, apiVersion, state.Get("apiVersion")))
	}
	if p.entry.applied == nil && field(p.target(newSide), "version").Text() == was.Version {
		w.edit(p, manifest.Set(p.entry.owner, p.entry.at.Key(spelt(p.entry.owner.Get(p.entry.at), "target", "version")...), is.Version))
	}
}

// edit makes edits for p at once, and reports whether it could.
func (w *rewriter) edit(p *patch, edits ...manifest.Edit) bool {
	w.mark(p)
	refused := manifest.Apply(edits)
	for _, e := range refused {
		f := rule.Finding{Rule: ruleID, Severity: rule.Error, Message: e.Message, Advice: e.Advice, File: p.home()}
		if f.Line = e.Object.Line(e.At); e.Object == p.object {
			f.Line = p.homeLine(f.Line)
		} else {
			f.File, f.Line = p.entry.outermost().owner.File, p.entry.ownerLine(f.Line)
		}
		w.findings = append(w.findings, f)
	}
	return refused == nil
}

func (w *rewriter) mark(p *patch) {
	if w.rewritten[p.object] = true; !slices.Contains(w.order, p) {
		w.order = append(w.order, p)
	}
}

// report passes on what the rules say of the values that each patch brings.
func (w *rewriter) report(res *resource) {
	for _, s := range res.steps {
		p := s.patch
		p.handle()
		given := p.home().Role == manifest.Subject
		if s.after != nil && (given || res.source.Changed()) {
			w.passOn(res, s, given)
		}
		switch {
		case !w.rewritten[p.object]:
		case !given || p.entry.owner.Changed() && p.entry.owner.File.Role != manifest.Subject:
			home := p.home()
			if given {
				home = p.entry.owner.File
			}
			w.fail(res, p.finding(rule.Finding{
				Message: fmt.Sprintf("migrating %s needs an edit in %s, which is not among the given paths", res.source.File.Name, home.Name),
				Advice:  "add that file or its folder to the paths: as it is, the overlay would build differently",
			}, nil))
		case !w.explained[p.object]:
			w.explained[p.object] = true
			w.findings = append(w.findings, p.finding(rule.Finding{
				Rule: ruleID, Object: res.source, Fix: []manifest.Edit{{Object: res.source}},
				Message: "this patch is rewritten to do to the migrated object what it did before",
			}, nil))
		}
	}
}

func (w *rewriter) passOn(res *resource, s step, given bool) {
	before, after := w.migrate(s.before, s.peers), w.migrate(s.after, s.peers)
	for _, f := range after.findings {
		path := pathAt(after.object.Input, f.Line)
		line, writes := s.patch.lineIn(oldSide, s.before, path)
		known := slices.ContainsFunc(before.findings, func(old rule.Finding) bool { return old.Message == f.Message && old.Advice == f.Advice })
		// A patch that only passes through a map does not bring what is said of the map.
		if known && (!writes || after.object.Input.Get(path...).IsMap()) || !given && !isError(f) {
			continue
		}
		switch isFix := len(f.Fix) > 0 && !isError(f); {
		case isFix && w.rewritten[s.patch.object]:
			w.explained[s.patch.object] = true
			f.Fix = []manifest.Edit{{Object: res.source}}
		case isFix && (writes || !res.source.Changed()):
			continue // it is held back, or not due
		default:
			f.Fix = nil
		}
		f.Object, f.File, f.Line = res.source, s.patch.home(), s.patch.homeLine(line)
		w.findings = append(w.findings, f)
		if isError(f) {
			w.Fail(res.source)
		}
	}
}

// save writes the planned operations, and puts inline patches back in their places.
func (w *rewriter) save() {
	plans := maps.Clone(w.plans)
	for _, p := range slices.Clone(w.order) {
		if pl, ok := plans[p.object]; ok {
			w.edit(p, pl.edits(p.object)...)
			delete(plans, p.object)
		}
	}
	for _, p := range w.order {
		for ; p != nil && p.entry.inline != nil; p = p.entry.within {
			if e := p.entry; e.file.Changed() {
				w.edit(p, manifest.Set(e.owner, e.inline, string(e.file.Bytes())))
			}
		}
	}
}

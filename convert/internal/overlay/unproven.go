package overlay

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// A doubt is a patch that no proof covers.
type doubt struct {
	patch *trace.Patch
	why   string
	// reaches reports whether the patch may be applied to a changed object.
	reaches func(change) bool
	// top is that of the repository in which a deployer's folder was found.
	top string
}

// doubtsIn puts in doubt the patches of entries, which k applies.
func doubtsIn(k *trace.Kustomization, entries []*trace.Entry, why string) (doubts []doubt) {
	for _, e := range entries {
		for _, p := range e.Patches {
			doubts = append(doubts, doubt{patch: p, why: why, reaches: isInBuild(k)})
		}
	}
	return doubts
}

func isInBuild(k *trace.Kustomization) func(change) bool {
	return func(c change) bool { return slices.Contains(c.build.Parts(), k) }
}

// skippedDoubts returns the patches that no build of berth's applies.
func (r *Repo) skippedDoubts() (doubts []doubt) {
	for _, k := range r.Given {
		for _, s := range k.Skipped {
			doubts = append(doubts, doubtsIn(k, []*trace.Entry{s.Entry}, s.Why)...)
		}
	}
	return doubts
}

// checkUnproven reports each patch outside the proofs that may touch a changed field.
func (r *Repo) checkUnproven(p *rule.Pass) {
	changed := sync.OnceValue(func() []change { return r.changedResources(p) })
	doubts := slices.Concat(r.skippedDoubts(), r.doubts)
	for _, k := range r.Given {
		if k.IsComponent() && !k.Included {
			doubts = append(doubts, r.unmatched(k, "no kustomization here uses its component", func(c change) bool { return c.build != nil })...)
		}
	}
	for _, k := range slices.Concat(r.All, r.altered) {
		urls := r.omissionsUnder(k)
		reaches := func(c change) bool {
			return slices.ContainsFunc(urls, func(url string) bool { return r.mayBeAt(k, url, c.dir) })
		}
		if urls == nil || !k.Reaches(r.IsGiven) && !slices.ContainsFunc(changed(), reaches) {
			continue
		}
		r.Open(k)
		doubts = append(doubts, r.unmatched(k, "its target may be in a part of the build that berth does not fetch or run", reaches)...)
	}
	for doubts = append(doubts, r.deployerDoubts()...); len(doubts) > 0; doubts = doubts[1:] {
		if d := doubts[0]; !p.Ignores(d.patch.Entry.Outermost().Owner) {
			r.checkDoubt(p, d, changed())
			doubts = append(doubts, r.doubtsInside(d)...)
		}
	}
}

// unmatched puts in doubt the patches of k that have no target on the disk.
func (r *Repo) unmatched(k *trace.Kustomization, why string, reaches func(change) bool) (doubts []doubt) {
	for _, e := range k.Entries {
		for _, p := range e.Patches {
			if !r.isMatched(k, p) {
				doubts = append(doubts, doubt{patch: p, why: why, reaches: reaches})
			}
		}
	}
	return doubts
}

// isMatched reports whether a patch of k has a target there or, if k is a component, in a build that has it.
func (r *Repo) isMatched(k *trace.Kustomization, p *trace.Patch) bool {
	return r.Matched(k, trace.Before)[p.Object] || k.IsComponent() && slices.ContainsFunc(slices.Concat(r.Outermost(), r.altered), func(outer *trace.Kustomization) bool {
		return slices.Contains(outer.Parts(), k) && r.Matched(outer, trace.Before)[p.Object]
	})
}

// omissionsUnder returns the references of the left-out parts that the patches of k apply to.
func (r *Repo) omissionsUnder(k *trace.Kustomization) (refs []string) {
	if len(k.Entries) == 0 {
		return nil
	}
	outers := []*trace.Kustomization{k}
	for i := 0; i < len(outers); i++ {
		for _, inner := range outers[i].Parts() {
			for _, o := range inner.LeftOut {
				refs = append(refs, inner.Object.Get(o.At).Text())
			}
		}
		if !outers[i].IsComponent() {
			continue
		}
		for _, outer := range r.All {
			if slices.ContainsFunc(outer.Components, func(ref trace.Reference) bool { return ref.Inner == outers[i] }) && !slices.Contains(outers, outer) {
				outers = append(outers, outer)
			}
		}
	}
	return refs
}

// mayBeAt reports whether a URL in k may name a file or folder of this very repository.
func (r *Repo) mayBeAt(k *trace.Kustomization, url, name string) bool {
	if !trace.IsRemote(url) {
		return false
	}
	url, _, _ = strings.Cut(url, "?")
	tail := path.Base(name)
	for _, root := range r.Roots {
		if tree.Under(name, root) && tree.Under(k.Dir, root) {
			tail = tree.Relative(root, name)
			break
		}
	}
	return tail == "." || strings.HasSuffix(path.Clean(url), "/"+tail)
}

// A change is an object that the run changes, as one build or file had it.
type change struct {
	*trace.Resource
	build *trace.Kustomization // nil for a file that is applied as it is
	dir   string               // of its build, or its file
}

func (r *Repo) changedResources(p *rule.Pass) (changes []change) {
	for _, o := range p.Changed() {
		if o.Source == nil && len(o.File.Builds) == 0 {
			changes = append(changes, change{trace.NewResource(o, o.Input), nil, tree.Clean(o.File.Path)})
		}
	}
	for _, k := range r.changedBuilds() {
		for _, res := range r.trace(k, trace.Before) {
			if res.State != nil && res.IsChanged() {
				changes = append(changes, change{res, k, k.Dir})
			}
		}
	}
	return changes
}

func (r *Repo) checkDoubt(p *rule.Pass, d doubt, changes []change) {
	owner := d.patch.Entry.Outermost().Owner
	advice := fmt.Sprintf("migrate it by hand and annotate the %s in %s with %s: %s",
		cmp.Or(owner.Kind.Name, "kustomization"), owner.File.Name, rule.IgnoreAnnotation, RuleID)
	if !d.patch.Object.Encrypted() {
		advice = "move it into a kustomization that berth can build, or " + advice
	}
	report := func(o *manifest.Object, at manifest.Path, problem string) {
		p.Report(d.patch.Finding(rule.Finding{
			Severity: rule.Error, Object: o, At: at, Advice: advice,
			Message: fmt.Sprintf("this patch %s, and cannot be proven: %s", problem, d.why),
		}, at))
	}
	found := false
	for _, c := range changes {
		if !d.reaches(c) || !r.maySelect(d.patch, c.Resource) {
			continue
		}
		if at, touches := r.touches(d.patch, c.Resource); touches {
			report(c.Source, at, fmt.Sprintf("may touch %s, which the migration of %s changes", at, c.Source.File.Name))
			found = true
		}
	}
	if found || r.baseless[d.patch.Object] || d.patch.Home().Role != manifest.Subject {
		return
	}
	m := r.migrate(asObject(d.patch), nil)
	if i := slices.IndexFunc(m.findings, func(f rule.Finding) bool { return len(f.Fix) > 0 }); i >= 0 && r.rules.isStandalone(m.object.Kind) {
		at := pathAt(m.object.Input, m.findings[i].Line)
		if _, writes := d.patch.LineIn(trace.Before, nil, at); writes && slices.ContainsFunc(m.findings[i].Fix, func(e manifest.Edit) bool { return e.Op == manifest.OpMove }) {
			report(nil, at, fmt.Sprintf("sets %s, which must be migrated together with its base", at))
		}
	}
}

// Soften makes a warning of each error that a patch which berth cannot apply may mend.
func (r *Repo) Soften(findings []rule.Finding) {
	doubts := sync.OnceValue(func() []doubt { return append(r.deployerDoubts(), r.skippedDoubts()...) })
	for i, f := range findings {
		if !isError(f) || f.Object == nil || cmp.Or(f.Rendered, f.Object).Changed() || len(f.At) == 0 {
			continue
		}
		res := trace.NewResource(f.Object, f.Object.Root)
		places := []change{{res, nil, tree.Clean(f.Object.File.Path)}}
		for _, dir := range f.Object.File.Builds {
			places = append(places, change{res, r.At(dir), dir})
		}
		for _, d := range doubts() {
			if p := d.patch; slices.ContainsFunc(places, d.reaches) && r.maySelect(p, res) && mayWrite(p, res.State, f.At) {
				findings[i].Severity = rule.Warning
				findings[i].Message = fmt.Sprintf("unless a patch in %s mends it: %s", p.Home().Name, f.Message)
				break
			}
		}
	}
}

package overlay

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

const useFunction = "or run `berth fn` as a transformer of the overlay and leave the sources as they are"

// Proof returns the rule that builds each kustomization that reaches a changed
// file, and checks that the new build is the migration of the old one.
func Proof(r *Repo) rule.Rule {
	return rule.Rule{
		ID:      RuleID,
		Doc:     "Prove with kustomize that each overlay keeps its meaning.",
		Default: "proves",
		Run: func(p *rule.Pass) {
			builds, disproven := r.changedBuilds(), map[*trace.Kustomization]bool{}
			manifest.Parallel(2*len(builds), func(i int) { r.build(builds[i/2], trace.Side(i%2)) }) // the proofs then find them made
			filledIn := r.filledIn()
			for _, k := range builds {
				// A deployer would only repeat the errors of its folder.
				if !disproven[k.Base] {
					disproven[k] = r.prove(p, k, filledIn[k])
				}
			}
			r.checkUnreadable(p)
			r.checkUnproven(p)
		},
	}
}

// A proof is about one kustomization.
type proof struct {
	*Repo
	pass      *rule.Pass
	k         *trace.Kustomization
	resources map[trace.Key]*trace.Resource // of the old sources, and the copies among the new
	aliases   map[trace.Key]*trace.Resource // the same, by the names that they have in the sources
	ok        bool
	// skipped is set if a difference was passed over, as the build lacks what its fix rests on.
	skipped bool
	// alone holds what the rules make of the build's sources by themselves, once that is needed.
	alone map[*manifest.Object][]*manifest.Object
}

// build returns what kustomize makes of k. A file that a generator reads has its edits on
// both sides: it becomes mere text, which migrating the old build would not touch.
func (r *Repo) build(k *trace.Kustomization, side trace.Side) *render.Build {
	return r.Build(render.Request{Kustomization: k, Side: side, EditedInputs: side == trace.Before})
}

// filledIn returns the changed releases that have variables, by their builds before the fixes.
func (r *Repo) filledIn() map[*trace.Kustomization][]*deploy.Release {
	releases := map[*trace.Kustomization][]*deploy.Release{}
	for _, rel := range r.After().Deployed {
		if v := rel.Recipe.Variables; r.After().IsChanged(rel) && v != nil && (!v.IsEmpty() || !v.Outer.IsEmpty()) {
			k := rel.Before.Recipe.Kustomization
			releases[k] = append(releases[k], rel)
		}
	}
	return releases
}

func (r *Repo) prove(p *rule.Pass, k *trace.Kustomization, filledIn []*deploy.Release) (disproven bool) {
	pr := &proof{Repo: r, pass: p, k: k, resources: map[trace.Key]*trace.Resource{}, aliases: map[trace.Key]*trace.Resource{}, ok: true}
	for _, side := range []trace.Side{trace.After, trace.Before} {
		for _, res := range r.trace(k, side) {
			if r.failed[res.Source] && !r.rules.Held(res.Source) {
				return false // that error stops the run, or starts it over
			}
			pr.resources[res.Key()] = res
		}
	}

	before, after := r.build(k, trace.Before), r.build(k, trace.After)
	switch {
	case before.Err != nil:
		pr.giveUp(before.Err.Error())
		return false
	case before.Bare && pr.hasReplacementFor(r.rules.edited()):
		pr.giveUp("its replacements need a part that is left out")
		return false
	case after.Err != nil:
		pr.failWhole(fmt.Sprintf("%s would no longer build: %v", k.Name, after.Err), "change what it names by hand, "+useFunction)
	default:
		pr.checkNameUses(after.Objects)
		pr.compareBuilds(pr.withSourceNames(before.Objects), pr.withSourceNames(after.Objects))
		for _, rel := range filledIn {
			if pr.ok {
				pr.compareFilledIn(rel)
			}
		}
	}
	for _, k := range k.Parts() {
		for _, o := range k.LeftOut {
			p.Report(rule.Finding{
				Severity: rule.Warning, File: k.Object.File, Line: k.Object.Line(o.At),
				Message: "the proof leaves out " + o.What + ": berth fetches and runs nothing",
				Advice:  "check that it neither holds nor changes a migrated object",
			})
		}
	}
	if pr.skipped && k.Overlay != nil {
		// No outer build has both these patches and what the fix rests on.
		r.doubts = append(r.doubts, doubtsIn(k, ownEntries(k), k.Name+" does not deploy all that the fix rests on")...)
	}
	if comparedWhole := !pr.skipped && !k.IsPartial(); pr.ok && comparedWhole && hasPatchesOfItsOwn(k) {
		r.Proven++
	}
	return !pr.ok
}

// hasPatchesOfItsOwn is false for a deployer that only sets a namespace, names
// or variables. Its build is checked too, but counts as that of its folder.
func hasPatchesOfItsOwn(k *trace.Kustomization) bool { return k.Overlay == nil || hasPatches(k) }

// giveUp reports a build that fails even before the migration.
func (pr *proof) giveUp(cause string) {
	if !hasPatchesOfItsOwn(pr.k) {
		return
	}
	pr.pass.Report(pr.place(pr.k, rule.Finding{
		Severity: rule.Warning,
		Message:  fmt.Sprintf("%s is not proven, as it does not build even before the migration: %s", pr.k.Name, cause),
		Advice:   "compare its builds yourself, or mend it and run berth again",
	}))
	var entries []*trace.Entry
	for _, inner := range pr.k.Parts() {
		entries = append(entries, inner.Entries...)
	}
	if pr.k.Overlay != nil {
		entries = ownEntries(pr.k)
	}
	pr.doubts = append(pr.doubts, doubtsIn(pr.k, entries, "its kustomization does not build")...)
}

func (pr *proof) hasReplacementFor(kinds rule.Kinds) bool {
	return pr.k.Has(func(k *trace.Kustomization) bool {
		return slices.ContainsFunc(trace.Field(k.Object.Root, "replacements").Items(), func(item *manifest.Node) bool {
			text := item.JSON()
			if name := pr.LocalFile(k, trace.Field(item, "path").Text()); name != "" {
				text, _ = pr.Bytes(name) // if it cannot be read, it replaces nothing
			}
			return kinds.IsAny() || slices.ContainsFunc(kinds, func(kind manifest.Kind) bool { return strings.Contains(string(text), kind.Name) })
		})
	})
}

// checkUnreadable warns of what cannot be read, and may be an overlay of a changed file.
func (r *Repo) checkUnreadable(p *rule.Pass) {
	warn := func(name string) {
		p.Report(rule.Finding{
			Severity: rule.Warning, File: &manifest.File{Name: r.Name(name)}, Line: 1,
			Message: "this cannot be read, and may build on a changed file, so it is not proven", Advice: "mend it and run berth again",
		})
	}
	if !slices.ContainsFunc(r.Given, func(k *trace.Kustomization) bool { return k.Reaches(r.IsChanged) }) {
		return
	}
	for _, dir := range r.Closed() {
		warn(dir)
	}
	for _, name := range r.Unreadable {
		data, err := r.Bytes(name)
		namesChange := func(word string) bool {
			ref := r.Join(path.Dir(name), strings.Trim(word, `[],"'`))
			return r.IsChanged(ref) || ref != path.Dir(name) && r.At(ref).Reaches(r.IsChanged)
		}
		if !r.IsGiven(name) && (err != nil || slices.ContainsFunc(strings.Fields(string(data)), namesChange)) {
			warn(name)
		}
	}
}

// fail reports an error in the overlay that holds back the source of res.
func (pr *proof) fail(res *trace.Resource, f rule.Finding) {
	if res == nil {
		pr.failWhole(f.Message, f.Advice)
		return
	}
	pr.ok, pr.Disproven = false, true
	f.Severity, f.Rule, f.Fix, f.Object = rule.Error, RuleID, nil, res.Source
	pr.report(f)
}

func (pr *proof) report(f rule.Finding) {
	if rel := pr.releases[pr.k]; rel != nil && rel.Deployer.IsFlux() {
		f.Advice = strings.Replace(f.Advice, ", "+useFunction, "", 1) // Flux runs no functions
	}
	pr.pass.Report(pr.place(pr.k, f))
}

// failWhole reports an error that cannot be pinned on one object.
func (pr *proof) failWhole(message, advice string) {
	pr.ok, pr.Disproven = false, true
	for _, res := range pr.resources {
		if res.IsChanged() {
			pr.Suspects = append(pr.Suspects, res.Source)
		}
	}
	pr.report(rule.Finding{Severity: rule.Error, Message: message, Advice: advice})
}

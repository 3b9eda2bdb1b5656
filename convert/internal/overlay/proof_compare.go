package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// compareBuilds migrates the old build and reports where the new one differs from that.
func (pr *proof) compareBuilds(oldBuild, newBuild []*manifest.Node) {
	migrated, findings := pr.migrateBuild(oldBuild)
	for _, f := range findings {
		if isError(f) && f.Object != nil && !pr.isFrozenInBuild(f.Object) && !pr.excuses(pr.resourceOf(f.Object)) {
			f.Message = fmt.Sprintf("as %s builds it, %s", pr.k.Name, f.Message)
			pr.fail(pr.resourceOf(f.Object), f)
		}
	}
	if !pr.ok {
		return
	}

	built := map[trace.Key]*manifest.Node{}
	for _, n := range newBuild {
		built[trace.KeyOf(n)] = n
	}
	for _, want := range migrated {
		pr.compareObject(want, built[trace.KeyOf(want.Root)])
		delete(built, trace.KeyOf(want.Root))
	}
	for _, n := range newBuild {
		if built[trace.KeyOf(n)] == nil {
			continue
		}
		if res := pr.lookUp(n); pr.excuses(res) {
			pr.checkCopy(res)
			continue
		}
		advice := "make the change by hand, " + useFunction
		if c := pr.rules.copiesOf(trace.KindOf(n)); c != nil {
			advice = fmt.Sprintf("%s, or move the %s into the overlays that need the copies, %s", c.Advice, c.Noun, useFunction)
		}
		pr.fail(pr.lookUp(n), rule.Finding{
			Message: fmt.Sprintf("%s would gain %s %s, which migrating its old build does not give", pr.k.Name, trace.KeyOf(n).Kind, trace.KeyOf(n).Name),
			Advice:  advice,
		})
	}
}

func (pr *proof) migrateBuild(build []*manifest.Node) (migrated []*manifest.Object, findings []rule.Finding) {
	files := make([]*manifest.File, len(build))
	manifest.Parallel(len(build), func(i int) { files[i] = editable(build[i]) })
	findings = pr.rules.Migrate(files, pr.isFrozenInBuild)
	for _, f := range files {
		migrated = append(migrated, f.Objects()...)
	}
	return migrated, findings
}

func (pr *proof) isFrozenInBuild(o *manifest.Object) bool {
	return pr.isLeftAlone(pr.resourceOf(o)) || pr.holdsValues(o)
}

// holdsValues reports whether a move checks a built object by what a chart makes of it, or by the files of its generator.
func (pr *proof) holdsValues(o *manifest.Object) bool {
	res := pr.resourceOf(o)
	return pr.rules.Moves != nil && (res == nil && isConfig(o.Kind) || res != nil && res.Source.Charted != nil)
}

func (pr *proof) differences(got *manifest.Node, want *manifest.Object) []compare.Difference {
	c := pr.rules.fields(want.Root, (&migration{object: want}).wrote, true)
	return slices.DeleteFunc(c.Differences(got, want.Root), func(d compare.Difference) bool { return isDeployerPatch(want.Kind, d.Path) })
}

// compareFilledIn catches a fix that holds for a ${VARIABLE} but not for its
// value. Both builds are migrated, as the value may allow fixes that the
// sources do not.
func (pr *proof) compareFilledIn(rel *deploy.Release) {
	bySource := map[*manifest.Object]*trace.Resource{}
	for _, res := range pr.resources {
		bySource[res.Source] = res
	}
	values := func(rel *deploy.Release) (build []*manifest.Node) {
		pr.Render(&rel.Release)
		for _, o := range rel.Objects {
			build, pr.aliases[trace.KeyOf(o.Root)] = append(build, manifest.NewNode(o.Root)), bySource[rel.Source(o)]
		}
		return build
	}
	old, filled := values(rel.Before), values(rel)
	built := map[trace.Key]*manifest.Node{}
	after, _ := pr.migrateBuild(filled)
	for _, o := range after {
		built[trace.KeyOf(o.Root)] = o.Root
	}
	before, _ := pr.migrateBuild(old)
	for _, want := range before {
		got, res := built[trace.KeyOf(want.Root)], pr.resourceOf(want)
		if got == nil || res == nil || !res.IsChanged() {
			continue
		}
		for _, d := range pr.differences(got, want) {
			if !pr.excuses(res) {
				pr.fail(res, rule.Finding{
					At: d.Path, Message: "with its variables filled in, " + pr.describe(want, d),
					Advice: `a variable must stand for one value, and one that looks like a number or a boolean needs quotes of its own, as in '"true"'; ` +
						"or write the value out in a patch",
				})
			}
		}
	}
}

func (pr *proof) describe(want *manifest.Object, d compare.Difference) string {
	return fmt.Sprintf("%s would build %s with %s as %s, but migrating its old build gives %s",
		pr.k.Name, want, d.Path, compare.Show(d.Got, d.Path), compare.Show(d.Want, d.Path))
}

func (pr *proof) lookUp(n *manifest.Node) *trace.Resource {
	return cmp.Or(pr.aliases[trace.KeyOf(n)], pr.resources[trace.KeyOf(n)])
}

func (pr *proof) resourceOf(o *manifest.Object) *trace.Resource {
	o = o.Outermost()
	if res := pr.lookUp(o.Root); res != nil || o.Source == nil {
		return res
	}
	return pr.resourceOf(o.Source)
}

// isLeftAlone reports whether the run has no business with a resource: it is
// held back, or a part of it was not given and no other part has changed.
func (pr *proof) isLeftAlone(res *trace.Resource) bool {
	if res == nil {
		return false
	}
	if pr.rules.Held(res.Source) || res.Source.Encrypted() || pr.isLeftToMove(res) {
		return true
	}
	outside := res.Source.File.Role != manifest.Subject ||
		slices.ContainsFunc(res.Steps, func(s trace.Step) bool { return s.Patch.Home().Role != manifest.Subject })
	return outside && !res.IsChanged() && len(withCopies(res.Source)) == 1
}

func (pr *proof) compareObject(want *manifest.Object, got *manifest.Node) {
	res := pr.resourceOf(want)
	differences := pr.differences(got, want)
	if len(differences) == 0 || got != nil && pr.holdsValues(want) || pr.excuses(res) {
		return
	}
	if got == nil {
		advice := "add it to the overlay by hand (`kustomize build | berth migrate -` prints it), " + useFunction
		if copies := pr.rules.copiesOf(want.Kind); copies != nil {
			advice = copies.Advice + ", or " + advice
		}
		pr.fail(res, rule.Finding{Message: fmt.Sprintf("%s would lack %s, which migrating its old build gives", pr.k.Name, want), Advice: advice})
		return
	}
	for _, d := range differences {
		advice := cure(want, res, d, got)
		if want.Source == nil && pr.writesAfterPatches() && (want.Written(d.Path) || follow(d.Path, want.Edits).String() != d.Path.String()) {
			advice = "berth migrates patches, but not replacements, vars or transformers: if one writes this setting, " +
				"turn it into a patch or migrate it by hand, " + useFunction
		}
		pr.fail(res, rule.Finding{At: d.Path, Message: pr.describe(want, d), Advice: advice})
	}
}

func (pr *proof) writesAfterPatches() bool {
	return pr.k.Has(func(k *trace.Kustomization) bool {
		return !trace.Field(k.Object.Root, "replacements").IsEmpty() || !trace.Field(k.Object.Root, "vars").IsEmpty() || len(k.Plugins) > 0
	})
}

// cure offers a patch that removes a difference.
func cure(want *manifest.Object, res *trace.Resource, d compare.Difference, got *manifest.Node) string {
	if compare.Show(d.Want, d.Path) != manifest.Inline(d.Want) && d.Want != nil {
		return "set that field with a patch in the overlay, " + useFunction
	}
	op := operation{Op: "remove", Path: trace.ToPointer(d.Path)}
	if d.Want != nil {
		op = putOperation(got, d.Path, d.Want, "add")
	}
	name := want.Name
	if res != nil && want.Source == nil {
		name = res.Source.Name
	}
	entry := manifest.Map{
		{Key: "target", Value: manifest.Map{{Key: "kind", Value: want.Kind.Name}, {Key: "name", Value: name}}},
		{Key: "patch", Value: string(manifest.NewNode([]operation{op}).JSON())},
	}
	return "add this to the overlay's patches, " + useFunction + ":\n" + strings.TrimSuffix(manifest.YAML([]manifest.Map{entry}), "\n")
}

// editable returns a file with a built object for the rules to edit. No rule edits a CRD, which is too large to print for nothing.
func editable(n *manifest.Node) *manifest.File {
	if trace.KindOf(n) == rule.CRD {
		f := &manifest.File{Name: "build.yaml", Path: "build.yaml"}
		f.AddRendered(n, nil, 1)
		return f
	}
	f := trace.AsFile(n)
	manifest.Read(f)
	return f
}

// isDeployerPatch reports whether a path of an object lies in a patch that it
// applies. Rewriting that is no change of meaning: its own build is proven.
func isDeployerPatch(kind manifest.Kind, at manifest.Path) bool {
	return deploy.IsDeployer(kind) && slices.Contains(at, "patches")
}

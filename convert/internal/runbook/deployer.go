package runbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/runbook/live"
)

// A brake is a field, and the JSON value with which it holds a controller back.
type brake struct{ field, value string }

// suspensions keep each kind of deployer from applying anything.
var suspensions = map[string]brake{
	"Kustomization":  {".spec.suspend", "true"},
	"HelmRelease":    {".spec.suspend", "true"},
	"Application":    {".spec.syncPolicy.automated", "null"},
	"ApplicationSet": {".spec.template.spec.syncPolicy.automated", "null"},
}

// tools has what starts the names of each one's targets, and where its deployers usually are.
var tools = map[string]struct{ prefix, namespace string }{
	deploy.Flux: {"flux:", "flux-system"},
	deploy.K3s:  {"k3s:", "kube-system"},
	deploy.Argo: {"argocd:", "argocd"},
}

// A deployer is that of a release, as one target's steps reach it. It is the same for all its releases.
type deployer struct {
	kind                  manifest.Kind
	tool, namespace, name string
	changed               bool
	// onHub means that it is in the cluster HUB, which may not be CONTEXT.
	onHub bool
}

// lineageOf returns the deployers that lead to a release, the outermost first, and the last of them that reads the repository.
func lineageOf(rel *deploy.Release) (all []deployer, fetcher deployer) {
	for remote := false; rel != nil && rel.Deployer != nil; rel = rel.Parent {
		d, o := rel.Deployer, rel.Deployer.Object
		remote = remote || d.Remote
		all = slices.Insert(all, 0, deployer{o.Kind, d.Tool, cmp.Or(o.Namespace, tools[d.Tool].namespace), o.Name, d.IsChanged(), remote})
		if fetcher.name == "" && reportsCommit(rel) {
			fetcher = all[0]
		}
	}
	return all, fetcher
}

// reportsCommit reports whether the status of a release's deployer names a commit of this repository.
func reportsCommit(rel *deploy.Release) bool {
	c := rel.Recipe.Chart
	return !rel.Deployer.OnlyInstalls() &&
		(c == nil || c.Path != "" || slices.ContainsFunc(c.Values, func(l render.Layer) bool { return l.Files != nil }))
}

// isGit reports whether a merge brings the item to its cluster.
func (i item) isGit() bool { return i.fetcher.name != "" }

func (i item) deployer() deployer { return i.lineage[len(i.lineage)-1] }

func (d deployer) String() string {
	return words(d.tool, d.kind.Name, Code(d.namespace+"/"+d.name))
}

// call returns a command that gives the deployer to a shell function, which may come with its first arguments.
func (d deployer) call(function string, args ...string) string {
	if d.onHub {
		function = "on_hub " + function
	}
	return words(function, d.ref(), words(args...))
}

// ref returns the deployer's namespace and name as shell words.
func (d deployer) ref() string {
	return shellWords([]string{d.namespace, fmt.Sprintf("%s.%s/%s", strings.ToLower(d.kind.Name), d.kind.Group, d.name)})
}

// checkDeployed returns a command that asks the cluster whether the item's deployer applies it.
func (i item) checkDeployed() string {
	if i.isInstalled() {
		return words("released", i.saved("old"), shellWord(i.Release.Recipe.Chart.Release))
	}
	d, hub := i.deployer(), ""
	if d.onHub {
		hub = `"${HUB:-}"`
	}
	return words("deploys", i.saved("old"), shellWord(i.Object.Kind.Group+"_"+i.Object.Kind.Name), d.ref(), hub)
}

// fluxSkips returns the annotation or label for which the item's Flux Kustomization never applies it, or "".
func (i item) fluxSkips() string {
	if !i.isGit() || !i.Release.Deployer.IsFlux() {
		return ""
	}
	o, _ := live.Decode(i.Object.Root.JSON()) // berth wrote it
	return live.FluxSkips(o)
}

// withBrake is call for the functions that take the deployer's suspension.
func (d deployer) withBrake(function string) string {
	b := suspensions[d.kind.Name]
	return d.call(function, b.field, b.value)
}

// saved returns the file that has the deployer's patches from before the change.
func (d deployer) saved() string {
	return savedAs("old", d.kind, d.namespace, d.name)
}

func distinct(all []deployer) (kept []deployer) {
	seen := map[deployer]bool{}
	for _, d := range all {
		if !seen[d] {
			seen[d], kept = true, append(kept, d)
		}
	}
	return kept
}

func describeDeployers(all []deployer) string {
	const few = 3
	var names []string
	for _, d := range all[:min(len(all), few)] {
		names = append(names, d.String())
	}
	if len(all) > few {
		names = append(names, fmt.Sprintf("%d more", len(all)-few))
	}
	return sentenceList(names, "and")
}

func (t *target) isGit() bool { return t.deployers != nil }

// findDeployers lists the target's deployers, and takes what only configures
// a release out of its items: the effect of that is among the other items.
func (t *target) findDeployers() {
	for _, i := range t.all(item.isGit) {
		if t.deployers = append(t.deployers, i.fetcher); i.deployer() != i.fetcher {
			t.followers = append(t.followers, i.deployer())
		}
	}
	t.deployers, t.followers = distinct(t.deployers), distinct(t.followers)
	t.items = slices.DeleteFunc(t.items, func(i item) bool { return (i.isGit() || i.isOfChart()) && i.onlyConfigures() })
	for n, i := range t.items {
		if i.onlyConfigures() {
			advice := "its patches change with the files, and nothing in the repository deploys it. Apply it yourself as you merge."
			if i.Object.Charted != nil {
				advice = "it has values for a chart, and nothing in the repository deploys it. Apply it yourself as you deploy the other files."
			}
			t.items[n].unknown, t.items[n].rows = nil, []*row{{method: byHand, advice: advice}}
		}
	}
}

// onlyConfigures reports whether all that changes in the item is a deployer's patches, or values that were rendered.
func (i item) onlyConfigures() bool {
	isOther := func(f compare.FieldChange) bool {
		return !i.Object.IsCharted(f.Path) && (!deploy.IsDeployer(i.Object.Kind) || !slices.Contains(f.Path, "patches"))
	}
	return i.Object.IsCharted(nil) || i.Fields != nil && !slices.ContainsFunc(i.Fields, isOther)
}

func (t *target) hasDeployer(test func(deployer) bool) bool {
	return slices.ContainsFunc(slices.Concat(t.deployers, t.followers), test)
}

// suspended returns the deployers of what must be made again, each after its parent, which would resume it.
func (t *target) suspended() (all []deployer) {
	for _, i := range t.all(item.isRemade) {
		all = append(all, i.lineage...)
	}
	return slices.DeleteFunc(distinct(all), func(d deployer) bool { return suspensions[d.kind.Name] == brake{} })
}

// mergeChore says what the merge does that no step has planned for.
func (i item) mergeChore() string {
	if mark := i.fluxSkips(); mark != "" {
		return "No step applies " + i.String() + ", and for its " + Code(mark) + " neither does Flux. For steps that use kubectl, make a plan for its file alone, outside the repository."
	}
	what, why := i.String(), i.advice()
	switch {
	case i.Object.Root == nil:
		what, why = Code(i.Build), "berth could not build it."
	case i.isWrapped():
		why = "it is wrapped in a template, a policy or the like."
	case len(i.unknown) > 0:
		why = i.unknownEffect() + " Find out before you merge."
	case i.isUnfilled:
		why = "its name holds a `${VARIABLE}`."
	}
	return "**The merge deploys** " + what + " with no step of its own: " + why
}

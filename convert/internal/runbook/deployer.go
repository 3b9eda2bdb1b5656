package runbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/runbook/live"
)

// A brake is a field, and the JSON value with which it holds a controller back.
type brake struct{ field, value string }

// suspensions keep each kind of deployer from applying anything.
var suspensions = map[string]brake{
	"Kustomization":  {".spec.suspend", "true"},
	"Application":    {".spec.syncPolicy.automated", "null"},
	"ApplicationSet": {".spec.template.spec.syncPolicy.automated", "null"},
}

// tools has what starts the names of each one's targets, and where its deployers usually are.
var tools = map[string]struct{ prefix, namespace string }{
	deploy.Flux: {"flux:", "flux-system"},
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

func lineageOf(rel *deploy.Release) (all []deployer) {
	for remote := false; rel != nil && rel.Deployer != nil && (all == nil || !rel.Deployer.OnlyInstalls()); rel = rel.Parent {
		d, o := rel.Deployer, rel.Deployer.Object
		remote = remote || d.Remote
		all = slices.Insert(all, 0, deployer{o.Kind, d.Tool, cmp.Or(o.Namespace, tools[d.Tool].namespace), o.Name, d.IsChanged(), remote})
	}
	return all
}

// isGit reports whether a merge brings the item to its cluster.
func (i item) isGit() bool { return i.lineage != nil }

func (i item) deployer() deployer { return i.lineage[len(i.lineage)-1] }

func (d deployer) String() string {
	return words(d.tool, d.kind.Name, code(d.namespace+"/"+d.name))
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
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func (t *target) isGit() bool { return t.deployers != nil }

// findDeployers lists the target's deployers, and takes those whose patches
// changed out of its items: what the patches do is among the other items.
func (t *target) findDeployers() {
	for _, i := range t.items {
		if i.isGit() {
			t.deployers = append(t.deployers, i.deployer())
		}
	}
	t.deployers = distinct(t.deployers)
	t.items = slices.DeleteFunc(t.items, func(i item) bool { return i.isGit() && i.onlyRepatched() })
	for n, i := range t.items {
		if i.onlyRepatched() {
			t.items[n].unknown = nil
			t.items[n].rows = []*row{{method: byHand, advice: "its patches change with the files, and nothing in the repository deploys it. Apply it yourself as you merge."}}
		}
	}
}

func (i item) onlyRepatched() bool {
	isOther := func(f compare.FieldChange) bool { return !slices.Contains(f.Path, "patches") }
	return deploy.IsDeployer(i.Object.Kind) && !slices.ContainsFunc(i.Fields, isOther)
}

// suspended returns the deployers of what must be made again, each after its parent, which would resume it.
func (t *target) suspended() (all []deployer) {
	for _, i := range t.all(item.isRemade) {
		all = append(all, i.lineage...)
	}
	return distinct(all)
}

// mergeChore says what the merge does that no step has planned for.
func (i item) mergeChore() string {
	if mark := i.fluxSkips(); mark != "" {
		return "No step applies " + i.String() + ", and for its " + code(mark) + " neither does Flux. For steps that use kubectl, make a plan for its file alone, outside the repository."
	}
	what, why := i.String(), i.advice()
	switch {
	case i.Object.Root == nil:
		what, why = code(i.Build), "berth could not build it."
	case i.isWrapped():
		why = "it is wrapped in a template, a policy or the like."
	case len(i.unknown) > 0:
		why = i.unknownEffect() + " Find out before you merge."
	case i.isUnfilled:
		why = "its name holds a `${VARIABLE}`."
	}
	return "**The merge deploys** " + what + " with no step of its own: " + why
}

package runbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/runbook/live"
	"github.com/berth/berth/convert"
)

// An agent is the controller behind one kind of deployer.
type agent struct {
	name, prefix string // prefix starts the names of its targets
	group        string
	// namespace is where the deployer usually is, should its file name none.
	namespace string
	// suspension keeps it from applying anything.
	suspension brake
}

// A brake is a field, and the JSON value with which it holds a controller back.
type brake struct{ field, value string }

const fluxKind = "Kustomization"

var agents = map[string]agent{
	fluxKind:         {"Flux", "flux:", "kustomize.toolkit.fluxcd.io", "flux-system", brake{".spec.suspend", "true"}},
	"Application":    {"Argo CD", "argocd:", "argoproj.io", "argocd", brake{".spec.syncPolicy.automated", "null"}},
	"ApplicationSet": {"Argo CD", "argocd:", "argoproj.io", "argocd", brake{".spec.template.spec.syncPolicy.automated", "null"}},
}

// A deployer is a Flux or Argo CD object, as one target's steps reach it.
type deployer struct {
	kind, namespace, name string
	changed               bool
	// onHub means that it is in the cluster HUB, which may not be CONTEXT.
	onHub bool
}

// lineage returns the deployers that lead to the item, the outermost first.
func (i item) lineage() (all []deployer) {
	remote := false
	for d := i.Deployer; d != nil; d = d.Parent {
		remote = remote || d.Remote
		o := d.Object
		all = slices.Insert(all, 0, deployer{o.Kind, cmp.Or(o.Namespace, agents[o.Kind].namespace), o.Name, d.Changed, remote})
	}
	return all
}

func (i item) deployer() deployer { return i.lineage()[len(i.lineage())-1] }

func (d deployer) String() string {
	return words(agents[d.kind].name, d.kind, code(d.namespace+"/"+d.name))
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
	return shellWords([]string{d.namespace, fmt.Sprintf("%s.%s/%s", strings.ToLower(d.kind), agents[d.kind].group, d.name)})
}

// checkDeployed returns a command that asks the cluster whether the item's deployer applies it.
func (i item) checkDeployed() string {
	d, hub := i.deployer(), ""
	if d.onHub {
		hub = `"${HUB:-}"`
	}
	return words("deploys", i.saved("old"), shellWord(i.group()+"_"+i.Object.Kind), d.ref(), hub)
}

// fluxSkips returns the annotation or label for which the item's Flux Kustomization never applies it, or "".
func (i item) fluxSkips() string {
	if i.Deployer == nil || i.Deployer.Object.Kind != fluxKind {
		return ""
	}
	o, _ := live.Decode(i.JSON) // berth wrote it
	return live.FluxSkips(o)
}

// withBrake is call for the functions that take the deployer's suspension.
func (d deployer) withBrake(function string) string {
	b := agents[d.kind].suspension
	return d.call(function, b.field, b.value)
}

// saved returns the file that has the deployer's patches from before the change.
func (d deployer) saved() string {
	return item{Change: convert.Change{Object: convert.ObjectRef{Kind: d.kind, Namespace: d.namespace, Name: d.name}}}.saved("old")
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

// gitTarget names the target of a change that goes through git, and is "" for any other.
func gitTarget(c convert.Change) string {
	if c.Deployer == nil {
		return ""
	}
	return agents[c.Deployer.Object.Kind].prefix + c.Deployer.Cluster
}

func (t *target) isGit() bool { return t.deployers != nil }

// findDeployers lists the target's deployers, and takes those whose patches
// changed out of its items: what the patches do is among the other items.
func (t *target) findDeployers() {
	for _, i := range t.items {
		if i.Deployer != nil {
			t.deployers = append(t.deployers, i.deployer())
		}
	}
	t.deployers = distinct(t.deployers)
	t.items = slices.DeleteFunc(t.items, func(i item) bool { return i.Deployer != nil && i.onlyRepatched() })
	for n, i := range t.items {
		if i.onlyRepatched() {
			t.items[n].unknown = nil
			t.items[n].rows = []*row{{method: byHand, advice: "its patches change with the files, and nothing in the repository deploys it. Apply it yourself as you merge."}}
		}
	}
}

func (i item) onlyRepatched() bool {
	isOther := func(f convert.FieldChange) bool { return !slices.Contains(f.Path, "patches") }
	a, isDeployer := agents[i.Object.Kind]
	return isDeployer && a.group == i.group() && !slices.ContainsFunc(i.Fields, isOther)
}

// suspended returns the deployers of what must be made again, each after its parent, which would resume it.
func (t *target) suspended() (all []deployer) {
	for _, i := range t.all(item.isRemade) {
		all = append(all, i.lineage()...)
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
	case i.JSON == nil:
		what, why = code(i.Build), "berth could not build it."
	case i.Wrapped:
		why = "it is wrapped in a template, a policy or the like."
	case len(i.unknown) > 0:
		why = i.unknownEffect() + " Find out before you merge."
	case i.Unfilled:
		why = "its name holds a `${VARIABLE}`."
	}
	return "**The merge deploys** " + what + " with no step of its own: " + why
}

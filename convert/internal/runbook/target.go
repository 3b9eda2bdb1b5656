package runbook

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/rule"
)

// A target is what one cluster gets in one pass through the page.
type target struct {
	name, build string
	crds, items []item
	// deployers give it its objects from git, and each comes after those that it depends on.
	deployers []deployer
	// followers deploy a chart once one of those has given them its values.
	followers []deployer
	// staggers means that rollouts are held back, as the merge would start several at once.
	staggers bool
}

// splitTargets keeps apart what may be meant for different clusters: each
// kustomization, each cluster's folder, and plain files that define the same object.
func splitTargets(changes []compare.Change) (targets []*target) {
	nameOf, isShared := plainTargetNames(changes), sharedBuilds(changes)
	byName := map[string]*target{}
	crds, classes := supplies{}, supplies{}
	for _, c := range changes {
		i, name := newItem(c), cmp.Or(c.Build, nameOf(c))
		if i.isGit() {
			name = tools[i.fetcher.tool].prefix + c.Release.ClusterName()
		} else if isShared[c.Build] && c.Release.ClusterName() != "" {
			name = c.Release.ClusterName() + ":" + name
		}
		if c.Object.Kind.Name == crdKind {
			crds.add(name, i.Spec.Names.Kind, i)
			continue
		}
		if i.method == addClass {
			classes.add(name, c.Object.Name, i)
		}
		if byName[name] == nil {
			byName[name] = &target{name: name, build: c.Build}
			targets = append(targets, byName[name])
		}
		byName[name].items = append(byName[name].items, i)
	}
	for _, t := range targets {
		if t.findDeployers(); !t.isGit() && !t.has(item.isOfChart) {
			t.takeCRDs(crds)
			t.borrowClasses(classes)
		}
		t.leaveUntold()
		t.leaveWrapped(changes)
		slices.SortStableFunc(t.items, byRestartOrder)
		t.orderMove()
	}
	return targets
}

// sharedBuilds returns those that several clusters get.
func sharedBuilds(changes []compare.Change) map[string]bool {
	first, shared := map[string]*deploy.Cluster{}, map[string]bool{}
	for _, c := range changes {
		if c.Release != nil && c.Release.Deployer == nil {
			first[c.Build] = cmp.Or(first[c.Build], c.Release.Cluster)
			shared[c.Build] = shared[c.Build] || first[c.Build] != c.Release.Cluster
		}
	}
	return shared
}

// supplies are objects that others need, by what they are needed as. Each has
// a key with its target's name and, if no kustomization makes it, one with anyTarget.
type supplies map[[2]string][]item

const anyTarget = "\x00"

func (s supplies) add(target, as string, i item) {
	s[[2]string{target, as}] = append(s[[2]string{target, as}], i)
	if i.Build == "" {
		s[[2]string{anyTarget, as}] = append(s[[2]string{anyTarget, as}], i)
	}
}

// takeCRDs gives the target the CRD of each of its kinds, from its own build or folder if it is there.
func (t *target) takeCRDs(crds supplies) {
	for _, i := range t.items {
		found := crds[[2]string{t.name, i.Object.Kind.Name}]
		if found == nil {
			found = crds[[2]string{anyTarget, i.Object.Kind.Name}]
		}
		if found != nil && !t.hasCRDFor(i) {
			t.crds = append(t.crds, found[0])
		}
	}
}

// borrowClasses adds the new classes that the target's pods name and a common folder holds.
func (t *target) borrowClasses(classes supplies) {
	borrowed := map[string]bool{}
	for _, i := range t.all(item.hasGroups) {
		for _, g := range i.Groups {
			for _, name := range g.Classes {
				common := classes[[2]string{anyTarget, name}]
				if classes[[2]string{t.name, name}] == nil && len(common) == 1 && !borrowed[name] {
					borrowed[name] = true
					t.items = append(t.items, common[0])
				}
			}
		}
	}
}

// plainTargetNames groups the files outside any kustomization as coarsely as
// keeps clusters apart, and each object from being in one group twice.
func plainTargetNames(changes []compare.Change) func(compare.Change) string {
	folder := func(c compare.Change) string { return path.Dir(filepath.ToSlash(c.Object.File.Name)) + "/" }
	groupings := []func(compare.Change) string{
		func(compare.Change) string { return "" },
		func(c compare.Change) string { return cmp.Or(siteName(c), folder(c)) },
		folder,
	}
	sites := map[string]bool{}
	for _, c := range changes {
		sites[siteName(c)] = true
	}
	delete(sites, "")
	if len(sites) > 1 || slices.ContainsFunc(changes, func(c compare.Change) bool { return c.Build != "" }) {
		groupings = groupings[1:] // there are several targets anyway, and each needs a name
	}
	for _, nameOf := range groupings {
		seen, count := map[[2]string]bool{}, 0
		for _, c := range changes {
			if c.Build == "" && c.Object.Name != "" {
				seen[[2]string{nameOf(c), objectID(c.Object)}] = true
				count++
			}
		}
		if len(seen) == count {
			return nameOf
		}
	}
	return func(c compare.Change) string { return c.Object.File.Name }
}

// siteName returns the folder of a plain file that is for one cluster, if its path has one: "clusters/east/".
func siteName(c compare.Change) string {
	f := c.Object.File
	site := rule.Site(f)
	folder, found := strings.CutSuffix(filepath.ToSlash(f.Name), strings.TrimPrefix(f.Path, site))
	if site == "" || !found || c.Release != nil {
		return ""
	}
	return folder + "/"
}

func (t *target) hasCRDFor(i item) bool {
	return slices.ContainsFunc(t.crds, func(crd item) bool { return crd.defines(i) })
}

func (t *target) has(test func(item) bool) bool { return slices.ContainsFunc(t.items, test) }

func (t *target) all(test func(item) bool) []item {
	return slices.DeleteFunc(slices.Clone(t.items), func(i item) bool { return !test(i) })
}

package deploy

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// A deployer is itself deployed: a kustomization or a parent may patch it, and
// fill in its variables, differently for each cluster. So discovery starts from
// the deployers that nothing else applies, and follows each to those it applies.

// A discovery finds the releases of one side.
type discovery struct {
	*Repo
	side trace.Side
	// known has the releases so far, by the name of their cluster.
	known   map[string][]*Release
	configs map[string]*configIndex
	count   int
	// waiting are the deployers of the late kinds.
	waiting []func() []*Release
}

// A root is a deployer that, for all that is known at first, nothing else applies.
type root struct {
	// object is as its file has it, and in renders it, if anything does.
	object *manifest.Object
	in     *Release
	name   string // as it is deployed
	// home lies where its cluster is declared, and cluster is the name of that.
	home    *manifest.File
	cluster string

	releases []*Release // its own, and those that they lead to
	applies  map[placement]bool
	followed map[string]bool
}

// A placement is a deployer in the build of a kustomization or, with none, in its file alone.
type placement struct {
	in     *trace.Kustomization
	object *manifest.Object
	// name stands for both if a chart makes the deployer, as each rendering then gives another object.
	name string
}

// maxReleases ends a search that deployers multiply.
const maxReleases = 100_000

func (r *Repo) discover(side trace.Side) (*Rendering, error) {
	d := &discovery{Repo: r, side: side, known: map[string][]*Release{}, configs: map[string]*configIndex{}}
	if len(r.options.Declared) > 0 {
		clusters, err := d.declaredClusters()
		if err != nil {
			return nil, err
		}
		return d.finish(clusters)
	}
	return d.finish(d.foundClusters())
}

// byHand returns the release of a kustomization that no deployer is known to apply.
func (d *discovery) byHand(k *trace.Kustomization) *Release {
	rel := &Release{}
	rel.Name, rel.Recipe = k.Name, render.Recipe{Kustomization: k, Side: d.side}
	rel.Declared = render.Place{File: k.Object.File, Line: k.Object.Line(nil)}
	return rel
}

// findRoots follows the deployers of the outermost kustomizations, and those of
// none. The ones in a cluster's folder go first, as they mostly apply the rest.
func (d *discovery) findRoots() (roots []*root) {
	holders := slices.DeleteFunc(slices.Clone(d.All), func(k *trace.Kustomization) bool {
		return !k.Reaches(d.holdsDeployer) && !k.Has((*trace.Kustomization).HasCharts)
	})
	d.Open(holders...)
	listed := map[*manifest.File]bool{}
	for _, k := range holders {
		for _, ref := range k.Resources {
			listed[ref.File] = true
		}
	}
	for _, inSite := range []bool{true, false} {
		isApplied, applied := appliedKustomizations(roots), map[placement]bool{}
		for _, r := range roots {
			maps.Copy(applied, r.applies)
		}
		var builds []*Release
		for _, k := range holders {
			if k.IsOutermost() && !isApplied[k] && (d.siteOf(k.Object.File) != "") == inSite {
				builds = append(builds, d.byHand(k))
			}
		}
		d.renderAll(builds)
		var found []*root
		for _, in := range builds {
			found = append(found, d.rootsIn(in, in.Declared.File, "")...)
		}
		for _, name := range slices.Sorted(maps.Keys(d.holding)) {
			f := d.File(name)
			for _, o := range f.Objects() {
				if IsDeployer(o.Kind) && !listed[f] && !f.Patch && !applied[placement{object: o}] && (d.siteOf(f) != "") == inSite {
					found = append(found, d.newRoot(o, nil, f, ""))
				}
			}
		}
		d.follow(found)
		roots = append(roots, found...)
	}
	return d.outermost(roots)
}

func appliedKustomizations(roots []*root) map[*trace.Kustomization]bool {
	applied := map[*trace.Kustomization]bool{}
	for _, r := range roots {
		for _, rel := range r.releases {
			for _, k := range rel.Recipe.Kustomization.Parts() {
				applied[k], applied[k.Base] = true, true
			}
		}
	}
	return applied
}

func (d *discovery) renderAll(releases []*Release) {
	manifest.Parallel(len(releases), func(i int) { d.Render(&releases[i].Release) })
}

// rootsIn returns one for each deployer of a rendered release. If cluster is empty, home gives its name.
func (d *discovery) rootsIn(in *Release, home *manifest.File, cluster string) (roots []*root) {
	for _, o := range in.Objects {
		if IsDeployer(o.Kind) {
			roots = append(roots, d.newRoot(o, in, home, cluster))
		}
	}
	if len(roots) > 0 {
		d.known[roots[0].cluster] = append(d.known[roots[0].cluster], in)
	}
	return roots
}

func (d *discovery) newRoot(o *manifest.Object, in *Release, home *manifest.File, cluster string) *root {
	r := &root{name: o.Name, object: o, in: in, home: home, cluster: cluster, applies: map[placement]bool{}, followed: map[string]bool{}}
	if cluster == "" {
		r.cluster = d.Name(tree.Clean(cmp.Or(d.siteOf(home), path.Dir(home.Path))))
	}
	if in != nil {
		r.object = cmp.Or(in.Source(o), o)
	}
	d.enter(o, in, nil, r)
	return r
}

// enter adds the releases of a deployer to its root and returns them, unless they must wait.
func (d *discovery) enter(o *manifest.Object, in, parent *Release, r *root) []*Release {
	now := func() []*Release {
		releases := d.releasesOf(o, in, parent, r)
		r.releases = append(r.releases, releases...)
		return releases
	}
	if kindOf(o.Kind).late {
		d.waiting = append(d.waiting, now)
		return nil
	}
	return now()
}

// siteOf is rule.Site, but for the folders around a git repository, which say nothing of what is in it.
func (r *Repo) siteOf(f *manifest.File) string {
	site := rule.Site(f)
	if r.IsInGit(tree.Clean(f.Path)) && !r.IsInGit(path.Dir(tree.Clean(site))) {
		return ""
	}
	return site
}

// follow adds to each root the releases that it leads to, one level at a time and on all cores.
func (d *discovery) follow(roots []*root) {
	var level []*Release
	for _, r := range roots {
		level = append(level, r.releases...)
	}
	for len(level)+len(d.waiting) > 0 {
		if len(level) == 0 {
			for _, enter := range d.waiting {
				level = append(level, enter()...)
			}
			d.waiting = nil
		}
		for _, rel := range level {
			d.known[rel.clusterName()] = append(d.known[rel.clusterName()], rel)
		}
		parents := slices.DeleteFunc(level, func(rel *Release) bool { return !d.mayHoldDeployers(rel) })
		for _, rel := range parents {
			rel.Recipe.Variables = d.variablesOf(rel)
		}
		d.renderAll(parents)
		level = nil
		for _, rel := range parents {
			level = append(level, d.childrenOf(rel)...)
		}
	}
}

// ClusterName returns that of the cluster which a deployer's release goes to.
func (rel *Release) ClusterName() string {
	if rel.Cluster != nil {
		return rel.Cluster.Name
	}
	return rel.clusterName()
}

func (rel *Release) clusterName() string { return rel.root.cluster + rel.destination }

func (d *discovery) mayHoldDeployers(rel *Release) bool {
	return rel.Recipe.Kustomization.Reaches(d.holdsDeployer) || d.mayMakeDeployers(rel)
}

// home names the cluster that the deployer of rel is in.
func (rel *Release) home() string {
	if rel.Parent != nil {
		return rel.Parent.clusterName()
	}
	return rel.root.cluster
}

func (d *discovery) childrenOf(parent *Release) (children []*Release) {
	r, k := parent.root, parent.Recipe.Kustomization
	for _, o := range parent.Objects {
		if !IsDeployer(o.Kind) {
			continue
		}
		source := cmp.Or(parent.Source(o), o)
		r.applies[placement{object: source}] = true
		isMade := parent.Source(o) == nil
		if isMade {
			r.applies[placement{name: r.cluster + " " + o.String()}] = true
		}
		if k != nil {
			r.applies[placement{in: k.Base, object: source}] = true
			for _, ref := range k.Resources {
				r.applies[placement{in: ref.Inner, object: source}] = true
			}
		}
		// A bootstrapped Flux applies its own manifest, and a cluster has one object of a name.
		id := parent.destination + " " + o.String()
		if parent.comesFrom(source) || r.followed[id] || isMade && parent.destination == "" && o.String() == r.object.String() {
			continue
		}
		if d.count++; d.count > maxReleases {
			parent.Gaps = append(parent.Gaps, render.Gap{At: parent.Declared, Reason: "its deployers lead to ever more deployers"})
			break
		}
		r.followed[id] = true
		children = append(children, d.enter(o, parent, parent, r)...)
	}
	return children
}

func (rel *Release) comesFrom(o *manifest.Object) bool {
	return rel != nil && (rel.Deployer.Source == o || rel.Parent.comesFrom(o))
}

func (r *root) placement() placement {
	if r.object.IsRendered() {
		return placement{name: r.cluster + " " + r.object.String()}
	}
	if r.in == nil || r.in.Recipe.Kustomization.Overlay != nil {
		return placement{object: r.object}
	}
	return placement{in: r.in.Recipe.Kustomization, object: r.object}
}

// outermost drops each root that another one applies. Of two that apply each other, the first stays.
func (d *discovery) outermost(roots []*root) (kept []*root) {
	appliers := map[placement][]int{}
	for i, r := range roots {
		for p := range r.applies {
			appliers[p] = append(appliers[p], i)
		}
	}
	for i, r := range roots {
		if !slices.ContainsFunc(appliers[r.placement()], func(j int) bool { return j < i || j > i && !r.applies[roots[j].placement()] }) {
			kept = append(kept, r)
		}
	}
	dropForeign(d.Repo, kept)
	return kept
}

// dropForeign leaves the releases of other repositories unrendered: their path
// may exist here by chance. This repository is the one that Flux was installed
// from, or from which a deployer applies deployers. With no such sign it may be any.
func dropForeign(repo *Repo, roots []*root) {
	own := map[string][]string{} // by tool
	for _, r := range roots {
		for _, rel := range r.releases {
			hasDeployers := slices.ContainsFunc(rel.Objects, func(o *manifest.Object) bool { return IsDeployer(o.Kind) })
			if d := rel.Deployer; (repo.isBootstrapSource(d.repository) || d.repository != "" && hasDeployers) && !slices.Contains(own[d.Tool], d.repository) {
				own[d.Tool] = append(own[d.Tool], d.repository)
			}
		}
	}
	for _, r := range roots {
		for _, rel := range r.releases {
			if d := rel.Deployer; own[d.Tool] != nil && d.repository != "" && !slices.Contains(own[d.Tool], d.repository) && d.Obstacle == "" {
				note := func(name string) bool { rel.MayRead = append(rel.MayRead, name); return false }
				rel.Recipe.Kustomization.Reads(note)
				rel.Recipe.Chart.Reads(repo.Tree, note)
				rel.obstruct(isForeign)
			}
		}
	}
}

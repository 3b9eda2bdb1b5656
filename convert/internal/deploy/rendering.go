package deploy

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

// A Rendering is what a repository deploys. Its releases are rendered when they are first needed.
type Rendering struct {
	*Repo
	// Clusters are those that have to do with the given files and that the options leave, sorted by name.
	Clusters []*Cluster
	// Deployed has the release of every deployer in the repository.
	Deployed []*Release

	found    []*Cluster // Clusters, whatever the options
	sources  *rule.Index
	users    func() map[*manifest.File]map[string]bool
	rendered rule.Memo[*Cluster, map[*manifest.File]*Release]
	holders  rule.Memo[manifest.Kind, []*Cluster]
}

// IsDeclared reports whether the config says what the clusters are.
func (r *Repo) IsDeclared() bool { return len(r.options.Declared) > 0 }

// IsChanged reports whether the fixes have changed what a release is made from.
func (r *Rendering) IsChanged(rel *Release) bool {
	if rel.Before == nil {
		return false
	}
	was, is := rel.Before.Recipe, rel.Recipe
	if is.Chart != nil && was.Chart != nil && r.IsAskedAbout(rel) {
		before, after := r.Inflate(was.Chart, was.Side), r.Inflate(is.Chart, is.Side)
		return !slices.Equal(before.Result.Documents, after.Result.Documents) || !reflect.DeepEqual(was.Patches, is.Patches)
	}
	if is.Kustomization.Reads(r.Tree.IsChanged) || is.Kustomization != was.Kustomization || !is.Variables.Equal(was.Variables) {
		return true
	}
	if !was.Kustomization.Has((*trace.Kustomization).HasCharts) {
		return false
	}
	r.Render(&rel.Before.Release)
	return slices.ContainsFunc(rel.Before.Charts, func(in *render.Inflation) bool { return in.Reads(r.Tree, r.Tree.IsChanged) })
}

// HasSeveral reports whether more than one cluster with a name was found.
func (r *Rendering) HasSeveral() bool {
	first := slices.IndexFunc(r.found, func(c *Cluster) bool { return c.Name != "" }) // they are sorted
	return first >= 0 && first < len(r.found)-1
}

// Releases yields those of its clusters.
func (r *Rendering) Releases(yield func(*Release) bool) { releasesIn(r.Clusters, yield) }

// AllReleases is Releases with those of the clusters that the options leave out.
func (r *Rendering) AllReleases(yield func(*Release) bool) { releasesIn(r.found, yield) }

func releasesIn(clusters []*Cluster, yield func(*Release) bool) {
	for _, c := range clusters {
		for _, rel := range c.Releases {
			if !yield(rel) {
				return
			}
		}
	}
}

// FilesOf yields the paths of all that a release reads. It renders the release if that has a chart.
func (r *Repo) FilesOf(rel *Release) (names []string) {
	names = []string{tree.Clean(rel.Declared.File.Path)}
	rel.Recipe.Kustomization.Reads(func(name string) bool { names = append(names, name); return false })
	if rel.Recipe.Chart != nil || rel.Recipe.Kustomization.Has((*trace.Kustomization).HasCharts) {
		r.Render(&rel.Release)
	}
	for _, in := range rel.Charts {
		names = append(names, in.Files(r.Tree)...)
	}
	return names
}

// succeed pairs the releases with those before the fixes.
func (r *Rendering) succeed(before *Rendering) {
	earlier := maps.Collect(before.byKey)
	for key, rel := range r.byKey {
		rel.Before = earlier[key]
	}
}

func (r *Rendering) byKey(yield func(string, *Release) bool) {
	seen := map[string]int{}
	for _, c := range r.found {
		for _, rel := range c.Releases {
			key := c.Name + "\x00" + rel.Name
			if rel.Deployer != nil {
				key += "\x00" + rel.Deployer.Object.String()
			}
			if seen[key]++; !yield(key+"\x00"+strconv.Itoa(seen[key]), rel) {
				return
			}
		}
	}
}

// RenderCluster renders each release of c. It returns them by the files of their objects.
func (r *Rendering) RenderCluster(c *Cluster) map[*manifest.File]*Release {
	return r.rendered.Get(c, func() map[*manifest.File]*Release {
		manifest.Parallel(len(c.Releases), func(i int) {
			rel := c.Releases[i]
			if r.Render(&rel.Release); r.IsChanged(rel) {
				r.Render(&rel.Before.Release)
				rel.Succeeds(&rel.Before.Release)
			}
		})
		byFile := map[*manifest.File]*Release{}
		for _, rel := range c.Releases {
			deployers := rel.deployers()
			for _, o := range rel.Known() {
				o.File.Deployers = deployers
				o.File.Home, o.File.Release, byFile[o.File] = c.home, rel.Name, rel
			}
		}
		return byFile
	})
}

// Objects renders a cluster, and returns all that it gets.
func (r *Rendering) Objects(c *Cluster) (objects []*manifest.Object) {
	r.RenderCluster(c)
	for _, rel := range c.Releases {
		objects = append(objects, rel.Known()...)
	}
	return objects
}

// Use gives the rendering the index of the sources, which has the exports and the
// files that nothing deploys. From then on, that index sees pools as they are rendered.
func (r *Rendering) Use(sources *rule.Index) {
	r.sources = sources.Beside(func(kind manifest.Kind) []*manifest.Object { return r.others(&Cluster{}, kind) })
	exports := func(undeployed ...manifest.Kind) func() *rule.Index {
		return sync.OnceValue(func() *rule.Index { return sources.Exports(undeployed...) })
	}
	given, found := exports(), exports(rule.ClusterState...)
	// A fix may point a plain folder at a class that is applied by hand, which must then be checked.
	withClasses := exports(append(slices.Clip(rule.ClusterState), rule.StorageClass)...)
	for _, c := range r.found {
		c.index = sync.OnceValue(func() *rule.Index {
			others := func(kind manifest.Kind) []*manifest.Object { return r.others(c, kind) }
			switch {
			case c.Name == "":
				return found().Cluster(r.Objects(c), c.home, others)
			case c.declared == nil:
				return withClasses().Cluster(r.Objects(c), c.home, others)
			}
			return c.Exports(given()).Cluster(r.Objects(c), c.home, nil)
		})
	}
}

// Exports returns the index of those that describe c: its own, over those that all clusters share.
func (c *Cluster) Exports(shared *rule.Index) *rule.Index {
	if c.declared == nil {
		return shared
	}
	var objects []*manifest.Object
	for _, f := range c.declared.With {
		objects = append(objects, f.Outline()...)
	}
	return shared.Cluster(objects, c.home, nil)
}

// Index returns that of what a cluster gets, and of its exports. Call Use first.
func (c *Cluster) Index() *rule.Index { return c.index() }

// others returns the objects of a kind that may be in c although it is not known
// to get them, such as the pools that eksctl makes, or a kustomization that is applied by hand.
func (r *Rendering) others(c *Cluster, kind manifest.Kind) []*manifest.Object {
	objects := slices.DeleteFunc(slices.Clone(r.sources.Own(kind)), func(o *manifest.Object) bool {
		return o.File.Listed || o.File.Role == manifest.Context
	})
	holders := r.holders.Get(kind, func() []*Cluster {
		return slices.DeleteFunc(slices.Clone(r.found), func(c *Cluster) bool {
			return !slices.ContainsFunc(c.Releases, func(rel *Release) bool { return r.holds(rel, kind) })
		})
	})
	borrows := c.index == nil || c.Index().Own(kind) == nil // the sources have no index here
	for _, other := range holders {
		mayBeSame := c.Name == "" || other.Name == "" || !c.certain && !other.certain && c.destination == other.destination
		if other != c && (!borrows || !mayBeSame) {
			continue
		}
		objects = append(objects, other.Index().Own(kind)...)
		for _, rel := range other.Releases {
			if rel.Failed { // its files are all that is known of it
				objects = append(objects, rule.NewIndex(rel.Recipe.Kustomization.Files()).Own(kind)...)
			}
		}
	}
	return objects
}

// ChangedBesides names the clusters that the fixes change although the options leave them out.
func (r *Rendering) ChangedBesides() (names []string) {
	for _, c := range r.found {
		if c.Name != "" && len(r.Clusters) < len(r.found) && !slices.Contains(r.Clusters, c) && slices.ContainsFunc(c.Releases, r.IsChanged) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Applies reports whether a line of a file lies in a patch that has a target in one of these clusters.
func (r *Rendering) Applies(clusters []*Cluster) func(file string, line int) bool {
	type use struct {
		patch *trace.Patch
		rel   *Release
	}
	uses := sync.OnceValue(func() map[string][]use {
		uses, seen := map[string][]use{}, map[*trace.Kustomization]bool{}
		for _, c := range clusters {
			for _, rel := range c.Releases {
				if k := rel.Recipe.Kustomization; !seen[k] && !rel.Failed {
					seen[k] = true
					for _, p := range k.Patches() {
						uses[p.Home().Name] = append(uses[p.Home().Name], use{p, rel})
					}
				}
			}
		}
		return uses
	})
	return func(file string, line int) bool {
		return slices.ContainsFunc(uses()[file], func(u use) bool {
			first, last := u.patch.Lines()
			if u.patch.Entry.Inline != nil {
				first = u.patch.Entry.HomeLine(0)
			}
			isFrom := func(o *manifest.Object) bool { return slices.Contains(u.rel.FragmentOf(o).Patches, u.patch) }
			return first <= line && line <= last && (r.Matched(u.rel.Recipe.Kustomization, u.rel.Recipe.Side)[u.patch.Object] || slices.ContainsFunc(u.rel.Fragments, isFrom))
		})
	}
}

// holds reports whether a release may have objects of a kind. It renders only a chart.
func (r *Rendering) holds(rel *Release, kind manifest.Kind) bool {
	if rel.Recipe.Chart == nil || !r.IsAskedAbout(rel) {
		return rel.Recipe.Kustomization.Holds(rule.Kinds{kind})
	}
	r.Render(&rel.Release)
	return slices.ContainsFunc(rel.Objects, func(o *manifest.Object) bool { return o.Kind == kind })
}

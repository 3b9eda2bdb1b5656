package compare

import (
	"cmp"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

// A revision is a set of files that are deployed, before and after the
// migration. Both lists have the same files in the same order.
type revision struct {
	before, after []*manifest.File
	// releases go by the files of after that stand for them.
	releases map[*manifest.File]*deploy.Release
	// unseen are the files and releases that change to no known effect.
	unseen []Change
	// exports describe the cluster. It is nil if they are among the files.
	exports *rule.Index
}

// index returns that of the files of one side.
func (r revision) index(files []*manifest.File) *rule.Index {
	if r.exports == nil {
		return rule.NewIndex(files)
	}
	var objects []*manifest.Object
	for _, f := range files {
		objects = append(objects, f.Outline()...)
	}
	return r.exports.Cluster(objects, buildHome, nil)
}

var buildHome = &manifest.File{Path: "build.yaml"}

// revisions returns one for the files that are applied as they are, then those
// of the clusters. Where there are volumes, that is not only what changes.
func (m Migration) revisions() []revision {
	hasVolumes := hasVolumes(m.Index)
	if !hasVolumes && !slices.ContainsFunc(m.Files, (*manifest.File).Changed) {
		return nil
	}
	var built []revision
	shared := m.Index.Exports()
	// Those that nothing is known to deploy come last.
	unnamedLast := func(x, y *deploy.Cluster) int { return min(len(y.Name), 1) - min(len(x.Name), 1) }
	for _, c := range slices.SortedStableFunc(slices.Values(m.Rendering.Clusters), unnamedLast) {
		if hasVolumes || slices.ContainsFunc(c.Releases, m.Rendering.IsChanged) {
			built = append(built, m.revisionOf(c, shared))
		}
	}
	return append([]revision{m.plainRevision()}, built...)
}

// plainRevision has the files that no release is made from.
func (m Migration) plainRevision() (r revision) {
	isBuiltFrom, isOfChart, isOfFailed := map[*manifest.File]bool{}, map[*manifest.File]bool{}, map[*manifest.File]bool{}
	for _, c := range m.Rendering.Clusters {
		for _, rel := range c.Releases {
			for _, f := range rel.Recipe.Kustomization.Files() {
				isBuiltFrom[f] = isBuiltFrom[f] || isBuilt(rel)
			}
			if rel.Recipe.Chart != nil && m.Rendering.IsAskedAbout(rel) {
				m.Rendering.Render(&rel.Release)
			}
			for _, in := range rel.Charts {
				for _, name := range in.Files(m.Rendering.Tree) {
					f := m.Rendering.File(name)
					isOfChart[f], isOfFailed[f] = true, isOfFailed[f] || !in.IsRendered()
				}
			}
		}
	}
	for _, now := range m.Files {
		if len(now.Builds) > 0 || now.Patch || isBuiltFrom[now] || now.Role == manifest.Outside {
			continue
		}
		if now.Changed() && (isOfFailed[now] || holdsValues(now) && !isCharted(now)) {
			r.unseen = append(r.unseen, Change{Object: &manifest.Object{File: now}})
		}
		if isOfChart[now] {
			continue
		}
		old := now
		if now.Changed() {
			old = &manifest.File{Name: now.Name, Path: now.Path, Data: now.Data, Found: now.Found, Clusters: now.Clusters, Immutable: now.Immutable}
			manifest.Read(old)
		}
		r.before, r.after = append(r.before, old), append(r.after, now)
	}
	return r
}

// holdsValues reports whether a file has settings for some tool, such as Helm, and no object.
func holdsValues(f *manifest.File) bool {
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(f.Name)) {
		return false // it need not state its kind
	}
	return !slices.ContainsFunc(manifest.WithWrapped(f.Objects()), func(o *manifest.Object) bool {
		_, isChe := che.AsCluster(o)
		return isChe || o.Kind.Name != ""
	})
}

// isCharted reports whether a chart's output shows what each edit of a file does.
func isCharted(f *manifest.File) bool {
	return !slices.ContainsFunc(f.Objects(), func(o *manifest.Object) bool {
		return slices.ContainsFunc(o.Edits, func(e manifest.Edit) bool { return !o.IsCharted(e.Path) })
	})
}

// isBuilt is false for a release that is only files to apply, or that berth cannot see into.
func isBuilt(rel *deploy.Release) bool {
	return rel.Recipe.Chart != nil || rel.Recipe.Kustomization != nil && (rel.Deployer != nil || !rel.Recipe.AsWritten)
}

// revisionOf takes all that a cluster gets together, as its objects name each other.
func (m Migration) revisionOf(c *deploy.Cluster, shared *rule.Index) revision {
	r := revision{releases: map[*manifest.File]*deploy.Release{}, exports: c.Exports(shared)}
	m.Rendering.RenderCluster(c)
	for _, rel := range inDependencyOrder(slices.DeleteFunc(slices.Clone(c.Releases), func(rel *deploy.Release) bool { return !isBuilt(rel) })) {
		old := rel
		if m.Rendering.IsChanged(rel) {
			old = rel.Before
		}
		if rel.Failed || old.Failed {
			if old != rel {
				r.unseen = append(r.unseen, Change{Object: &manifest.Object{File: rel.Declared.File}, Release: rel})
			}
			continue
		}
		if slices.ContainsFunc(rel.Fragments, (*manifest.Object).Changed) {
			r.unseen = append(r.unseen, Change{Object: &manifest.Object{File: rel.Declared.File}, Release: rel})
		}
		file := func(side *deploy.Release) *manifest.File {
			f := &manifest.File{Name: "build.yaml", Path: "build.yaml", Listed: true, Home: buildHome}
			if !m.Rendering.IsAskedAbout(rel) {
				f.Role = manifest.Outside
			}
			for _, o := range side.Objects {
				f.AddRendered(o.Root, nil, 1).Charted = o.Charted
			}
			return f
		}
		r.before, r.after = append(r.before, file(old)), append(r.after, file(rel))
		r.releases[r.after[len(r.after)-1]] = rel
	}
	return r
}

// successors maps each object from before to what it became.
func (r revision) successors() map[*manifest.Object]*manifest.Object {
	type id struct {
		kind            manifest.Kind
		namespace, name string
	}
	successor := map[*manifest.Object]*manifest.Object{}
	for i, f := range r.after {
		waiting := map[id][]*manifest.Object{}
		for _, o := range manifest.WithWrapped(r.before[i].Objects()) {
			key := id{o.Kind, o.Namespace, o.Name}
			waiting[key] = append(waiting[key], o)
		}
		for _, o := range manifest.WithWrapped(f.Objects()) {
			if key := (id{o.Kind, o.Namespace, o.Name}); len(waiting[key]) > 0 {
				successor[waiting[key][0]], waiting[key] = o, waiting[key][1:]
			}
		}
	}
	return successor
}

// inDependencyOrder sorts releases so that each follows those that it depends on.
func inDependencyOrder(releases []*deploy.Release) []*deploy.Release {
	byName := map[[3]string]*deploy.Release{}
	for _, rel := range releases {
		if rel.Deployer != nil {
			byName[[3]string{rel.Deployer.Object.Kind.Name, rel.Deployer.Object.Namespace, rel.Deployer.Object.Name}] = rel
		}
	}
	depths := map[*deploy.Release]int{}
	var depth func(*deploy.Release) int
	depth = func(rel *deploy.Release) int {
		if rel == nil || rel.Deployer == nil || depths[rel] > 0 {
			return depths[rel]
		}
		depths[rel] = 1              // which also ends a cycle
		if rel.Recipe.Chart != nil { // its values may come from its parent
			depths[rel] += depth(rel.Parent)
		}
		o := rel.Deployer.Object
		for _, ref := range o.Root.Get("spec", "dependsOn").Items() {
			needed := byName[[3]string{o.Kind.Name, cmp.Or(ref.Get("namespace").Text(), o.Namespace), ref.Get("name").Text()}]
			depths[rel] = max(depths[rel], depth(needed)+1)
		}
		return depths[rel]
	}
	slices.SortStableFunc(releases, func(a, b *deploy.Release) int { return depth(a) - depth(b) })
	return releases
}

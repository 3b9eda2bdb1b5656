package convert

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
)

// A Deployer is a Flux Kustomization, or an Argo CD Application or
// ApplicationSet, that applies a folder of the repository to a cluster.
type Deployer struct {
	// Object is named as it is deployed. It has no APIVersion.
	Object ObjectRef
	// Parent is the deployer that applies this one, or nil.
	Parent *Deployer
	// Cluster is the same for the deployers that are known to serve one cluster.
	Cluster string
	// Remote means that it may deploy to another cluster than the one that it is in.
	Remote bool
	// Changed means that the migration edits the deployer too, as when it rewrites its patches.
	Changed bool
}

func deployerOf(rel *deploy.Release) *Deployer {
	if rel == nil || rel.Deployer == nil {
		return nil
	}
	d := rel.Deployer
	return &Deployer{
		Object: ObjectRef{Kind: d.Object.Kind.Name, Namespace: d.Object.Namespace, Name: d.Object.Name},
		Parent: deployerOf(rel.Parent), Cluster: rel.ClusterName(), Remote: d.Remote, Changed: d.IsChanged(),
	}
}

// A delivery is the folder that a release builds, and its deployer if it has one.
type delivery struct {
	folder   string
	deployer *Deployer
}

// isBuilt is false for a release that a plan takes for files to apply, or cannot see into.
func isBuilt(rel *deploy.Release) bool {
	return rel.Recipe.Kustomization != nil && (rel.Deployer != nil || !rel.Recipe.AsWritten)
}

// clusterRevisions returns one revision for all that a cluster gets, as its
// objects name each other, and one for each changed release that does not build.
func (a *attempt) clusterRevisions(c *deploy.Cluster) (all []revision) {
	r := revision{deliveries: map[*manifest.File]delivery{}}
	a.rendering.RenderCluster(c)
	for _, rel := range inDependencyOrder(slices.DeleteFunc(slices.Clone(c.Releases), func(rel *deploy.Release) bool { return !isBuilt(rel) })) {
		d, old := delivery{a.repo.Name(rel.Recipe.Kustomization.Dir), deployerOf(rel)}, rel
		if a.rendering.IsChanged(rel) {
			old = rel.Before
		}
		if rel.Failed || old.Failed {
			if old != rel {
				all = append(all, revision{build: d.folder, deliveries: map[*manifest.File]delivery{nil: d}})
			}
			continue
		}
		file := func(side *deploy.Release) *manifest.File {
			f := &manifest.File{Name: "build.yaml", Path: "build.yaml", Listed: true}
			if !a.repo.IsAskedAbout(rel) {
				f.Role = manifest.Outside
			}
			for _, o := range side.Objects {
				f.AddRendered(o.Root, nil, 1)
			}
			return f
		}
		r.before, r.after = append(r.before, file(old)), append(r.after, file(rel))
		r.deliveries[r.after[len(r.after)-1]] = d
	}
	for _, f := range a.context {
		if len(f.Clusters) == 0 || slices.Contains(f.Clusters, c.Name) {
			r.before, r.after = append(r.before, f), append(r.after, f)
		}
	}
	return append([]revision{r}, all...)
}

// inDependencyOrder sorts releases so that each follows those that it depends on.
func inDependencyOrder(releases []*deploy.Release) []*deploy.Release {
	byName := map[[2]string]*deploy.Release{}
	for _, rel := range releases {
		if rel.Deployer != nil {
			byName[[2]string{rel.Deployer.Object.Namespace, rel.Deployer.Object.Name}] = rel
		}
	}
	depths := map[*deploy.Release]int{}
	var depth func(*deploy.Release) int
	depth = func(rel *deploy.Release) int {
		if rel == nil || rel.Deployer == nil || depths[rel] > 0 {
			return depths[rel]
		}
		depths[rel] = 1 // which also ends a cycle
		o := rel.Deployer.Object
		for _, ref := range o.Root.Get("spec", "dependsOn").Items() {
			needed := byName[[2]string{cmp.Or(ref.Get("namespace").Text(), o.Namespace), ref.Get("name").Text()}]
			depths[rel] = max(depths[rel], depth(needed)+1)
		}
		return depths[rel]
	}
	slices.SortStableFunc(releases, func(a, b *deploy.Release) int { return depth(a) - depth(b) })
	return releases
}

package deploy

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// ReleaseOf returns the release of c that renders o, or nil.
func (r *Rendering) ReleaseOf(c *Cluster, o *manifest.Object) *Release {
	if c == nil || o == nil {
		return nil
	}
	return r.RenderCluster(c)[o.File]
}

// Title returns the short name by which its users know a release, which may be nil.
func (rel *Release) Title() string {
	switch {
	case rel == nil:
		return ""
	case rel.Recipe.Chart != nil && rel.Deployer != nil:
		return rel.Recipe.Chart.Release
	case rel.Deployer != nil:
		return rel.Deployer.Object.Name
	}
	return rel.Name
}

// DeclaredBy returns the release that renders the deployer of rel, or nil.
func (rel *Release) DeclaredBy() *Release {
	if rel.Deployer == nil {
		return nil
	}
	return rel.Deployer.in
}

// Inputs returns, sorted, the paths of the files that a rendered release is made from.
func (r *Repo) Inputs(rel *Release) (names []string) {
	rel.Recipe.Kustomization.Reads(func(name string) bool {
		names = append(names, name)
		return false
	})
	for _, in := range rel.Charts {
		names = append(names, in.Files(r.Tree)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Digest is equal for rendered releases that are made from the same, as far as berth can see it.
func (r *Repo) Digest(rel *Release) string {
	hash := sha256.New()
	if rel.Deployer != nil {
		fmt.Fprintf(hash, "%q", rel.Deployer.Object.Root.Get("spec").JSON())
	}
	for _, name := range r.Inputs(rel) {
		data, _ := r.Bytes(name) // a folder has none
		fmt.Fprintf(hash, "%q %d %s", name, len(data), data)
	}
	for _, in := range rel.Charts {
		fmt.Fprintf(hash, "%q", in.Remote)
		for _, layer := range in.Values {
			fmt.Fprintf(hash, "%q %q", layer.Key, layer.Text)
		}
	}
	fmt.Fprint(hash, rel.Recipe.Variables.Key())
	return string(hash.Sum(nil))
}

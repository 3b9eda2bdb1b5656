package deploy

import (
	"path"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/tree"
)

// markOrphans marks the patches that no kustomization lists any more. They look
// like objects that lack required fields, and migrating them as such would
// change what they do once they are listed again.
func (r *Repo) markOrphans(files []*manifest.File) {
	listed := map[manifest.Kind][]*manifest.Object{}
	for _, f := range slices.Concat(files, r.Tree.Outside()) {
		if f.Listed {
			for _, o := range f.Outline() {
				listed[o.Kind] = append(listed[o.Kind], o)
			}
		}
	}
	// Objects are parsed only if a file that nothing lists has their kind.
	var byName rule.Memo[manifest.Kind, map[string][]*manifest.Object]
	isWhole := func(o *manifest.Object) bool {
		if len(listed[o.Kind]) == 0 || o.Kind.Name == "" {
			return true
		}
		o.Load()
		return !r.isPartOf(o, byName.Get(o.Kind, func() map[string][]*manifest.Object { return groupByName(listed[o.Kind]) })[o.Name])
	}
	for _, f := range files {
		if f.Role != manifest.Subject || f.Listed || f.Patch {
			continue
		}
		f.Patch = len(f.Outline()) > 0 && !slices.ContainsFunc(f.Outline(), isWhole)
	}
}

func groupByName(objects []*manifest.Object) map[string][]*manifest.Object {
	groups := map[string][]*manifest.Object{}
	for _, o := range manifest.Load(objects) {
		groups[o.Name] = append(groups[o.Name], o)
	}
	return groups
}

// isPartOf reports whether o is a fragment of one of its namesakes near it.
func (r *Repo) isPartOf(o *manifest.Object, namesakes []*manifest.Object) bool {
	return slices.ContainsFunc(namesakes, func(whole *manifest.Object) bool {
		sameNamespace := whole.Namespace == o.Namespace || whole.Namespace == "" || o.Namespace == ""
		return sameNamespace && r.isNear(o.File, whole.File) && isFragment(o.Root.Get("spec"), whole.Root.Get("spec"))
	})
}

// isNear reports whether f lies beside or below listed, or in the folder of a
// kustomization that builds it.
func (r *Repo) isNear(f, listed *manifest.File) bool {
	dir := path.Dir(tree.Clean(f.Path))
	if tree.Under(dir, path.Dir(tree.Clean(listed.Path))) {
		return true
	}
	for r.At(dir) == nil && dir != "." {
		dir = path.Dir(dir)
	}
	return r.At(dir).Reaches(func(name string) bool { return name == tree.Clean(listed.Path) })
}

// isFragment tells a patch from a variant of the whole object: it has a
// directive, or else it lacks a field at the top and at least half of all values.
func isFragment(spec, whole *manifest.Node) bool {
	if slices.ContainsFunc(spec.Values(nil), func(at manifest.Path) bool { return slices.Contains(at, "$patch") }) {
		return true
	}
	lacksField := slices.ContainsFunc(whole.Entries(), func(e manifest.Entry) bool { return spec.Get(e.Key) == nil })
	shared, all := overlap(spec, whole)
	return lacksField && 2*shared <= all
}

// overlap counts the values in whole, and those for which part has one too.
func overlap(part, whole *manifest.Node) (shared, all int) {
	for _, at := range whole.Values(nil) {
		if all++; part.Get(at...) != nil {
			shared++
		}
	}
	return shared, all
}

package trace

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// HasCharts reports whether k itself has helmCharts.
func (k *Kustomization) HasCharts() bool {
	return slices.ContainsFunc(k.LeftOut, func(o Omission) bool { return o.IsChart })
}

// WithCharts returns a copy of the build in which each of the helmCharts is a
// resource: the file that inflate makes of the item at a path of a kustomization.
// If that is nil, the chart stays left out.
func (k *Kustomization) WithCharts(inflate func(*Kustomization, manifest.Path) *manifest.File) *Kustomization {
	copies := map[*Kustomization]*Kustomization{}
	var copyOf func(*Kustomization) *Kustomization
	copyOf = func(k *Kustomization) *Kustomization {
		if !k.Has((*Kustomization).HasCharts) {
			return k
		}
		if copies[k] != nil {
			return copies[k]
		}
		other := new(*k)
		other.memoize()
		other.Resources, other.Components, other.LeftOut = slices.Clone(k.Resources), slices.Clone(k.Components), nil
		for _, refs := range [][]Reference{other.Resources, other.Components} {
			for i := range refs {
				refs[i].Inner = copyOf(refs[i].Inner)
			}
		}
		for _, o := range k.LeftOut {
			var f *manifest.File
			if o.IsChart {
				f = inflate(k, o.At)
			}
			if f == nil {
				other.omit(o)
			} else {
				other.Resources = append(other.Resources, Reference{Path: f.Path, At: o.At, File: f})
			}
		}
		copies[k] = other
		return other
	}
	return copyOf(k)
}

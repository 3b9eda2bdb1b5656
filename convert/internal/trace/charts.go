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
// resource: the file that inflate makes of it.
// If that is nil, the chart stays left out.
func (k *Kustomization) WithCharts(inflate func(*Kustomization, Omission) *manifest.File) *Kustomization {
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
				f = inflate(k, o)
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

const chartGenerator = "HelmChartInflationGenerator"

// omitCharts notes the charts of a file of generators, and reports whether it has only such.
func (g *Graph) omitCharts(k *Kustomization, at manifest.Path, name string) bool {
	f := g.Manifest(name)
	isOther := func(o *manifest.Object) bool { return o.APIVersion != "builtin" || o.Kind.Name != chartGenerator }
	if f == nil || len(f.Errors) > 0 || len(f.Objects()) == 0 || slices.ContainsFunc(f.Objects(), isOther) {
		return false
	}
	for _, o := range f.Objects() {
		g.omitChart(k, Omission{At: at, IsChart: true, Generator: o}, o.Root)
	}
	return true
}

func (g *Graph) omitChart(k *Kustomization, o Omission, settings *manifest.Node) {
	o.What = "the Helm chart " + Field(settings, "name").Text() + Field(settings, "chartName").Text()
	k.omit(o)
	for _, ref := range append(Field(settings, "additionalValuesFiles").Texts(), Field(settings, "valuesFile").Text()) {
		k.Inputs = append(k.Inputs, g.LocalFile(k, ref))
	}
}

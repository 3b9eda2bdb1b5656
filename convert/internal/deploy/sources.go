package deploy

import (
	"cmp"
	"path"
	"slices"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/tree"
)

// MarkSources tells each source which deployers lead to it, and each layer of
// values which chart reads it and what is laid over it.
func (r *Rendering) MarkSources() {
	for _, rel := range r.Deployed {
		files := slices.Clone(rel.Recipe.Kustomization.Files())
		if c := rel.Recipe.Chart; c != nil {
			files = append(files, r.markLayers(c)...)
		}
		for _, deployer := range rel.deployers() {
			for _, f := range files {
				if !slices.Contains(f.Deployers, deployer) {
					f.Deployers = append(f.Deployers, deployer)
				}
			}
		}
	}
	// Where nothing says so, values-prod.yaml is taken to be laid over the values.yaml beside it.
	for _, f := range r.files {
		name := tree.Clean(f.Path)
		if defaults := r.File(path.Join(path.Dir(name), "values.yaml")); defaults != nil && render.IsOtherValues(path.Dir(name), name) && f.Deployers == nil {
			mark(defaults.Outline(), "", parseValues(f.Text))
			for _, o := range f.Outline() {
				mark([]*manifest.Object{o}, "", nil)
				o.Layer.Earlier = append(o.Layer.Earlier, parseValues(defaults.Text))
			}
		}
	}
}

// deployers returns those that lead to the release, as their files have them.
func (rel *Release) deployers() (sources []*manifest.Object) {
	for ; rel != nil && rel.Deployer != nil; rel = rel.Parent {
		sources = append(sources, rel.Deployer.Source)
	}
	return sources
}

// markLayers returns the values files of c.
func (r *Rendering) markLayers(c *render.Chart) (files []*manifest.File) {
	// In the order of their weight, and then the chart's own.
	var all []*manifest.Node
	ends := make([]int, len(c.Values)+1)
	for i, layer := range slices.Backward(c.Values) {
		if layer.Form == chart.YAML {
			all = append(all, parseValues(layer.Text)...)
		}
		ends[i] = len(all)
	}
	if f := r.File(r.Join(c.Path, "values.yaml")); f != nil && c.Path != "" && c.Defaults == nil {
		all = append(all, parseValues(f.Text)...)
	}
	for i, layer := range slices.Backward(c.Values) {
		var objects []*manifest.Object
		for _, name := range layer.Files {
			if f := r.File(name); f != nil {
				files, objects = append(files, f), append(objects, f.Outline()...)
			}
		}
		if layer.Holder != nil {
			objects = append(objects, layer.Holder()...)
		}
		mark(objects, cmp.Or(c.Remote.Name, c.Path), all[:ends[i+1]])
		for _, o := range objects {
			if o != nil && o.Kind == (manifest.Kind{}) {
				o.Layer.Earlier = append(o.Layer.Earlier, all[ends[i]:])
			}
		}
	}
	return files
}

func mark(objects []*manifest.Object, chart string, later []*manifest.Node) {
	for _, o := range objects {
		if o != nil {
			o.Layer = cmp.Or(o.Layer, &manifest.Layer{})
			o.Layer.Chart, o.Layer.Later = cmp.Or(o.Layer.Chart, chart), append(o.Layer.Later, later...)
		}
	}
}

func parseValues(text string) (values []*manifest.Node) {
	for _, o := range render.DocumentsOf(text) {
		values = append(values, o.Root)
	}
	return values
}

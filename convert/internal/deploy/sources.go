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
		for up := rel; up != nil && up.Deployer != nil; up = up.Parent {
			for _, f := range files {
				if !slices.Contains(f.Deployers, up.Deployer.Source) {
					f.Deployers = append(f.Deployers, up.Deployer.Source)
				}
			}
		}
	}
	// Where nothing says so, values-prod.yaml is taken to be laid over the values.yaml beside it.
	for _, f := range r.files {
		name := tree.Clean(f.Path)
		if defaults := r.File(path.Join(path.Dir(name), "values.yaml")); defaults != nil && render.IsOtherValues(path.Dir(name), name) && f.Deployers == nil {
			mark(defaults.Outline(), "", parseValues(f.Text))
		}
	}
}

// markLayers returns the values files of c.
func (r *Rendering) markLayers(c *render.Chart) (files []*manifest.File) {
	var later []*manifest.Node
	for _, layer := range slices.Backward(c.Values) {
		var objects []*manifest.Object
		for _, name := range layer.Files {
			if f := r.File(name); f != nil {
				files, objects = append(files, f), append(objects, f.Outline()...)
			}
		}
		if layer.Holder != nil {
			objects = append(objects, layer.Holder()...)
		}
		mark(objects, cmp.Or(c.Remote.Name, c.Path), later)
		if layer.Form == (chart.Layer{}).Form {
			later = append(later, parseValues(layer.Text)...)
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
	f := &manifest.File{Name: "values.yaml", Data: []byte(text)}
	manifest.Read(f)
	for _, o := range f.Objects() {
		values = append(values, o.Root)
	}
	return values
}

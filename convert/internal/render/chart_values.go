package render

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/tree"
)

// ForRules lets a rule try other values on a chart. It returns false if Helm could not run all its templates.
func (r *Renderer) ForRules(in *Inflation) (rule.Chart, bool) {
	c := rule.Chart{Release: in.Release}
	for _, p := range in.Result.Problems {
		if p.Dependency == "" || p.Imported {
			return c, false
		}
		c.Absent = append(c.Absent, p.Dependency)
	}
	for _, out := range in.outputs {
		c.Objects = append(c.Objects, out.value)
	}
	layers := slices.Concat(in.Defaults, in.Values)
	if own := r.Resolve(path.Join(in.Path, "values.yaml")); in.Path != "" && in.Defaults == nil && r.IsFile(own) {
		locate := func(v Value) Place { return r.LocateInFile(own, v) }
		layers = slices.Insert(layers, 0, Layer{Layer: chart.Layer{Text: r.Manifest(own).Text}, Files: []string{own}, Locate: locate})
	}
	for _, l := range layers {
		for _, values := range r.valuesOf(l.Layer) {
			c.Layers = append(c.Layers, rule.ValuesLayer{Values: values, File: strings.Join(l.Files, " "), Locate: func(at manifest.Path) (*manifest.File, int) {
				place := l.Locate(Value{Path: at, Text: values.Get(at...).Text()})
				if place.File == nil || !r.IsGiven(tree.Clean(place.File.Path)) {
					return nil, 0
				}
				return place.File, place.Line
			}})
		}
	}
	c.Defaults = sync.OnceValue(func() *manifest.Node {
		request := in.request
		request.OnlyDefaults = true
		return holderOf(DocumentsOf(r.Helm(request).Defaults), nil).Root
	})
	c.Render = func(values *manifest.Node) string {
		request := in.request
		if values != nil {
			request.Values = append(slices.Clip(request.Values), chart.Layer{Name: "probe", Text: string(values.JSON())})
		}
		var text strings.Builder
		for _, d := range r.Helm(request).Documents {
			text.WriteString(d.Text)
		}
		return text.String()
	}
	return c, true
}

// valuesOf reads a layer. An assignment to an item of a list, and a file inside the chart, give none.
func (r *Renderer) valuesOf(l chart.Layer) (values []*manifest.Node) {
	switch {
	case l.Form == chart.YAML:
		return r.values.Get(l.Text, func() (values []*manifest.Node) {
			for _, o := range DocumentsOf(l.Text) {
				values = append(values, o.Root)
			}
			return values
		})
	case l.Form == chart.InChart, strings.Contains(l.Key, "["):
		return nil
	}
	at := strings.Split(strings.ReplaceAll(l.Key, `\.`, "\x00"), ".")
	for i := range at {
		at[i] = strings.ReplaceAll(at[i], "\x00", ".")
	}
	return []*manifest.Node{manifest.NewNode(manifest.Map{}).With(at, l.Text)}
}

package deploy

import (
	"cmp"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/trace"
)

// kustomizeChart returns that of an item of helmCharts, or of a generator's config.
func (r *Repo) kustomizeChart(rel *render.Release, k *trace.Kustomization, o trace.Omission) *render.Chart {
	side, owner, at := rel.Recipe.Side, k.Object, o.At
	globals := trace.Field(side.Of(owner), "helmGlobals")
	if o.Generator != nil {
		owner, at, globals = o.Generator, nil, side.Of(o.Generator)
	}
	root := side.Of(owner)
	var args types.HelmChart
	_ = root.Get(at...).Decode(&args) // the build reports a malformed one
	place := render.Place{File: owner.File, Line: owner.Line(at)}
	b := r.newChart(side, rel.Recipe.Cluster, place, cmp.Or(args.ReleaseName, args.NameTemplate, "release-name"), cmp.Or(args.Namespace, trace.Field(root, "namespace").Text()))
	b.Templated, b.KubeVersion, b.APIVersions = true, cmp.Or(args.KubeVersion, b.KubeVersion), slices.Concat(b.APIVersions, args.ApiVersions)
	b.Skip, b.Spec = 0, at
	for skip, applies := range map[render.Skip]bool{render.SkipTests: args.SkipTests || args.SkipHooks, render.SkipHooks: args.SkipHooks, render.SkipCRDs: !args.IncludeCRDs} {
		if applies {
			b.Skip |= skip
		}
	}

	home := cmp.Or(globals.Get("chartHome").Text(), types.HelmDefaultHome)
	if args.Repo != "" && args.Version != "" {
		home = path.Join(home, args.Name+"-"+args.Version)
	}
	if b.Path = r.Join(k.Dir, path.Join(home, args.Name)); !r.IsFile(path.Join(b.Path, chartFile)) {
		b.Path, b.Remote = "", chart.Remote{Repository: args.Repo, Name: args.Name, Version: args.Version}
	}

	addFile := func(ref string) {
		if trace.IsRemote(ref) {
			b.lacks(place, "it takes values from %s", trace.DescribeMissing(ref))
		} else {
			b.addFile(r.Join(k.Dir, ref), place, false)
		}
	}
	inline := root.Get(at.Key("valuesInline")...)
	switch {
	case args.ValuesMerge == "replace" && !inline.IsEmpty():
	case args.ValuesFile != "":
		addFile(args.ValuesFile)
	case args.ValuesMerge == "merge" && b.Path != "":
		b.addFile(path.Join(b.Path, "values.yaml"), place, true)
	}
	b.addValues(inline, func(v render.Value) render.Place { return r.LocateValue(nil, owner, at.Key("valuesInline"), v) })
	switch {
	case inline.IsEmpty() || args.ValuesMerge == "replace":
	case args.ValuesMerge != "merge":
		b.Values = []render.Layer{mergeAsKustomize(b.Values[len(b.Values)-1], b.Values[:len(b.Values)-1])}
	case len(b.Values) == 2:
		b.Values = []render.Layer{mergeAsKustomize(b.Values[0], b.Values[1:])}
	default: // the defaults of a remote chart win
		b.addFromChart("values.yaml", place, true)
	}
	b.Values = slices.Clip(b.Values)
	for i := range b.Values {
		b.Values[i].Name = "merged " + b.Values[i].Name
	}
	for _, ref := range args.AdditionalValuesFiles {
		addFile(ref)
	}
	return b.Chart
}

// mergeAsKustomize lays one layer over at most one other. Unlike Helm's merge, it uses nulls up.
func mergeAsKustomize(upper render.Layer, below []render.Layer) render.Layer {
	lower := render.Layer{Layer: chart.Layer{Text: "{}"}, Locate: upper.Locate}
	if len(below) > 0 {
		lower = below[0]
	}
	over, err := yaml.Parse(upper.Text)
	under, lowerErr := yaml.Parse(lower.Text)
	if err != nil || lowerErr != nil { // one is empty, or Helm will report it
		return map[bool]render.Layer{true: lower, false: upper}[err != nil]
	}
	merged := upper
	merged.Files = slices.Concat(lower.Files, upper.Files)
	merged.Locate = func(v render.Value) render.Place {
		if v.LineIn(upper.Text) > 0 {
			return upper.Locate(v)
		}
		return lower.Locate(v)
	}
	if result, err := merge2.Merge(over, under, yaml.MergeOptions{}); err == nil {
		data, _ := result.MarshalJSON() // it was read from YAML
		merged.Text = string(data)
	}
	return merged
}

package deploy

import (
	"cmp"
	"path"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

var configKinds = rule.Kinds{{Name: "ConfigMap"}, {Name: "Secret"}}

// A config is a ConfigMap or Secret that a deployer names. Its value is nil if it is not at hand.
type config struct {
	value  *manifest.Node
	locate func(manifest.Path) render.Place
}

// A configIndex has the ConfigMaps and Secrets of the first few releases of a cluster.
type configIndex struct {
	releases int
	byKey    map[trace.Key]config
}

func inDefault(key trace.Key) trace.Key {
	key.Namespace = cmp.Or(key.Namespace, "default")
	return key
}

// lookUp finds a ConfigMap or Secret in the cluster that the deployer of rel is
// in: among what is deployed there, or else beside its root or in an export.
func (d *discovery) lookUp(rel *Release, key trace.Key) config {
	cluster := rel.root.cluster
	if rel.Parent != nil {
		cluster = rel.Parent.clusterName()
	}
	key = inDefault(key)
	if found, ok := d.configsOf(cluster)[key]; ok {
		return found
	}
	home := tree.Clean(cmp.Or(rule.Site(rel.root.home), path.Dir(rel.root.home.Path)))
	var exported config
	for _, o := range d.looseConfigs()[key] {
		found := config{d.side.Of(o), func(at manifest.Path) render.Place { return d.locate(nil, o, at) }}
		switch f := o.File; {
		case f.Role == manifest.Subject && len(d.options.Declared) == 0 && tree.Under(tree.Clean(f.Path), home) && !d.isInKustomization(f):
			return found
		case f.Role == manifest.Context && (len(f.Clusters) == 0 || slices.Contains(f.Clusters, cluster)):
			exported = found
		}
	}
	return exported
}

func (r *Repo) isInKustomization(f *manifest.File) bool {
	return slices.ContainsFunc(r.Given, func(k *trace.Kustomization) bool {
		return slices.ContainsFunc(k.Resources, func(ref trace.Reference) bool { return ref.File == f })
	})
}

func (r *Repo) findLooseConfigs() map[trace.Key][]*manifest.Object {
	byKey := map[trace.Key][]*manifest.Object{}
	for _, f := range r.files {
		for _, o := range f.Outline() {
			if configKinds.Has(o.Kind) && !f.Patch && o.Source == nil {
				o.Load()
				key := inDefault(trace.KeyOf(o.Root))
				byKey[key] = append(byKey[key], o)
			}
		}
	}
	return byKey
}

// configsOf takes the objects from the builds, as a release may still lack its variables.
func (d *discovery) configsOf(cluster string) map[trace.Key]config {
	if d.configs[cluster] == nil {
		d.configs[cluster] = &configIndex{byKey: map[trace.Key]config{}}
	}
	index := d.configs[cluster]
	releases := d.known[cluster][index.releases:]
	index.releases += len(releases)
	builds := make([][]*manifest.Node, len(releases))
	manifest.Parallel(len(releases), func(i int) {
		k := releases[i].Recipe.Kustomization
		if k.Holds(configKinds) || k.Has(func(k *trace.Kustomization) bool { return k.Generators() != nil }) {
			builds[i] = d.Build(releases[i].Recipe.Request()).Objects
		}
	})
	for i, rel := range releases {
		for position, n := range builds[i] {
			if !configKinds.Has(trace.KindOf(n)) {
				continue
			}
			n, _ = rel.Recipe.Finish(n) // the release itself reports an error
			index.byKey[inDefault(trace.KeyOf(n))] = config{n, func(at manifest.Path) render.Place {
				if d.Render(&rel.Release); position >= len(rel.Objects) {
					return rel.Declared
				}
				return d.locate(rel, rel.Objects[position], at)
			}}
		}
	}
	return index.byKey
}

// locate is Locate for an object that in renders or, if that is nil, that stands in its file.
func (r *Repo) locate(in *Release, o *manifest.Object, at manifest.Path) render.Place {
	if in == nil {
		return render.Place{File: o.File, Line: o.Line(at)}
	}
	return r.Locate(&in.Release, o, at, nil)
}

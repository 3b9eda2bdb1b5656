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

// configKinds are those that deployers name.
var configKinds = rule.Kinds{
	{Name: "ConfigMap"}, {Name: "Secret"}, k3sConfig,
	{Group: fluxSourceGroup, Name: "HelmRepository"}, {Group: fluxSourceGroup, Name: "OCIRepository"}, {Group: fluxSourceGroup, Name: "HelmChart"},
}

// A config is an object that a deployer names. Its value is nil if it is not at hand.
type config struct {
	value *manifest.Node
	repo  *Repo
	// where returns the object, and the release that renders it, if any does.
	where func() (*Release, *manifest.Object)
}

func (c config) locate(at manifest.Path) render.Place {
	in, o := c.where()
	return c.repo.locate(in, o, at)
}

func (c config) locateValue(at manifest.Path, v render.Value) render.Place {
	in, o := c.where()
	return c.repo.locateValue(in, o, at, v)
}

func (c config) object() *manifest.Object { return new(manifest.File).AddRendered(c.value, nil, 0) }

// holders returns the objects in which its values are written: itself, its source, and a generator's files.
func (c config) holders() []*manifest.Object {
	in, o := c.where()
	if in == nil {
		return []*manifest.Object{o}
	}
	objects := []*manifest.Object{o, in.Source(o)}
	for e := range o.Root.Get("data").Members {
		if place := c.locate(manifest.Path{"data", e.Key}); place.Line == 1 && in.Source(o) == nil {
			objects = append(objects, place.File.Outline()...)
		}
	}
	return objects
}

func (d *discovery) loose(o *manifest.Object) config {
	return config{d.side.Of(o), d.Repo, func() (*Release, *manifest.Object) { return nil, o }}
}

// lookUpAnywhere is lookUp, and failing that takes the object from wherever the repository has it, if it has only one such.
func (d *discovery) lookUpAnywhere(rel *Release, key trace.Key) (found config) {
	if found = d.lookUp(rel, key); found.value != nil {
		return found
	}
	isSource := key.Kind != "ConfigMap" && key.Kind != "Secret" && key.Kind != k3sConfig.Name
	candidates := d.looseConfigs()[inDefault(key)]
	if candidates == nil && isSource { // a kustomization may give it its namespace
		candidates = d.looseConfigs()[trace.Key{Kind: key.Kind, Namespace: "default", Name: key.Name}]
	}
	for _, o := range candidates {
		site := d.siteOf(o.File)
		isNear := site == "" || site == d.siteOf(rel.root.home) || o.Label(argoSecretType) == "cluster"
		switch {
		case o.File.Role == manifest.Context || !isSource && (d.IsDeclared() || !isNear || d.isInKustomization(o.File)):
		case found.value == nil:
			found = d.loose(o)
		case !isSource || !found.value.Get("spec").Equal(o.Root.Get("spec")):
			return config{}
		}
	}
	return found
}

// A configIndex has the ConfigMaps and Secrets of the first few releases of a cluster.
type configIndex struct {
	releases int
	byKey    map[trace.Key]config
}

// inDefault returns the key under which an object is looked up. The names of configKinds differ, so it has no group.
func inDefault(key trace.Key) trace.Key {
	key.Group, key.Namespace = "", cmp.Or(key.Namespace, "default")
	return key
}

// lookUp finds a ConfigMap or Secret in the cluster that the deployer of rel is
// in: among what is deployed there, or else beside its root or in an export.
func (d *discovery) lookUp(rel *Release, key trace.Key) config {
	cluster := rel.home()
	key = inDefault(key)
	if found, ok := d.configsOf(cluster)[key]; ok {
		return found
	}
	home := tree.Clean(cmp.Or(d.siteOf(rel.root.home), path.Dir(rel.root.home.Path)))
	var exported config
	for _, o := range d.looseConfigs()[key] {
		found := d.loose(o)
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
	for _, f := range slices.Concat(r.files, slices.DeleteFunc(slices.Clone(r.DeployerFiles), func(f *manifest.File) bool { return f.Role != manifest.Outside })) {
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
		if releases[i].Recipe.Chart != nil && d.mayMakeDeployers(releases[i]) {
			d.Render(&releases[i].Release)
			for _, o := range releases[i].Objects {
				builds[i] = append(builds[i], o.Root)
			}
		} else if k.Holds(configKinds) || k.Has(func(k *trace.Kustomization) bool { return k.Generators() != nil }) {
			builds[i] = d.Build(releases[i].Recipe.Request()).Objects
		}
	})
	for i, rel := range releases {
		for position, n := range builds[i] {
			if !configKinds.Has(trace.KindOf(n)) {
				continue
			}
			if rel.Recipe.Chart == nil {
				n, _ = rel.Recipe.Finish(n) // the release itself reports an error
			}
			index.byKey[inDefault(trace.KeyOf(n))] = config{n, d.Repo, func() (*Release, *manifest.Object) {
				if d.Render(&rel.Release); position >= len(rel.Objects) {
					return nil, (&manifest.File{Name: rel.Declared.File.Name}).AddRendered(n, nil, rel.Declared.Line)
				}
				return rel, rel.Objects[position]
			}}
		}
	}
	return index.byKey
}

// locate is Locate for an object that in renders or, if that is nil, that stands in its file.
func (r *Repo) locate(in *Release, o *manifest.Object, at manifest.Path) render.Place {
	place := render.Place{File: o.File, Line: o.Line(at)}
	if in != nil {
		place = r.Locate(&in.Release, o, at, nil)
	}
	place.Slot = new(slotIn(in, o, at))
	return place
}

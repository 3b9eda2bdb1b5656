package rule

import (
	"iter"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// Kinds that several rules look up.
var (
	Namespace             = manifest.Kind{Name: "Namespace"}
	Node                  = manifest.Kind{Name: "Node"}
	PersistentVolume      = manifest.Kind{Name: "PersistentVolume"}
	PersistentVolumeClaim = manifest.Kind{Name: "PersistentVolumeClaim"}
	StorageClass          = manifest.Kind{Group: "storage.k8s.io", Name: "StorageClass"}
	CSINode               = manifest.Kind{Group: "storage.k8s.io", Name: "CSINode"}
	CRD                   = manifest.Kind{Group: "apiextensions.k8s.io", Name: "CustomResourceDefinition"}
)

// An Index finds whole, readable objects: patches, templates and encrypted
// files are not in it. Wrapped objects are, but a fragment among them is only
// there to be checked: Where has it, and no lookup does. It is safe for concurrent use.
//
// The index of the sources holds the files of any number of clusters, and tells
// by builds and folders which belong together. The index of a cluster holds what
// is rendered for it, and has its exports in outer layers, which clusters share.
type Index struct {
	files []*manifest.File
	outer *Index
	// given holds the objects of x that With did not index again. None of them is due or changed.
	given *Index
	// home is set for a cluster. It stands for each of its objects when they look outside it.
	home *manifest.File
	// others returns the objects of a kind that are not in the index, and may be in the same cluster.
	others func(manifest.Kind) []*manifest.Object

	objects []*manifest.Object
	partial bool // objects has fragments, which byKind lacks
	values  []*manifest.Object
	byKind  map[manifest.Kind][]*manifest.Object
	loaded  Memo[manifest.Kind, []*manifest.Object]
	names   Memo[manifest.Kind, *names]
	near    Memo[nearKey, []*manifest.Object]
	cached  Memo[any, any]
	wrapped Memo[siblingsKey, []*manifest.Object]
}

// NewIndex indexes files as they are now.
func NewIndex(files []*manifest.File) *Index {
	x := &Index{files: files}
	for _, f := range files {
		if f.Form == manifest.Plain && !f.Patch {
			x.add(f.Outline())
		}
	}
	return x
}

// With returns what NewIndex would for files and then those of x, which are
// given for reference. It costs nothing for each object of x, which may be nil.
func (x *Index) With(files []*manifest.File) *Index {
	all := NewIndex(files)
	if x == nil {
		return all
	}
	all.add(nil)
	all.given, all.files, all.values = x, slices.Concat(files, x.files), joined(all.values, x.values)
	for kind, objects := range x.byKind {
		all.byKind[kind] = joined(all.byKind[kind], objects)
	}
	return all
}

// holder returns the index that keeps what is worked out about the objects of a kind.
func (x *Index) holder(kind manifest.Kind) *Index {
	if x.given != nil && len(x.given.byKind[kind]) == len(x.byKind[kind]) {
		return x.given
	}
	return x
}

func (x *Index) add(objects []*manifest.Object) {
	if x.byKind == nil {
		x.byKind = map[manifest.Kind][]*manifest.Object{}
	}
	for _, o := range manifest.WithWrapped(objects) {
		switch {
		case o.Encrypted(), o.Wrapper != nil && slices.Contains(neverWrapped, o.Kind):
		case o.Kind == manifest.Kind{} || o.File.Patch: // known by shape alone
			x.values = append(x.values, o)
		case o.Partial:
			x.objects, x.partial = append(x.objects, o), true
		default:
			x.objects = append(x.objects, o)
			x.byKind[o.Kind] = append(x.byKind[o.Kind], o)
		}
	}
}

// Exports returns the index of those objects of x that describe a cluster from
// outside: the ones given for reference to all clusters, and those of some kinds that nothing deploys.
func (x *Index) Exports(undeployed ...manifest.Kind) *Index {
	exports := &Index{files: x.files}
	for _, o := range x.objects {
		isState := !o.File.Listed && slices.Contains(undeployed, o.Kind)
		if o.Wrapper == nil && len(o.File.Clusters) == 0 && (o.File.Role == manifest.Context || isState) {
			exports.add([]*manifest.Object{o})
		}
	}
	return exports
}

// Cluster returns the index of one cluster, with x as its outer layer. Home is
// a file that lies where the cluster is declared. Others may be nil.
func (x *Index) Cluster(objects []*manifest.Object, home *manifest.File, others func(manifest.Kind) []*manifest.Object) *Index {
	cluster := &Index{outer: x, home: home, others: others}
	cluster.add(objects)
	return cluster
}

// Beside returns x, which from now on takes others for all that Around adds.
func (x *Index) Beside(others func(manifest.Kind) []*manifest.Object) *Index {
	x.others = others
	return x
}

// Layers yields x and the indexes that it builds on. What is worked out from
// the Own objects of a layer can be Cached there, for all the clusters that share it.
func (x *Index) Layers() iter.Seq[*Index] {
	return func(yield func(*Index) bool) {
		for x != nil && yield(x) {
			x = x.outer
		}
	}
}

// Outermost returns the layer that all clusters share.
func (x *Index) Outermost() *Index {
	for x.outer != nil {
		x = x.outer
	}
	return x
}

// Files returns every file, of any form and role. A cluster has none.
func (x *Index) Files() []*manifest.File { return x.files }

// Own is All for one layer.
func (x *Index) Own(kind manifest.Kind) []*manifest.Object {
	if x.byKind[kind] == nil {
		return nil
	}
	return x.holder(kind).loaded.Get(kind, func() []*manifest.Object { return manifest.Load(x.byKind[kind]) })
}

// All returns the objects of these kinds, or of every kind, whatever their
// role and build. Do not modify the slice.
func (x *Index) All(kinds ...manifest.Kind) (all []*manifest.Object) {
	if len(kinds) != 1 {
		return x.Where(func(o *manifest.Object) bool { return !o.Partial }, kinds...)
	}
	for layer := range x.Layers() {
		all = joined(all, layer.Own(kinds[0]))
	}
	return all
}

// joined changes neither list, and may return one of them.
func joined(a, b []*manifest.Object) []*manifest.Object {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0:
		return a
	}
	return slices.Concat(a, b)
}

// Where is All for the objects that pass test, fragments included. Test runs on
// all cores, and before an object is parsed: it has only its file and its type.
func (x *Index) Where(test func(*manifest.Object) bool, kinds ...manifest.Kind) (all []*manifest.Object) {
	for layer := range x.Layers() {
		if all = joined(all, layer.where(test, kinds)); layer.given != nil {
			all = joined(all, layer.given.where(test, kinds))
		}
	}
	return all
}

func (x *Index) where(test func(*manifest.Object) bool, kinds []manifest.Kind) []*manifest.Object {
	objects := x.outline(kinds)
	manifest.Parallel(len(objects), func(i int) {
		if test(objects[i]) {
			objects[i].Load()
		} else {
			objects[i] = nil
		}
	})
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o == nil })
}

func (x *Index) outline(kinds []manifest.Kind) (objects []*manifest.Object) {
	if len(kinds) == 0 {
		return slices.Clone(x.objects)
	}
	var present []manifest.Kind
	for _, k := range kinds {
		if x.partial || x.byKind[k] != nil {
			present = append(present, k)
		}
	}
	if present == nil {
		return nil
	}
	for _, o := range x.objects {
		if slices.Contains(present, o.Kind) {
			objects = append(objects, o)
		}
	}
	return objects
}

// Has reports whether there is an object of a kind.
func (x *Index) Has(kind manifest.Kind) bool {
	return len(x.byKind[kind]) > 0 || x.outer != nil && x.outer.Has(kind)
}

// IsEmpty reports whether the input has no object at all.
func (x *Index) IsEmpty() bool { return len(x.objects) == 0 && (x.given == nil || x.given.IsEmpty()) }

// Changed returns the objects that a fix has made or edited.
func (x *Index) Changed() []*manifest.Object { return x.where((*manifest.Object).Changed, nil) }

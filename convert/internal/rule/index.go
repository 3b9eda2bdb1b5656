package rule

import (
	"cmp"
	"slices"
	"strings"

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

var clusterScoped = []manifest.Kind{Namespace, Node, PersistentVolume, StorageClass, CSINode, CRD}

// PreviousNames is kustomize's note of what an object was called. A function
// sees an object renamed before the references to it are.
const PreviousNames = "internal.config.kubernetes.io/previousNames"

const previousNamespaces = "internal.config.kubernetes.io/previousNamespaces"

// An Index finds the whole, readable objects of the input: patches, templates
// and encrypted files are not in it. Wrapped objects are, but a fragment among
// them is only there to be judged: Where has it, and no lookup does. It is safe
// for concurrent use.
type Index struct {
	built   func(*manifest.Object) []*manifest.Object
	files   []*manifest.File
	whole   *Index // that of all builds, if this is for one
	build   string // if set, the only one that counts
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
	x := &Index{files: files, byKind: map[manifest.Kind][]*manifest.Object{}}
	for _, f := range files {
		if f.Form != manifest.Plain || f.Patch {
			continue
		}
		for _, o := range manifest.WithWrapped(f.Outline()) {
			x.add(o)
		}
	}
	return x
}

func (x *Index) add(o *manifest.Object) {
	switch {
	case o.Encrypted(), o.Wrapper != nil && slices.Contains(neverWrapped, o.Kind):
	case o.Kind == manifest.Kind{}:
		x.values = append(x.values, o)
	case o.Partial:
		x.objects, x.partial = append(x.objects, o), true
	default:
		x.objects = append(x.objects, o)
		x.byKind[o.Kind] = append(x.byKind[o.Kind], o)
	}
}

// Build returns the index of one kustomize build, which yields objects. It
// keeps what x knows of the cluster from outside any build.
func (x *Index) Build(name string, objects []*manifest.Object) *Index {
	b := &Index{files: x.files, whole: x, build: name, byKind: map[manifest.Kind][]*manifest.Object{}}
	for _, o := range objects {
		b.add(o)
	}
	for _, o := range x.InEveryBuild() {
		b.add(o)
	}
	return b
}

// Afresh returns an index of the same objects that has looked nothing up yet.
func (x *Index) Afresh() *Index {
	return &Index{files: x.files, whole: x.whole, build: x.build, objects: x.objects, partial: x.partial, values: x.values, byKind: x.byKind}
}

type inEveryBuild struct{}

// InEveryBuild returns the outlines of what Build keeps. Do not modify the slice.
func (x *Index) InEveryBuild() []*manifest.Object {
	return Cached(x, inEveryBuild{}, func() []*manifest.Object {
		return slices.DeleteFunc(slices.Clone(x.objects), func(o *manifest.Object) bool {
			return o.File.Role != manifest.Context && (len(o.File.Builds) > 0 || !slices.Contains(clusterState, o.Kind))
		})
	})
}

func (x *Index) buildsOf(o *manifest.Object) []string {
	if x.build != "" {
		return []string{x.build}
	}
	return o.File.Builds
}

// Files returns every file, of any form and role.
func (x *Index) Files() []*manifest.File { return x.files }

// All returns the objects of these kinds, or of every kind, whatever their
// role and build. Do not modify the slice.
func (x *Index) All(kinds ...manifest.Kind) []*manifest.Object {
	if len(kinds) == 1 && x.byKind[kinds[0]] == nil {
		return nil
	}
	if len(kinds) == 1 {
		return x.loaded.Get(kinds[0], func() []*manifest.Object { return manifest.Load(x.byKind[kinds[0]]) })
	}
	return x.Where(func(o *manifest.Object) bool { return !o.Partial }, kinds...)
}

// Outlines is All without the cost of parsing. Do not modify the slice.
func (x *Index) Outlines(kind manifest.Kind) []*manifest.Object { return x.byKind[kind] }

// Where is All for the objects whose outline passes test. The others are not
// parsed. Test runs on all cores.
func (x *Index) Where(test func(outline *manifest.Object) bool, kinds ...manifest.Kind) []*manifest.Object {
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

type wordsKey string

// Mentions returns a test for Where that is false for the objects with none of words.
func (x *Index) Mentions(words manifest.Words) func(*manifest.Object) bool {
	return x.MayHold(wordsKey(strings.Join(words, "\n")), words.AreIn)
}

// MayHold returns Object.MayHold with test, which key names as for Cached.
// Builds share their sources and patches, so each is searched once.
func (x *Index) MayHold(key any, test func(text string) bool) func(*manifest.Object) bool {
	if x.whole == nil {
		return func(o *manifest.Object) bool { return o.MayHold(test) }
	}
	known := CachedAcrossBuilds(x, key, func() *Memo[*manifest.Node, bool] { return new(Memo[*manifest.Node, bool]) })
	inPart := func(part *manifest.Object) bool {
		return known.Get(part.Root, func() bool { return part.MayHold(test) })
	}
	return func(o *manifest.Object) bool {
		parts, text := o.MadeFrom()
		return slices.ContainsFunc(parts, inPart) || test(text)
	}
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

// IsEmpty reports whether the input has no object at all.
func (x *Index) IsEmpty() bool { return len(x.objects) == 0 }

// Changed returns the objects that a fix has made or edited.
func (x *Index) Changed() []*manifest.Object { return x.Where((*manifest.Object).Changed) }

// Find returns the object that from means by a name. If that is in doubt,
// because several could be meant or because it belongs to another build or
// cluster, Find returns nil and the objects in question. If the input has no
// such object it returns neither.
//
// No namespace is the same as "default"; for a cluster-scoped kind it is ignored.
func (x *Index) Find(from *manifest.Object, kind manifest.Kind, namespace, name string) (found *manifest.Object, doubts []*manifest.Object) {
	if o := x.sibling(from, kind, identify(kind, namespace, name)); o != nil {
		return o, nil
	}
	rivals := x.namesOf(kind).byName[identify(kind, namespace, name)]
	if rivals == nil {
		return nil, nil
	}
	found, doubts = rivals.choose(from.File, x.buildsOf(from))
	if found != nil && x.hasNearerTwin(from, found) {
		return nil, []*manifest.Object{found}
	}
	return found, doubts
}

// hasNearerTwin reports whether found lies beside another object with the name
// of from: the two are then alternatives, and found goes with the other.
func (x *Index) hasNearerTwin(from, found *manifest.Object) bool {
	twins := x.namesOf(from.Kind).byName[identify(from.Kind, from.Namespace, from.Name)]
	if twins == nil || len(twins.all) < 2 || found.File.Role == manifest.Context || len(from.File.Builds) > 0 {
		return false
	}
	place, _ := twins.nearest(found.File)
	return place != "" && !slices.Contains(places(from.File), place)
}

// Near returns, in input order, the objects of a kind that are deployed with
// from: of each name the one that Find would choose. Callers that get the same
// objects often get the same slice, so do not modify it.
func (x *Index) Near(from *manifest.Object, kind manifest.Kind) []*manifest.Object {
	n := x.namesOf(kind)
	key := nearKey{kind: kind, builds: strings.Join(x.buildsOf(from), "\x00"), site: Site(from.File)}
	if n.contested {
		key.file = from.File
	}
	near := x.near.Get(key, func() (near []*manifest.Object) {
		for _, rivals := range n.inOrder {
			if o, _ := rivals.choose(from.File, x.buildsOf(from)); o != nil {
				near = append(near, o)
			}
		}
		return preferPlain(near)
	})
	return x.withSiblings(from, kind, near)
}

// Around returns the objects of a kind that may be in the cluster of from,
// whatever build deploys them: those of Near, and any of another name that are
// not for another site.
func (x *Index) Around(from *manifest.Object, kind manifest.Kind) []*manifest.Object {
	if !x.Has(kind) {
		return nil
	}
	near := x.Near(from, kind)
	taken := map[identity]bool{}
	for _, o := range near {
		taken[identify(kind, o.Namespace, o.Name)] = true
	}
	others := slices.DeleteFunc(slices.Clone(cmp.Or(x.whole, x).All(kind)), func(o *manifest.Object) bool { return taken[identify(kind, o.Namespace, o.Name)] })
	return slices.Concat(near, sameSite(others, from.File))
}

// Has reports whether any build has an object of a kind.
func (x *Index) Has(kind manifest.Kind) bool {
	return len(x.byKind[kind]) > 0 || x.whole != nil && x.whole.Has(kind)
}

type nearKey struct {
	kind         manifest.Kind
	builds, site string
	file         *manifest.File
}

type identity struct{ namespace, name string }

func identify(kind manifest.Kind, namespace, name string) identity {
	if namespace == "default" || slices.Contains(clusterScoped, kind) {
		namespace = ""
	}
	return identity{namespace, name}
}

// names groups the objects of one kind by name.
type names struct {
	byName    map[identity]*rivals
	inOrder   []*rivals
	contested bool // some name has several objects
}

func (x *Index) namesOf(kind manifest.Kind) *names {
	return x.names.Get(kind, func() *names {
		n := &names{byName: map[identity]*rivals{}}
		for _, o := range x.All(kind) {
			id := identify(kind, o.Namespace, o.Name)
			if n.byName[id] == nil {
				n.byName[id] = &rivals{}
				n.inOrder = append(n.inOrder, n.byName[id])
			} else {
				n.contested = true
			}
			n.byName[id].all = append(n.byName[id].all, o)
		}
		for _, r := range n.inOrder {
			r.all = preferPlain(r.all)
		}
		n.addPreviousNames(x.byKind[kind])
		return n
	})
}

func (n *names) addPreviousNames(objects []*manifest.Object) {
	earlier := map[identity]*rivals{}
	for _, o := range objects {
		if o.Annotation(PreviousNames) == "" {
			continue
		}
		namespaces := append(strings.Split(o.Annotation(previousNamespaces), ","), o.Namespace)
		for _, name := range strings.Split(o.Annotation(PreviousNames), ",") {
			for _, namespace := range namespaces {
				id := identify(o.Kind, namespace, name)
				if earlier[id] == nil {
					earlier[id] = &rivals{}
				}
				if !slices.Contains(earlier[id].all, o) {
					earlier[id].all = append(earlier[id].all, o)
				}
			}
		}
	}
	for id, r := range earlier {
		if n.byName[id] == nil {
			n.byName[id] = r
		}
	}
}

package rule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

var clusterScoped = []manifest.Kind{Namespace, Node, PersistentVolume, StorageClass, CSINode, CRD}

// PreviousNames is kustomize's note of what an object was called. A function
// sees an object renamed before the references to it are.
const PreviousNames = "internal.config.kubernetes.io/previousNames"

const previousNamespaces = "internal.config.kubernetes.io/previousNamespaces"

// place returns the file that tells which objects go with o.
func (x *Index) place(o *manifest.Object) *manifest.File { return cmp.Or(x.home, o.File) }

// Viewpoint returns a key that is the same for objects which see the same others.
func (x *Index) Viewpoint(o *manifest.Object) *manifest.File {
	if o.Wrapper != nil {
		return o.File
	}
	return x.place(o)
}

// Together reports whether two objects are surely rendered for one cluster.
func (x *Index) Together(a, b *manifest.Object) bool {
	return x.home != nil && a.File.Home == x.home && b.File.Home == x.home
}

// Find returns the object that from means by a name. If that is in doubt,
// because several could be meant or because it belongs to another build or
// cluster, Find returns nil and the objects in question. If the input has no
// such object it returns neither.
//
// No namespace is the same as "default"; for a cluster-scoped kind it is ignored.
func (x *Index) Find(from *manifest.Object, kind manifest.Kind, namespace, name string) (found *manifest.Object, doubts []*manifest.Object) {
	id := identify(kind, namespace, name)
	if o := x.sibling(from, kind, id); o != nil {
		return o, nil
	}
	for layer := range x.Layers() {
		if !layer.hasOwn(kind) || layer.namesOf(kind).byName[id] == nil {
			continue
		}
		found, doubts = layer.choose(layer.namesOf(kind).byName[id], x.place(from))
		if found != nil && x.home == nil && x.hasNearerTwin(from, found) {
			return nil, []*manifest.Object{found}
		}
		break
	}
	return found, doubts
}

func (x *Index) hasOwn(kind manifest.Kind) bool { return x.byKind[kind] != nil }

func (x *Index) choose(d *duplicates, from *manifest.File) (*manifest.Object, []*manifest.Object) {
	if x.home != nil {
		return theOne(d.all, true)
	}
	return d.choose(from)
}

// hasNearerTwin reports whether found lies beside another object with the name
// of from: the two are then alternatives, and found goes with the other.
func (x *Index) hasNearerTwin(from, found *manifest.Object) bool {
	twins := x.namesOf(from.Kind).byName[identityOf(from)]
	if twins == nil || len(twins.all) < 2 || found.File.Role == manifest.Context || len(from.File.Builds) > 0 || isInClustersOf(found, from.File) {
		return false
	}
	place, _ := twins.nearest(found.File)
	return place != "" && !slices.Contains(places(from.File), place)
}

// Near returns, in input order, the objects of a kind that are deployed with
// from: of each name the one that Find would choose. Callers that get the same
// objects often get the same slice, so do not modify it.
func (x *Index) Near(from *manifest.Object, kind manifest.Kind) []*manifest.Object {
	return x.withSiblings(from, kind, x.nearPlace(x.place(from), kind))
}

type nearKey struct {
	kind                   manifest.Kind
	builds, clusters, site string
	file                   *manifest.File
}

func (x *Index) nearPlace(from *manifest.File, kind manifest.Kind) []*manifest.Object {
	if !x.hasOwn(kind) {
		if x.outer == nil {
			return nil
		}
		return x.outer.nearPlace(from, kind)
	}
	n, key := x.namesOf(kind), nearKey{kind: kind, builds: strings.Join(from.Builds, "\x00")}
	if !n.subset.isEverywhere() {
		key.clusters, key.site = strings.Join(from.Clusters, "\x00"), Site(from)
	}
	if n.ambiguous || from.Role == manifest.Context {
		key.file = from
	}
	return x.near.Get(key, func() (near []*manifest.Object) {
		seen := map[*duplicates]bool{}
		for _, o := range n.subset.mayGoWith(from) {
			if d := n.byName[identityOf(o)]; !seen[d] {
				seen[d] = true
				if chosen, _ := x.choose(d, from); chosen != nil {
					near = append(near, chosen)
				}
			}
		}
		if x.outer != nil {
			near = append(near, slices.DeleteFunc(slices.Clone(x.outer.nearPlace(from, kind)), func(o *manifest.Object) bool {
				return seen[n.byName[identityOf(o)]]
			})...)
		}
		return preferPlain(near)
	})
}

// Around returns the objects of a kind that may be in the cluster of from,
// whatever deploys them: those of Near, and any of another name that are not
// known to be for another cluster.
func (x *Index) Around(from *manifest.Object, kind manifest.Kind) []*manifest.Object {
	near, place := x.Near(from, kind), x.place(from)
	var others []*manifest.Object
	switch {
	case x.others != nil:
		others = x.others(kind)
	case x.home == nil:
		others = x.Own(kind)
	}
	if len(others) == 0 {
		return slices.Clone(near)
	}
	taken := map[identity]bool{}
	for _, o := range near {
		taken[identityOf(o)] = true
	}
	around, forms := slices.Clone(near), map[identity][]*manifest.Node{}
	for _, o := range sameSite(others, place) {
		// Several builds may render one object alike.
		if id := identityOf(o); !taken[id] && !isForOtherClusters(o, place) && !slices.ContainsFunc(forms[id], o.Root.Equal) {
			around, forms[id] = append(around, o), append(forms[id], o.Root)
		}
	}
	return around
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
	byName map[identity]*duplicates
	subset *Subset
	// ambiguous means that some name has several objects, of which a file's folder picks one.
	ambiguous bool
}

func (x *Index) namesOf(kind manifest.Kind) *names {
	return x.holder(kind).names.Get(kind, func() *names {
		n := &names{byName: map[identity]*duplicates{}, subset: x.Subset(x.Own(kind))}
		for _, o := range x.Own(kind) {
			id := identityOf(o)
			if n.byName[id] == nil {
				n.byName[id] = &duplicates{}
			} else if x.home == nil && (o.File.Role != manifest.Context || n.byName[id].all[0].File.Role != manifest.Context) {
				n.ambiguous = true
			}
			n.byName[id].all = append(n.byName[id].all, o)
		}
		for _, d := range n.byName {
			d.all = preferPlain(d.all)
		}
		n.addPreviousNames(x.Own(kind))
		return n
	})
}

func (n *names) addPreviousNames(objects []*manifest.Object) {
	earlier := map[identity]*duplicates{}
	for _, o := range objects {
		if o.Annotation(PreviousNames) == "" {
			continue
		}
		namespaces := append(strings.Split(o.Annotation(previousNamespaces), ","), o.Namespace)
		for _, name := range strings.Split(o.Annotation(PreviousNames), ",") {
			for _, namespace := range namespaces {
				id := identify(o.Kind, namespace, name)
				if earlier[id] == nil {
					earlier[id] = &duplicates{}
				}
				if !slices.Contains(earlier[id].all, o) {
					earlier[id].all = append(earlier[id].all, o)
				}
			}
		}
	}
	for id, d := range earlier {
		if n.byName[id] == nil {
			n.byName[id] = d
		}
	}
}

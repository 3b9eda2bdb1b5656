package rule

import (
	"iter"
	"path"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Subset is some objects of one kind, from any number of clusters. Asking for
// those of one cluster does not cost a look at the others.
type Subset struct {
	objects []*manifest.Object
	// The rest hold positions in objects.
	byCluster map[string][]int
	// free are in no known cluster, and bound are the others.
	free, bound shelves
}

// shelves sort objects by the builds and folders that tell where they go.
type shelves struct {
	everywhere      []int
	byBuild, bySite map[string][]int
	// byParent has those of all the sites in a folder.
	byParent map[string][]int
}

func appendTo(m *map[string][]int, key string, i int) {
	if *m == nil {
		*m = map[string][]int{}
	}
	(*m)[key] = append((*m)[key], i)
}

// Subset returns that of some objects of x, which are not those of its outer layers.
func (x *Index) Subset(objects []*manifest.Object) *Subset {
	s := &Subset{objects: objects}
	for i, o := range objects {
		shelves := &s.free
		for _, cluster := range o.File.Clusters {
			appendTo(&s.byCluster, cluster, i)
			shelves = &s.bound
		}
		for _, build := range o.File.Builds {
			appendTo(&shelves.byBuild, build, i)
		}
		switch site := Site(o.File); {
		case x.home != nil || o.File.Role == manifest.Context || site == "" && len(o.File.Builds) == 0:
			shelves.everywhere = append(shelves.everywhere, i)
		case len(o.File.Builds) == 0:
			appendTo(&shelves.bySite, site, i)
			appendTo(&shelves.byParent, path.Dir(site), i)
		}
	}
	return s
}

// isEverywhere reports whether no member is for only some builds, sites or clusters.
func (s *Subset) isEverywhere() bool { return len(s.free.everywhere) == len(s.objects) }

// mayGoWith returns, in order, all but the members that are for another build, site or cluster.
func (s *Subset) mayGoWith(from *manifest.File) []*manifest.Object {
	if from.Role == manifest.Context || s.isEverywhere() {
		return s.objects
	}
	positions := s.free.mayGoWith(from)
	if len(from.Clusters) == 0 {
		positions = append(positions, s.bound.mayGoWith(from)...)
	}
	for _, cluster := range from.Clusters {
		positions = append(positions, s.byCluster[cluster]...)
	}
	slices.Sort(positions)
	var objects []*manifest.Object
	for _, i := range slices.Compact(positions) {
		objects = append(objects, s.objects[i])
	}
	return objects
}

func (s shelves) mayGoWith(from *manifest.File) []int {
	site := Site(from)
	positions := slices.Concat(s.everywhere, s.bySite[site])
	for _, build := range from.Builds {
		positions = append(positions, s.byBuild[build]...)
	}
	for parent, members := range s.byParent {
		if site == "" || parent != path.Dir(site) {
			positions = append(positions, members...)
		}
	}
	return positions
}

// Among yields the members of s that from means by their names, as Find has it.
func (x *Index) Among(from *manifest.Object, s *Subset) iter.Seq[*manifest.Object] {
	return func(yield func(*manifest.Object) bool) {
		for _, o := range s.mayGoWith(x.place(from)) {
			if found, _ := x.Find(from, o.Kind, o.Namespace, o.Name); found == o && !yield(o) {
				return
			}
		}
	}
}

package rule

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
)

var (
	// The folders inside one of these are taken for different clusters...
	siteParents = []string{"clusters", "environments", "envs", "overlays", "sites"}
	// ...except these, which all of them may use.
	commonFolders = []string{"base", "common", "shared", "all"}
	// ClusterState are the kinds that, exported from a cluster, describe it for every build.
	ClusterState = []manifest.Kind{Node, CSINode, PersistentVolume, CRD}
)

// duplicates are objects of one kind and name. At most one of them is deployed
// with any other object.
type duplicates struct {
	all []*manifest.Object

	once      sync.Once
	byPlace   map[string][]*manifest.Object // outside any build
	byBuild   map[string][]*manifest.Object
	byCluster map[string][]*manifest.Object // outside any build
	context   []*manifest.Object
}

func (d *duplicates) sort() {
	d.once.Do(func() {
		d.byPlace, d.byBuild, d.byCluster = map[string][]*manifest.Object{}, map[string][]*manifest.Object{}, map[string][]*manifest.Object{}
		for _, o := range d.all {
			for _, build := range o.File.Builds {
				d.byBuild[build] = append(d.byBuild[build], o)
			}
			if o.File.Role == manifest.Context {
				d.context = append(d.context, o)
			} else if len(o.File.Builds) == 0 {
				for _, place := range places(o.File) {
					d.byPlace[place] = append(d.byPlace[place], o)
				}
				for _, cluster := range o.File.Clusters {
					d.byCluster[cluster] = append(d.byCluster[cluster], o)
				}
			}
		}
	})
}

// choose returns the one that goes with from, or else those in doubt. What is
// being deployed counts before what --with says is there already.
func (d *duplicates) choose(from *manifest.File) (*manifest.Object, []*manifest.Object) {
	if only := d.all[0]; len(d.all) == 1 && (only.File == from || only.File.Role == manifest.Context && len(only.File.Clusters) == 0) {
		return only, nil
	}
	d.sort()
	candidates := union(d.byBuild, from.Builds)
	if len(candidates) == 1 && !includes(candidates[0].File.Builds, from.Builds) {
		return nil, candidates // some build has from without it
	}
	if len(candidates) == 0 && from.Role == manifest.Context && len(d.context) == 0 && len(d.all) == 1 {
		candidates = d.all
	}
	if len(candidates) == 0 && (len(from.Builds) == 0 || slices.Contains(ClusterState, d.all[0].Kind)) {
		if candidates = union(d.byCluster, from.Clusters); len(candidates) != 1 {
			_, candidates = d.nearest(from)
			candidates = sameSite(candidates, from)
		}
	}
	if len(candidates) == 0 {
		candidates = inClustersOf(d.context, from)
	}
	if len(candidates) == 0 {
		return nil, d.all
	}
	found, doubts := theOne(candidates, slices.Contains(ClusterState, candidates[0].Kind) || candidates[0].File.Role == manifest.Context)
	if found != nil && len(candidates) == 1 && len(found.File.Clusters) > 0 && !includes(found.File.Clusters, from.Clusters) {
		return nil, candidates // some cluster has from without it
	}
	return found, doubts
}

// theOne returns the only candidate. The same object given twice is no doubt, if none would be edited.
func theOne(candidates []*manifest.Object, readOnly bool) (*manifest.Object, []*manifest.Object) {
	for _, o := range candidates[1:] {
		if !readOnly || !o.Root.Equal(candidates[0].Root) {
			return nil, candidates
		}
	}
	return candidates[0], nil
}

func union(lists map[string][]*manifest.Object, keys []string) (all []*manifest.Object) {
	seen := map[*manifest.Object]bool{}
	for _, key := range keys {
		for _, o := range lists[key] {
			if !seen[o] {
				seen[o], all = true, append(all, o)
			}
		}
	}
	return all
}

// nearest returns the smallest place around from that holds duplicates outside any build.
func (d *duplicates) nearest(from *manifest.File) (string, []*manifest.Object) {
	d.sort()
	for _, place := range places(from) {
		if found := inClustersOf(d.byPlace[place], from); len(found) > 0 {
			return place, found
		}
	}
	return "", nil
}

// inClustersOf leaves out the objects that are known to go only to other clusters than from.
func inClustersOf(objects []*manifest.Object, from *manifest.File) []*manifest.Object {
	if len(from.Clusters) == 0 {
		return objects
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return isForOtherClusters(o, from) })
}

func isForOtherClusters(o *manifest.Object, from *manifest.File) bool {
	isShared := func(cluster string) bool { return includes(from.Clusters, []string{cluster}) }
	return len(from.Clusters) > 0 && len(o.File.Clusters) > 0 && !slices.ContainsFunc(o.File.Clusters, isShared)
}

// isInClustersOf reports whether o is known to go wherever from does.
func isInClustersOf(o *manifest.Object, from *manifest.File) bool {
	return len(from.Clusters) > 0 && includes(o.File.Clusters, from.Clusters)
}

func sameSite(objects []*manifest.Object, from *manifest.File) []*manifest.Object {
	own := Site(from)
	if own == "" {
		return objects
	}
	parent := path.Dir(own)
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		other := Site(o.File)
		return other != "" && other != own && path.Dir(other) == parent
	})
}

func includes(sorted, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(w string) bool {
		_, ok := slices.BinarySearch(sorted, w)
		return !ok
	})
}

// places returns the file's path and each folder above it, innermost first.
func places(f *manifest.File) []string {
	all := []string{path.Join("/", f.Path)}
	for all[len(all)-1] != "/" {
		all = append(all, path.Dir(all[len(all)-1]))
	}
	return all
}

// Site returns the folder of the one cluster that a file is for, if its path says.
func Site(f *manifest.File) string {
	for dir := path.Dir(cmp.Or(f.Home, f).Path); ; {
		end := strings.LastIndexByte(dir, '/')
		if end < 0 {
			return ""
		}
		if slices.Contains(siteParents, path.Base(dir[:end])) && !slices.Contains(commonFolders, dir[end+1:]) {
			return dir
		}
		dir = dir[:end]
	}
}

package cluster

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A claimIndex is what one layer of the index says of claims.
type claimIndex struct {
	// exported has the volume of each claim that is given for reference, which the
	// manifest of that claim does not name. Claims of one name may be of several
	// clusters, and tell nothing.
	exported map[ClaimName]string
	// reserved has the volumes that name each claim.
	reserved map[ClaimName]*rule.Subset
	names    []ClaimName // sorted
}

type claimIndexKey struct{}

func (s *Snapshot) claimIndexes() iter.Seq[*claimIndex] {
	return perLayer(s, claimIndexKey{}, newClaimIndex)
}

func newClaimIndex(x *rule.Index) *claimIndex {
	c := &claimIndex{exported: map[ClaimName]string{}, reserved: map[ClaimName]*rule.Subset{}}
	reserved := map[ClaimName][]*manifest.Object{}
	for _, pv := range x.Own(rule.PersistentVolume) {
		if ref := pv.Root.Get("spec", "claimRef"); ref.IsSet() && !isReleased(pv) {
			name := ClaimName{cmp.Or(ref.Get("namespace").Text(), metav1.NamespaceDefault), ref.Get("name").Text()}
			reserved[name] = append(reserved[name], pv)
		}
	}
	for name, volumes := range reserved {
		c.reserved[name] = x.Subset(volumes)
	}
	c.names = slices.Collect(maps.Keys(reserved))
	for _, pvc := range x.Own(rule.PersistentVolumeClaim) {
		name := ClaimName{workload.NamespaceOf(pvc), pvc.Name}
		c.names = append(c.names, name)
		if _, seen := c.exported[name]; seen && pvc.File.Role == manifest.Context {
			c.exported[name] = ""
		} else if pvc.File.Role == manifest.Context {
			c.exported[name] = pvc.Root.Get("spec", "volumeName").Text()
		}
	}
	c.names = sortedNames(c.names)
	return c
}

func sortedNames(names []ClaimName) []ClaimName {
	slices.SortFunc(names, func(a, b ClaimName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(names)
}

func (s *Snapshot) boundInExport(name ClaimName) string {
	for c := range s.claimIndexes() {
		if volume, ok := c.exported[name]; ok {
			return volume
		}
	}
	return ""
}

// reservedFor returns the one volume whose claimRef names a claim.
func (s *Snapshot) reservedFor(from *manifest.Object, name ClaimName, pvc *manifest.Object) (found *manifest.Object) {
	for c := range s.claimIndexes() {
		if c.reserved[name] == nil {
			continue
		}
		for pv := range s.Among(from, c.reserved[name]) {
			if wanted := pv.Root.Get("spec", "claimRef", "uid").Text(); pvc != nil && wanted != "" {
				if uid := pvc.Root.Get("metadata", "uid").Text(); uid != "" && uid != wanted {
					continue // it was for an earlier claim of that name
				}
			}
			if found != nil {
				return nil
			}
			found = pv
		}
	}
	return found
}

// ClaimNames returns, sorted, the claims that the input or a volume in it names
// in a namespace or, if that is empty, in all. They may be any cluster's: Bind tells.
// Do not modify the slice.
func (s *Snapshot) ClaimNames(namespace string) (names []ClaimName) {
	for c := range s.claimIndexes() {
		if own := c.namesIn(namespace); len(names) == 0 {
			names = own
		} else if len(own) > 0 {
			names = sortedNames(slices.Concat(names, own))
		}
	}
	return names
}

func (c *claimIndex) namesIn(namespace string) []ClaimName {
	if namespace == "" {
		return c.names
	}
	start, _ := slices.BinarySearchFunc(c.names, namespace, func(n ClaimName, s string) int { return cmp.Compare(n.Namespace, s) })
	end := start
	for end < len(c.names) && c.names[end].Namespace == namespace {
		end++
	}
	return c.names[start:end]
}

package compare

import (
	"slices"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Site is the volumes that go with some subjects, and the nodes that they are held against.
type Site struct {
	Subject // the first of them
	// Candidates may be nil.
	Candidates *cluster.Candidates
	Volumes    []*cluster.Volume
}

// Sites returns one for each cluster of subjects.
func Sites(subjects []Subject) (sites []Site) {
	type key struct {
		cluster    string
		candidates *cluster.Candidates
	}
	seen := map[key]bool{}
	for _, s := range subjects {
		site := Site{Subject: s, Candidates: s.Scheduler.Candidates(s.Object)}
		if k := (key{s.Cluster, site.Candidates}); !seen[k] {
			for _, pv := range s.Scheduler.Near(s.Object, rule.PersistentVolume) {
				site.Volumes = append(site.Volumes, s.Scheduler.Volume(pv))
			}
			seen[k], sites = true, append(sites, site)
		}
	}
	return sites
}

// A Stranding is the volumes that a change to a pool leaves with no node, whether or not a known pod mounts them.
type Stranding struct {
	Pool    string
	Volumes []*manifest.Object
}

// Stranded returns those of a site after a change.
func (s Site) Stranded() (all []Stranding) {
	c := s.Candidates
	if c == nil || len(c.Nodes) == 0 || c.Retired.Empty() {
		return nil
	}
	for _, v := range s.Volumes {
		reach := c.Match(v.Selectors...)
		if len(v.Selectors) == 0 || reach.Empty() || !reach.Without(c.Retired).Empty() {
			continue
		}
		if pool := c.Owner(reach.First()); pool.Deleted || pool.Former != nil {
			i := slices.IndexFunc(all, func(other Stranding) bool { return other.Pool == titleOf(pool) })
			if i < 0 {
				i, all = len(all), append(all, Stranding{Pool: titleOf(pool)})
			}
			all[i].Volumes = append(all[i].Volumes, v.Object)
		}
	}
	return all
}

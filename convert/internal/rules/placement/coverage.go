package placement

import (
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

const (
	hasPlaceholder = "it has a placeholder; give berth the rendered result"
	aimsAtNoPool   = "it names no pool, nor a label of one in its build, and pools are only a part of a cluster; give the Nodes with --with"
)

func (c checker) notJudged(o *manifest.Object, at manifest.Path, reason string) {
	c.pass.Cover(rule.Finding{Object: o, At: at}, rule.Coverage{Reason: reason})
}

func (c checker) count(where rule.Finding, coverage rule.Coverage, f *schedule.Fit) {
	if candidates := c.Candidates(f.Object); candidates != nil {
		coverage.Against = c.against.Get(candidates, func() *[]rule.Candidate {
			c.checkMixed(candidates)
			return listCandidates(candidates)
		})
	}
	c.pass.Cover(where, coverage)
}

func listCandidates(c *cluster.Candidates) *[]rule.Candidate {
	var list []rule.Candidate
	for _, node := range c.Nodes {
		list = append(list, rule.Candidate{Object: node})
	}
	for _, pool := range c.Pools {
		if !pool.Deleted {
			list = append(list, rule.Candidate{Object: pool.Object, Pool: pool.Title})
		}
	}
	return &list
}

// coverPods records what the rule could make of one set.
func (c checker) coverPods(f *schedule.Fit) {
	if f.AllScheduled {
		if len(f.NodeAffinity) > 0 {
			c.notJudged(f.Object, f.At, "the export shows no pod left to schedule")
		}
		return
	}
	c.count(rule.Finding{Object: f.Object, At: f.At}, rule.Coverage{Template: f.At.String() + " " + f.Who}, f)
	for _, a := range f.NodeAffinity {
		if a.Unknown && c.pass.IsSubject(a.Object) {
			c.notJudged(a.Object, a.At, hasPlaceholder)
		}
	}
	if f.TargetsNoPool && len(f.NodeAffinity) > 0 {
		if a := f.NodeAffinity[0]; !a.Unknown && c.pass.IsSubject(a.Object) {
			c.notJudged(a.Object, a.At, aimsAtNoPool)
		}
	}
	if t := f.Tolerations; t.Unknown && t.At != nil && workload.TolerationsAt(t.Object, t.At).Unknown && t.Object.Get(t.At).IsList() {
		c.notJudged(t.Object, t.At, hasPlaceholder)
	}
}

// fieldsRead is what went into the fits of a run. It is filled on all cores, and read after that.
type fieldsRead struct {
	mutex     sync.Mutex
	paths     map[*manifest.Object][]manifest.Path
	makesPods map[*manifest.Object]bool
}

// noteRead records the fields behind the fits of o, which may be those of other objects.
func (s *clusterState) noteRead(o *manifest.Object) {
	fits := slices.Concat(s.FitsOf(o)...)
	s.read.mutex.Lock()
	defer s.read.mutex.Unlock()
	add := func(o *manifest.Object, at manifest.Path) {
		if at != nil && !slices.ContainsFunc(s.read.paths[o], at.Under) {
			s.read.paths[o] = append(s.read.paths[o], at)
		}
	}
	for _, f := range fits {
		s.read.makesPods[o] = true
		add(f.Tolerations.Object, f.Tolerations.At)
		if f.RuntimeClass.Value != "" {
			add(s.RuntimeClassOf(f.PodSet), manifest.Path{"scheduling"})
		}
		for _, at := range f.Overruled {
			add(o, at)
		}
		for _, note := range f.Notes {
			add(note.Object, note.At)
		}
		for _, filter := range f.Filters {
			add(filter.Source().Object, filter.Source().At)
		}
	}
}

func (r *fieldsRead) has(o *manifest.Object, at manifest.Path) bool {
	return slices.ContainsFunc(r.paths[o], at.Overlaps)
}

// checkTheRest goes through the placement that no set of pods has accounted for.
func (s *clusterState) checkTheRest(p *rule.Pass) {
	isDue := func(o *manifest.Object) bool { return p.IsDue(o) && o.Kind != rule.CRD && workload.MayHavePlaces(o) }
	objects := slices.Concat(p.Due(isDue), slices.DeleteFunc(slices.Clone(p.Values()), func(o *manifest.Object) bool { return !isDue(o) }))
	p.Each(objects, func(p *rule.Pass, o *manifest.Object) {
		c, found := checker{clusterState: s, pass: p}, workload.Search(o)
		switch volumeAffinity := (manifest.Path{"spec", "nodeAffinity"}); {
		case p.Ignores(o):
			for _, place := range firstOfEachHolder(found.Places) {
				c.notJudged(o, place.At, "its object has the annotation "+rule.IgnoreAnnotation)
			}
		case o.Kind == rule.PersistentVolume:
			if o.Has(volumeAffinity) && !s.read.has(o, volumeAffinity) {
				c.notJudged(o, volumeAffinity, "no pod that was checked is bound to this volume")
			}
		case !c.coveredByOwner(o):
			c.checkByShape(o, found)
		}
	})
}

func firstOfEachHolder(places []workload.Place) (first []workload.Place) {
	for _, place := range places {
		if !slices.ContainsFunc(first, func(p workload.Place) bool { return slices.Equal(p.Holder, place.Holder) }) {
			first = append(first, place)
		}
	}
	return first
}

package schedule

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

// admittedBy returns the candidates that pass all the filters. A pool's label may
// be one of a set, so it must meet the label filters with one choice: a pool in
// zones a and b does not fit a selector for a with a volume in b.
func (f *Fit) admittedBy(filters []Filter) cluster.Set {
	c := f.Candidates
	left := c.All
	for _, filter := range filters {
		left = left.And(filter.Admits(c))
	}
	if len(c.Pools) == 0 {
		return left
	}
	selectors := selectorsOf(labelFiltersIn(filters))
	if !shareLabel(selectors) {
		return left
	}
	return left.And(c.Existing).Or(left.Without(c.Existing).Where(func(i int) bool { return poolMeets(c.Pool(i), selectors, false) }))
}

func poolMeets(pool *cluster.Pool, selectors []*cluster.Selector, hopeful bool) bool {
	return search(selectors, corev1.NodeSelectorTerm{}, func(t corev1.NodeSelectorTerm) bool { return pool.Admits(t, hopeful) })
}

// shareLabel reports whether two requirements that must both hold may be about one label.
func shareLabel(selectors []*cluster.Selector) bool {
	var earlier []string
	for _, s := range selectors {
		others := len(earlier)
		for _, t := range slices.Concat(s.Terms, s.Translated) {
			own := len(earlier)
			for _, r := range t.MatchExpressions {
				key := cluster.CanonicalKey(r.Key)
				if slices.Contains(earlier[:others], key) || slices.Contains(earlier[own:], key) {
					return true
				}
				earlier = append(earlier, key)
			}
		}
	}
	return false
}

// aimedPool returns the position of a pool that the pods' own affinity asks for
// by its name or, if it is deployed with them, by a label that its author chose; or -1.
func (f *Fit) aimedPool() int {
	c, best, most := f.Candidates, -1, 0
	for i, pool := range c.Pools {
		hits, named := 0, false
		for _, a := range f.NodeAffinity {
			for _, t := range a.Value {
				for _, r := range t.MatchExpressions {
					isAsked := func(value string) bool { return slices.Contains(r.Values, value) && !workload.IsPlaceholder(value) }
					if r.Operator == corev1.NodeSelectorOpIn && slices.ContainsFunc(pool.AllMarks(r.Key), isAsked) {
						hits++
						named = named || a.NamesPool || slices.Contains(cluster.PoolLabels, r.Key)
					}
				}
			}
		}
		if hits > most && (named || pool.Deleted || slices.Contains(f.scheduler.Near(f.Object, pool.Object.Kind), pool.Object)) {
			best, most = len(c.Nodes)+i, hits
		}
	}
	return best
}

// mayFit reports whether pool i fits if an agent adds the labels that it does not name.
func (f *Fit) mayFit(i int) bool {
	for _, filter := range f.Filters {
		if _, isLabels := filter.(labelFilter); !isLabels && !filter.Admits(f.Candidates).Has(i) {
			return false
		}
	}
	return poolMeets(f.Candidates.Pool(i), f.Selectors(), true)
}

// hopefulPool returns the first pool that mayFit, or -1.
func (f *Fit) hopefulPool() int {
	return f.Candidates.All.Without(f.Candidates.Existing).Where(f.mayFit).First()
}

// poolAdvice says how the pool that the pods aim at fails a label filter, if it does.
func (f *Fit) poolAdvice(l labelFilter) string {
	c, i := f.Candidates, f.aimedPool()
	if i < 0 || l.Admits(c).Has(i) {
		return ""
	}
	return fmt.Sprintf("%s %s; change the pool, or %s", c.Name(i), l.WhyNot(c, i), l.Source().Title)
}

// capacityDoubt says why a node that the input does not show may take unschedulable pods.
func (f *Fit) capacityDoubt() string {
	c := f.Candidates
	if len(c.Nodes) == 0 {
		switch i := f.aimedPool(); {
		case !f.isConfinedToKnownPools():
			return "the input has no Nodes, and one that it does not show may have those labels: add them with --with"
		case !f.isBeside(c.Pool(i).Object):
			return fmt.Sprintf("%s of %s may be for another cluster: add the Nodes with --with", c.Name(i), c.Pool(i).Object.File.Name)
		}
		return ""
	}
	if doubt := f.exportDoubt(); doubt != "" || !f.acceptsNewNode() {
		return doubt
	}
	if i := f.hopefulPool(); i >= 0 {
		return fmt.Sprintf("the nodes of %s may get a label that it does not name", c.Name(i))
	}
	for i := range f.only(func(filter Filter) bool { _, isRoom := filter.(*nodeResources); return !isRoom }).Left.Without(c.Existing).Members() {
		if c.Pool(i).SizeInDoubt {
			return fmt.Sprintf("%s may make larger nodes than it has now", c.Name(i))
		}
	}
	if f.isConfinedToKnownPools() {
		return ""
	}
	return f.scheduler.Unread(f.PodSet, c)
}

// acceptsNewNode is false if the pods or their volumes name their nodes, as a new node has a new name.
func (f *Fit) acceptsNewNode() bool {
	return search(f.Selectors(), corev1.NodeSelectorTerm{}, func(t corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(t.MatchExpressions, cluster.NamesNodes) && !slices.ContainsFunc(t.MatchFields, cluster.NamesNodes)
	})
}

// isConfinedToKnownPools reports whether the pods name their pools, so that no other can help.
func (f *Fit) isConfinedToKnownPools() bool {
	return slices.ContainsFunc(cluster.PoolLabels, func(key string) bool {
		pools, confined := options(f.Selectors(), key)
		return confined && !slices.ContainsFunc(pools, func(pool string) bool { return !f.Candidates.Declares(key, pool) && !f.isRepelledBy(key, pool) })
	})
}

// isBeside reports whether a pool surely is for the pods' cluster, and not for another in the repository.
func (f *Fit) isBeside(pool *manifest.Object) bool {
	return pool.File.Role == manifest.Context || f.scheduler.Together(pool, f.Object) || path.Dir(pool.File.Path) == path.Dir(f.Object.File.Path)
}

// isRepelledBy reports whether a pool has Nodes and all have an untolerated taint, as its next one will.
func (f *Fit) isRepelledBy(key, pool string) bool {
	c := f.Candidates
	nodes := c.MatchLabel(workload.In(key, pool)).And(c.Existing)
	return !nodes.Empty() && slices.ContainsFunc(f.Filters, func(filter Filter) bool {
		_, isTaints := filter.(*taintToleration)
		return isTaints && !filter.Admits(c).Meets(nodes)
	})
}

// GrowingPool names a pool of the Nodes that are left, if the pods could use a new node of it.
func (f *Fit) GrowingPool() string {
	if f.Candidates == nil || !f.acceptsNewNode() || !f.Left.Without(f.Candidates.Existing).Empty() {
		return ""
	}
	for i := range f.Left.Members() {
		if _, pool := f.Candidates.PoolOf(i); pool != "" {
			return pool
		}
	}
	return ""
}

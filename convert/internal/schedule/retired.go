package schedule

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
)

// retired keeps pods off the pools that a change deletes, and off the Nodes that will be gone.
type retired struct{ Origin }

func retiredFilters(f *Fit) []Filter {
	c := f.Candidates
	if c == nil || c.Retired.Empty() {
		return nil
	}
	return []Filter{&retired{Origin{Title: "change of pools", Object: c.Owner(c.Retired.First()).Object}}}
}

// IsOfPools reports whether a filter comes from the state of the pools, and not from what the pods ask for.
func IsOfPools(filter Filter) bool {
	switch filter.(type) {
	case *retired, *poolGrowth, *nodeUnschedulable:
		return true
	}
	return false
}

func (*retired) Describe() string { return "the node must outlast it" }

func (*retired) Admits(c *cluster.Candidates) cluster.Set { return c.All.Without(c.Retired) }

func (*retired) WhyNot(c *cluster.Candidates, i int) string {
	if c.Owner(i).Emptied {
		return c.Owner(i).Title + " is scaled to zero"
	}
	if c.Owner(i).Deleted {
		return c.Owner(i).Title + " is deleted"
	}
	return c.Owner(i).Title + " replaces its nodes"
}

func (r *retired) Reason(c *cluster.Candidates, excluded cluster.Set) string {
	var fates []string
	for i := range excluded.Members() {
		if fate := r.WhyNot(c, i); !slices.Contains(fates, fate) {
			fates = append(fates, fate)
		}
	}
	return "going away (" + rule.List(fates) + ")"
}

func (*retired) Advice(f *Fit, wanted cluster.Set) string {
	pool := f.Candidates.Owner(wanted.First())
	if claims, _ := f.StrandedClaims(); claims != nil {
		return fmt.Sprintf("a volume does not move: back up the data of %s, or leave %s as it is", claims[0].Title, pool.Title)
	}
	return fmt.Sprintf("send the pods to another pool first, or leave %s as it is", pool.Title)
}

// onlyAsExported returns the Nodes that would take the pods if the export counted as it is.
func (f *Fit) onlyAsExported() cluster.Set {
	c := f.Candidates
	changed := c.Outdated.Or(c.Retired).And(c.Existing)
	for _, filter := range f.Filters {
		if !changed.Empty() {
			changed = changed.And(filter.Admits(c.AsExported()))
		}
	}
	return changed
}

// outdatedNote is for the reader who finds a Node in the export that seems to fit.
func (f *Fit) outdatedNote() string {
	c := f.Candidates
	nodes := f.onlyAsExported().And(c.Outdated)
	if nodes.Empty() {
		return ""
	}
	return fmt.Sprintf("; %s would do as exported, but %s now gives its nodes other labels or taints", c.Name(nodes.First()), c.Owner(nodes.First()).Title)
}

// exportDoubt is for a pool that has overruled Nodes with its name, but may be another cluster's.
// One that a change alters or deletes is not in doubt, as those Nodes fitted it until then.
func (f *Fit) exportDoubt() string {
	for i := range f.onlyAsExported().Members() {
		if pool := f.Candidates.Owner(i); !pool.Deleted && pool.Former == nil && !f.isBeside(pool.Object) {
			return fmt.Sprintf("%s of %s may be for another cluster", pool.Title, pool.Object.File.Name)
		}
	}
	return ""
}

// Outlived says why Karpenter makes no successor for the only Nodes that take the
// pods, as in "NodePool apps lacks tier". It is empty if the pods have a future.
func (f *Fit) Outlived() (why string, culprit *Origin) {
	c := f.Candidates
	if c == nil || f.PerNode || f.Left.Empty() || !f.acceptsNewNode() {
		return "", nil
	}
	for i := range f.Left.Members() {
		if c.Pool(i) != nil || c.Owner(i) == nil || !c.IsKarpenters(i) {
			return "", nil
		}
	}
	pool := len(c.Nodes) + slices.Index(c.Pools, c.Owner(f.Left.First()))
	if poolMeets(c.Pool(pool), f.Selectors(), true) || f.hopefulPool() >= 0 {
		return "", nil
	}
	for _, l := range labelFiltersIn(f.Filters) {
		if l.Source().Mount == nil && !l.Admits(c).Has(pool) {
			return c.Name(pool) + " " + l.WhyNot(c, pool), l.Source()
		}
	}
	return "", nil
}

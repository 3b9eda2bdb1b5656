package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

// A Diagnosis says why no node is left for an unschedulable Fit.
type Diagnosis struct {
	// Culprit is the filter most likely to be at fault.
	Culprit         Filter
	Message, Advice string
	// Contradiction means that no node could ever do.
	Contradiction bool
	// Doubt says why the pods may get a node after all, if they may.
	Doubt string
	// Related are the nodes that Advice lists.
	Related []*manifest.Object
}

// Diagnose explains an unschedulable Fit.
func (f *Fit) Diagnose() Diagnosis {
	isSure := func(filter Filter) bool { return filter.Source().Doubt == "" }
	if sure := f.only(isSure); sure.Unschedulable {
		d := sure.diagnose()
		if !d.Contradiction {
			d.Doubt = sure.capacityDoubt()
		}
		return d
	}
	d := f.diagnose()
	d.Doubt = d.Culprit.Source().Doubt
	for _, filter := range f.Filters {
		d.Doubt = cmp.Or(d.Doubt, filter.Source().Doubt)
	}
	return d
}

func (f *Fit) diagnose() Diagnosis {
	conflict := contradiction(labelFiltersIn(f.Filters))
	if conflict == nil {
		culprit, wanted := f.culprit()
		d := Diagnosis{Culprit: culprit, Message: f.fitError(true) + f.outdatedNote(), Advice: culprit.Advice(f, wanted)}
		switch culprit := culprit.(type) {
		case *nodeUnschedulable:
			d.Related = f.Candidates.Objects(wanted)
		case *nodeResources:
			d.Culprit = culprit.narrowed(f, wanted)
		}
		return d
	}
	d := Diagnosis{Culprit: conflict[len(conflict)-1], Advice: conflictAdvice(conflict), Contradiction: true}
	d.Message = cluster.Join(selectorsOf(conflict)) + " contradict each other"
	if len(conflict) == 1 {
		d.Message = conflict[0].selector().String() + " can match no node"
	}
	if f.Candidates != nil {
		d.Message += "; " + f.fitError(false)
	}
	return d
}

// fitError counts each node under the first filter that excludes it, as the
// scheduler does. Unless it is detailed, it names a label filter by its title alone.
func (f *Fit) fitError(detailed bool) string {
	var reasons []string
	c, left := f.Candidates, f.Candidates.All
	for i, filter := range f.Filters {
		excluded := left.Without(f.admittedBy(f.Filters[:i+1]))
		if excluded.Empty() {
			continue
		}
		left = left.Without(excluded)
		reason := filter.Reason(c, excluded)
		if _, isLabels := filter.(labelFilter); isLabels && !detailed {
			reason = "excluded by " + filter.Source().Title
		}
		reasons = append(reasons, fmt.Sprintf("%d %s", excluded.Count(), reason))
	}
	var totals []string
	if len(c.Nodes) > 0 {
		totals = append(totals, fmt.Sprintf("0/%d nodes", len(c.Nodes)))
	}
	if len(c.Pools) > 0 {
		totals = append(totals, fmt.Sprintf("0/%d pools", len(c.Pools)))
	}
	return strings.Join(totals, " and ") + " are available: " + strings.Join(reasons, ", ")
}

// culprit returns a label filter that no node meets or else the filter that
// takes the last node away, with the nodes that were left for it.
//
// The labels say which nodes the author wants, so they go first. The other
// filters go backwards: a toleration is no cure for a node that is too small.
// Nor is one for the control plane the cure for a pod that is too large for the rest.
func (f *Fit) culprit() (culprit Filter, wanted cluster.Set) {
	var order, others []Filter
	for _, filter := range f.Filters {
		_, isLabels := filter.(labelFilter)
		switch {
		case !isLabels:
			others = slices.Insert(others, 0, filter)
		case filter.Admits(f.Candidates).Empty():
			return filter, f.Candidates.All
		default:
			order = append(order, filter)
		}
	}
	wanted = f.Candidates.All
	order = append(order, others...)
	for i := range order {
		culprit = order[i]
		left := f.admittedBy(order[:i+1])
		if left.Empty() {
			break
		}
		wanted = left
	}
	if large, ok := filterOf[*nodeResources](f); ok && wanted.Without(f.Candidates.ControlPlane()).Empty() {
		if rest := f.only(func(filter Filter) bool { return filter != large }); !rest.Unschedulable {
			return large, rest.Left
		}
	}
	// Advice to label a node should name one that would then do.
	if usable := wanted.And(f.admittedBy(others)); !usable.Empty() {
		wanted = usable
	}
	return culprit, wanted
}

// titleBefore names the last of the pods' own label filters that comes before l.
func (f *Fit) titleBefore(l labelFilter) string {
	title := "the pod's constraints"
	for _, other := range labelFiltersIn(f.Filters) {
		if other == l {
			break
		}
		if other.Source().Mount == nil {
			title = other.Source().Title
		}
	}
	return title
}

func conflictAdvice(conflict []labelFilter) string {
	first, last := conflict[0].Source(), conflict[len(conflict)-1]
	switch m := last.Source().Mount; {
	case m != nil && first.Mount != nil && first.Mount != m:
		return "a pod's volumes must all be within reach of one node; back up the data of one claim, and replace it"
	case len(conflict) > 1:
		return last.conflictAdvice(first.Title)
	case len(last.selector().Terms) == 0:
		return "an empty term matches no node; fill it in, or remove the whole affinity to allow every node"
	}
	for _, t := range last.selector().Terms {
		for _, r := range t.MatchExpressions {
			switch {
			case possible(workload.AllOf(r)):
			case r.Operator != corev1.NodeSelectorOpGt && r.Operator != corev1.NodeSelectorOpLt:
				return "correct the key, operator and values of " + cluster.Describe(r)
			default:
				return fmt.Sprintf("%s compares whole numbers; correct %s", r.Operator, cluster.Describe(r))
			}
		}
	}
	return "a node must meet every expression of a term; list alternatives as values of one In, or as separate terms"
}

package schedule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/workload"
)

// Everywhere returns the fit against all the candidates of the input, even pools
// that the pods do not aim at, if the pods also asked for extra.
func (f *Fit) Everywhere(extra ...corev1.NodeSelectorRequirement) *Fit {
	whole := *f
	whole.Candidates = f.scheduler.Candidates(f.Object)
	if extra != nil {
		whole.Filters = append(slices.Clip(f.Filters), &nodeAffinity{newByLabels(&cluster.Selector{Terms: []corev1.NodeSelectorTerm{workload.AllOf(extra...)}})})
	}
	whole.evaluate()
	return &whole
}

// A Use says whether pods or a volume can be on the nodes with some label.
type Use int

// Unknown is for what has no Nodes to be held against, and does not speak of the label.
const (
	Never Use = iota
	Unknown
	Also
	Only
)

func lacking(key, value string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: []string{value}}
}

// bySelectors is the Use that shows without any Nodes.
func bySelectors(selectors []*cluster.Selector, key, value string) Use {
	switch {
	case !satisfiable(selectors, workload.In(key, value)):
		return Never
	case !satisfiable(selectors, lacking(key, value)):
		return Only
	}
	return Unknown
}

// UseOf says whether the pods can run on the nodes with a label, and whether on no others.
func (f *Fit) UseOf(key, value string) Use {
	use, all := bySelectors(f.Selectors(), key, value), f.Everywhere()
	switch c := all.Candidates; {
	case use != Unknown:
		return use
	case c == nil || len(c.Nodes) == 0 && !c.HasLabel(key):
		if f.Asking(key, value) != nil {
			return Also
		}
		return Unknown
	case f.Everywhere(workload.In(key, value)).Unschedulable:
		return Never
	case f.Everywhere(lacking(key, value)).Unschedulable && !f.TargetsNoPool:
		return Only
	}
	return Also
}

// Asking returns the first filter that names a label, or nil.
func (f *Fit) Asking(key, value string) Filter {
	for _, l := range labelFiltersIn(f.Filters) {
		for _, t := range l.selector().Terms {
			for _, r := range t.MatchExpressions {
				if cluster.CanonicalKey(r.Key) == cluster.CanonicalKey(key) && r.Operator == corev1.NodeSelectorOpIn && slices.Contains(r.Values, value) {
					return l
				}
			}
		}
	}
	return nil
}

// Confining returns the filter that keeps the pods off the last node without a label, or nil.
func (f *Fit) Confining(key, value string) Filter {
	elsewhere := f.Everywhere(lacking(key, value))
	if elsewhere.Candidates == nil {
		return nil
	}
	// What the author asks for says more than the taints that the rest has.
	others := slices.DeleteFunc(slices.Clone(f.Filters), func(filter Filter) bool { _, isLabels := filter.(labelFilter); return isLabels })
	order := elsewhere.Filters[len(f.Filters):]
	for _, l := range labelFiltersIn(f.Filters) {
		order = append(slices.Clip(order), l)
	}
	order = slices.Concat(order, others)
	for i, filter := range order {
		if i > 0 && elsewhere.admittedBy(order[:i+1]).Empty() {
			return filter
		}
	}
	return nil
}

// IsTied reports whether a volume with these selectors can be reached only from the nodes with a label. C may be nil.
func IsTied(selectors []*cluster.Selector, c *cluster.Candidates, key, value string) bool {
	if use := bySelectors(selectors, key, value); use != Unknown || c == nil || len(c.Nodes) == 0 || len(selectors) == 0 {
		return use == Only
	}
	reach := c.Match(selectors...).Without(c.Retired)
	return !reach.Empty() && !reach.Meets(c.MatchLabel(lacking(key, value)))
}

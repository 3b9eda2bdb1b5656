package schedule

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/workload"
)

// A Fit is where those pods of a set may run that mount the same volumes.
type Fit struct {
	// PodSet has what admission adds.
	*workload.PodSet
	Variant
	Filters []Filter
	// Candidates is nil if the input has none that tell of these pods. Otherwise Left has those that no filter excludes.
	Candidates *cluster.Candidates
	Left       cluster.Set
	// Unschedulable means that every candidate is excluded or, with none, that any would be.
	Unschedulable bool
	// TargetsNoPool means that the input has only pools, and the pods aim at none of them.
	TargetsNoPool bool

	scheduler *Scheduler
}

func (s *Scheduler) fit(p *workload.PodSet, v Variant) *Fit {
	f := &Fit{PodSet: p, Variant: v, Candidates: s.Candidates(p.Object), scheduler: s}
	for _, plugin := range plugins {
		if plugin.filters != nil {
			f.Filters = append(f.Filters, plugin.filters(f)...)
		}
	}
	// Pools with no Nodes are only a part of the cluster. They tell of the pods that aim at one.
	if c := f.Candidates; c != nil && len(c.Nodes) == 0 {
		if i := f.aimedPool(); i < 0 || f.mayFit(i) || !f.admittedBy(f.Filters).Empty() {
			f.Candidates, f.TargetsNoPool = nil, i < 0
		}
	}
	f.evaluate()
	return f
}

func (f *Fit) evaluate() {
	if f.Candidates == nil {
		f.Unschedulable = !satisfiable(f.Selectors())
		return
	}
	f.Left = f.admittedBy(f.Filters)
	f.Unschedulable = f.Left.Empty()
}

// only returns the fit that the filters which pass keep would give.
func (f *Fit) only(keep func(Filter) bool) *Fit {
	other := *f
	other.Filters = slices.DeleteFunc(slices.Clone(f.Filters), func(filter Filter) bool { return !keep(filter) })
	other.evaluate()
	return &other
}

// otherScheduler says why the default scheduler's checks of room may not apply, if they may not.
func (f *Fit) otherScheduler() string {
	if name := f.SchedulerName.Value; name != "" && name != corev1.DefaultSchedulerName {
		return "the scheduler " + name + " may check otherwise"
	}
	return ""
}

// With returns the fit of the same pods if they had only the mounts that pass keep.
func (f *Fit) With(keep func(*Mount) bool) *Fit {
	return f.scheduler.fit(f.PodSet, Variant{Claims: slices.DeleteFunc(slices.Clone(f.Claims), func(m *Mount) bool { return !keep(m) })})
}

// Subject names the pods for a message.
func (f *Fit) Subject() string { return cmp.Or(f.Which, f.Who) }

// Selectors returns what the filters ask of a node's labels.
func (f *Fit) Selectors() []*cluster.Selector { return selectorsOf(labelFiltersIn(f.Filters)) }

// OwnSelectors returns those of Selectors that no volume brings.
func (f *Fit) OwnSelectors() []*cluster.Selector {
	return selectorsOf(slices.DeleteFunc(labelFiltersIn(f.Filters), func(l labelFilter) bool { return l.Source().Mount != nil }))
}

// Reach returns the values of a label on the nodes where the pods may run, if
// those are known and all have it.
func (f *Fit) Reach(key string) (values []string, known bool) {
	c := f.Candidates
	if c == nil {
		return options(f.Selectors(), key)
	}
	values, known = c.Values(f.Left, key)
	if f.Left.Without(c.Existing).Empty() {
		return values, known
	}
	// Of a pool's values, the pods may ask for some.
	asked, confined := options(f.Selectors(), key)
	switch {
	case !confined:
		return values, known
	case !known:
		return asked, true
	}
	return slices.DeleteFunc(values, func(value string) bool { return !slices.Contains(asked, value) }), true
}

// OnlyNode names the node where the pods run, if they have no choice.
func (f *Fit) OnlyNode() string {
	if f.Candidates != nil {
		if f.Left.Count() != 1 || !f.Left.Meets(f.Candidates.Existing) {
			return ""
		}
		return f.Candidates.Name(f.Left.First())
	}
	if f.NodeName.Value != "" {
		return f.NodeName.Value
	}
	if hosts, known := options(f.Selectors(), corev1.LabelHostname); known && len(hosts) == 1 {
		return hosts[0]
	}
	// A placeholder for a host name stands for one node too.
	return f.Object.Get(f.At).Get("nodeSelector", corev1.LabelHostname).Text()
}

// SharesNode reports whether the pods of both fits may run on one node.
func (f *Fit) SharesNode(other *Fit) bool {
	if f.Candidates != nil && f.Candidates == other.Candidates {
		return f.Left.Meets(other.Left)
	}
	return satisfiable(slices.Concat(f.Selectors(), other.Selectors()))
}

// SharesValue reports whether the pods of both fits may run on nodes with one value of a label.
func (f *Fit) SharesValue(other *Fit, key string) bool {
	ours, known := f.Reach(key)
	theirs, alsoKnown := other.Reach(key)
	return !known || !alsoKnown || slices.ContainsFunc(ours, func(value string) bool { return slices.Contains(theirs, value) })
}

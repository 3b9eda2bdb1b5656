package schedule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
)

// PendingDaemons returns the Nodes for which a DaemonSet makes a pod that is
// too large or that admission sends elsewhere, and the filter that keeps it off.
func (f *Fit) PendingDaemons() (Filter, cluster.Set) {
	isLate := func(filter Filter) bool {
		_, isRoom := filter.(*nodeResources)
		_, isAffinity := filter.(*nodeAffinity)
		return isRoom || isAffinity && !filter.Source().Own
	}
	picked := f.only(func(filter Filter) bool { return !isLate(filter) }).Left.And(f.Candidates.Existing)
	for _, filter := range f.Filters {
		if pending := picked.Without(filter.Admits(f.Candidates)); filter.Source().Doubt == "" && !pending.Empty() {
			return filter, pending
		}
	}
	return nil, nil
}

// AwaitsAgent reports whether a DaemonSet has no node only for want of a label
// that an agent may put on a node of some pool, as on one with a GPU.
func (f *Fit) AwaitsAgent() bool {
	isAgents := func(r corev1.NodeSelectorRequirement) bool { return cluster.IsAgentLabel(r.Key) }
	asksForOne := func(filter Filter) bool {
		affinity, ok := filter.(*nodeAffinity)
		return ok && affinity.asks(isAgents)
	}
	return f.PerNode && f.Candidates != nil && slices.ContainsFunc(f.Filters, asksForOne) && f.hopefulPool() >= 0
}

// Repelled returns those of some candidates that only their taints exclude, and lists those taints.
func (f *Fit) Repelled(among cluster.Set) (repelled cluster.Set, taints string) {
	t, ok := filterOf[*taintToleration](f)
	if !ok {
		return f.Candidates.None(), ""
	}
	repelled = among.And(f.only(func(filter Filter) bool { return filter != t }).Left).Without(f.Left)
	return repelled, listTaints(t.untolerated(f.Candidates, repelled.Meets))
}

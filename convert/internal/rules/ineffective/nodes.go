package ineffective

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

var windows = workload.In(corev1.LabelOSStable, "windows")

// virtualNodes are the labels of nodes with no machine behind them, which run no DaemonSet.
var virtualNodes = []corev1.NodeSelectorRequirement{workload.In("eks.amazonaws.com/compute-type", "fargate"), workload.In("type", "virtual-kubelet")}

// surely returns the candidates that are known to have one of these labels.
func surely(c *cluster.Candidates, labels ...corev1.NodeSelectorRequirement) cluster.Set {
	set := c.None()
	for _, r := range labels {
		set = set.Or(c.MatchLabel(r).Where(func(i int) bool { return c.Pool(i) == nil || c.Pool(i).Requirements(r.Key) != nil }))
	}
	return set
}

// checkUnfitNodes warns of pods that are not kept off the nodes that cannot run them.
func (c checker) checkUnfitNodes(release []*schedule.Fit) {
	release = those(release, func(f *schedule.Fit) bool { return f.Candidates != nil && !hasUnknownChoice(f) })
	straddling := those(release, func(f *schedule.Fit) bool {
		on := surely(f.Candidates, windows)
		namesOS := slices.ContainsFunc(f.Selectors(), func(s *cluster.Selector) bool { return names(s.Terms, corev1.LabelOSStable) })
		return !namesOS && f.Left.Meets(on) && !f.Left.Without(on).Empty()
	})
	if len(straddling) > 0 {
		f := straddling[0]
		on := f.Left.And(surely(f.Candidates, windows))
		c.reportOnce(straddling, rule.Finding{
			Severity: rule.Warning, At: f.At, Related: f.Candidates.Objects(on),
			Message: fmt.Sprintf("nothing keeps %s to one operating system, so a Linux image may land on Windows (%s)", f.Who, rule.List(f.Candidates.Names(on))),
			Advice:  "select " + corev1.LabelOSStable + ", or taint the Windows nodes",
		})
	}
	daemons := those(release, func(f *schedule.Fit) bool { return f.PerNode && f.Left.Meets(surely(f.Candidates, virtualNodes...)) })
	if len(daemons) > 0 {
		f := daemons[0]
		label := virtualNodes[slices.IndexFunc(virtualNodes, func(r corev1.NodeSelectorRequirement) bool { return f.Left.Meets(surely(f.Candidates, r)) })]
		on := f.Left.And(surely(f.Candidates, label))
		c.reportOnce(daemons, rule.Finding{
			Severity: rule.Warning, At: f.At, Related: f.Candidates.Objects(on),
			Message: fmt.Sprintf("it makes pods for virtual nodes, which cannot run them (%s)", rule.List(f.Candidates.Names(on))),
			Advice:  fmt.Sprintf("add a required node affinity with %s NotIn %s", label.Key, label.Values[0]),
		})
	}
}

func names(terms []corev1.NodeSelectorTerm, key string) bool {
	return slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return cluster.CanonicalKey(r.Key) == key })
	})
}

func hasUnknownChoice(f *schedule.Fit) bool {
	return f.Tolerations.Unknown || f.RuntimeClass.Unknown || slices.ContainsFunc(f.NodeAffinity, func(a workload.NodeAffinity) bool { return a.Unknown })
}

// checkSkippedNodes notes a node agent that asks for every node, and that taints keep off some workers.
func (c checker) checkSkippedNodes(release []*schedule.Fit) {
	skipped := func(f *schedule.Fit) (cluster.Set, string) {
		nodes := f.Candidates
		return f.Repelled(nodes.All.Without(nodes.ControlPlane(), surely(nodes, windows), surely(nodes, virtualNodes...)))
	}
	agents := those(release, func(f *schedule.Fit) bool {
		if !f.PerNode || f.Candidates == nil || pools(f) != nil || f.NodeName.Value != "" {
			return false
		}
		_, isSlip := f.NearMiss() // which gets a warning
		nodes, _ := skipped(f)
		return !nodes.Empty() && !isSlip
	})
	if len(agents) == 0 {
		return
	}
	f := agents[0]
	nodes, taints := skipped(f)
	c.reportOnce(agents, rule.Finding{
		At: f.Tolerations.At, Related: f.Candidates.Objects(nodes),
		Message: fmt.Sprintf("it runs no pod on %s, as it does not tolerate %s", rule.List(f.Candidates.Names(nodes)), taints),
		Advice:  "if it should serve every node, add the toleration",
	})
}

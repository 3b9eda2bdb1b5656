package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

// A Taint is one taint with the candidates that have it.
type Taint struct {
	corev1.Taint
	On Set
}

// CordonTaint is what a pod must tolerate to run on a cordoned node.
var CordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// These taints go by themselves, or with their node, whose successor lacks them.
var (
	transientTaints = slices.Concat(autoscalerTaints, drainTaints, []string{
		corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeOutOfService,
		"node.cloudprovider.kubernetes.io/uninitialized", "node.cloudprovider.kubernetes.io/shutdown",
		"cloud.google.com/impending-node-termination", "NodeWithImpairedVolumes",
		"karpenter.sh/unregistered", "karpenter.sh/rebooting",
		"node.cluster.x-k8s.io/uninitialized", "remediator.kubernetes.azure.com/unschedulable",
	})
	transientDomains = []string{
		"ignore-taint.cluster-autoscaler.kubernetes.io", "startup-taint.cluster-autoscaler.kubernetes.io",
		"status-taint.cluster-autoscaler.kubernetes.io", "readiness.k8s.io",
	}
)

// drainTaints mark a Node that an autoscaler has cordoned in order to remove it.
var drainTaints = []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}

func hasTaint(node *manifest.Object, keys []string) bool {
	return slices.ContainsFunc(readTaints(node.Root.Get("spec", "taints")), func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

// needsToleration reports whether t keeps pods away for good.
func needsToleration(t corev1.Taint) bool {
	repels := t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	transient := slices.Contains(transientTaints, t.Key) || inDomain(t.Key, transientDomains...) || strings.HasSuffix(t.Key, "/agent-not-ready")
	return repels && !transient && !workload.IsPlaceholder(t.Key)
}

func readTaints(list *manifest.Node) (taints []corev1.Taint) {
	for _, n := range list.Items() {
		taints = append(taints, corev1.Taint{Key: n.Get("key").Text(), Value: n.Get("value").Text(), Effect: corev1.TaintEffect(n.Get("effect").Text())})
	}
	return taints
}

func (c *Candidates) readTaints(nodes []traits) {
	position, startup := map[corev1.Taint]int{}, map[string][]corev1.Taint{}
	add := func(i int, taints, passing []corev1.Taint) {
		for _, t := range taints {
			if !needsToleration(t) || slices.Contains(passing, t) {
				continue
			}
			if _, seen := position[t]; !seen {
				position[t], c.Taints = len(c.Taints), append(c.Taints, Taint{t, c.None()})
			}
			c.Taints[position[t]].On.add(i)
		}
	}
	for _, p := range c.Pools {
		startup[p.Name] = append(startup[p.Name], p.StartupTaints...)
	}
	for i, node := range c.Nodes {
		add(i, nodes[i].taints, startup[node.Label(karpenterPool)+node.Label(karpenterProvisioner)])
	}
	for i, p := range c.Pools {
		add(len(c.Nodes)+i, p.Taints, nil)
	}
}

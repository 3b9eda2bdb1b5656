package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Rename is a node label or taint that has given way to another.
type Rename struct {
	// Old and New are both a key, whose values stay, or both KEY=VALUE. New is
	// empty if nothing took its place.
	Old, New string
	// Fate goes on from "the label X", and Works means that every cluster still sets it.
	Fate  string
	Works bool
	// Alias means that Kubernetes sets both to the same value, and lets a
	// volume's affinity change from one to the other.
	Alias bool
	// Safe means that a node with Old has New, unless the given Nodes show otherwise.
	// The others are not edited without proof.
	Safe bool
	// Anyones means that Old is a word which any cluster may use for itself.
	Anyones bool
}

// The labels that some code needs by name.
const (
	LabelMaster            = "node-role.kubernetes.io/master"
	LabelControlPlane      = "node-role.kubernetes.io/control-plane"
	LabelKarpenterNodePool = "karpenter.sh/nodepool"
)

const (
	mayBeUnset = "is deprecated, and newer nodes may not have it"
	aks        = "kubernetes.azure.com/"
	leavingAKS = "is deprecated on AKS, and newer nodes may not have it"
)

// RenamedLabels are those of Kubernetes, Karpenter and AKS.
var RenamedLabels = []Rename{
	{Old: "beta.kubernetes.io/os", New: corev1.LabelOSStable, Fate: "is deprecated, though still set", Works: true, Alias: true, Safe: true},
	{Old: "beta.kubernetes.io/arch", New: corev1.LabelArchStable, Fate: "is deprecated, though still set", Works: true, Alias: true, Safe: true},
	{Old: corev1.LabelInstanceType, New: corev1.LabelInstanceTypeStable, Fate: mayBeUnset, Alias: true, Safe: true},
	{Old: corev1.LabelFailureDomainBetaZone, New: corev1.LabelTopologyZone, Fate: mayBeUnset, Alias: true, Safe: true},
	{Old: corev1.LabelFailureDomainBetaRegion, New: corev1.LabelTopologyRegion, Fate: mayBeUnset, Alias: true, Safe: true},
	{Old: LabelMaster, New: LabelControlPlane, Fate: "is gone from kubeadm and kOps since 1.24"},
	{Old: "karpenter.sh/provisioner-name", New: LabelKarpenterNodePool, Fate: "is not set by Karpenter after 0.32"},
	{Old: "karpenter.k8s.aws/instance-pods", Fate: "is not set by Karpenter after 0.32"},
	{Old: "karpenter.k8s.aws/instance-accelerator-name=inferentia", Fate: "no longer covers inferentia2 and trainium since Karpenter 1.1", Works: true},
	{Old: "agentpool", New: aks + "agentpool", Fate: leavingAKS},
	{Old: "storageprofile", New: aks + "storageprofile", Fate: leavingAKS, Anyones: true},
	{Old: "storagetier", New: aks + "storagetier", Fate: leavingAKS, Anyones: true},
	{Old: "accelerator", New: aks + "accelerator", Fate: leavingAKS, Anyones: true},
	{Old: "kubernetes.io/role=agent", New: aks + "role=agent", Fate: leavingAKS},
	{Old: "node-role.kubernetes.io/agent=", New: aks + "role=agent", Fate: leavingAKS, Anyones: true},
	{Old: aks + "scalesetpriority=spot", New: aks + "priority=spot", Fate: "is deprecated, though still set", Works: true, Safe: true},
}

// RenamedTaints have keys alone.
var RenamedTaints = []Rename{
	{Old: LabelMaster, New: LabelControlPlane, Fate: "is gone from kubeadm since 1.25, and from kOps since 1.24", Alias: true},
	{Old: "karpenter.sh/disruption", New: "karpenter.sh/disrupted", Fate: "is not set by Karpenter since 1.0"},
}

// Renamed returns the row of a label's key, which is zero if it has none.
func Renamed(key string) Rename {
	if i := slices.IndexFunc(RenamedLabels, func(r Rename) bool { return r.Old == key }); i >= 0 {
		return RenamedLabels[i]
	}
	return Rename{}
}

// topologySuccessor returns the current form of a deprecated zone or region label, or "".
func topologySuccessor(key string) string {
	if !slices.Contains(topologyLabels, key) {
		return ""
	}
	return Renamed(key).New
}

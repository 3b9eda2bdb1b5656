package cluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/generators"
)

// Domains, with their subdomains, of the labels that appear on a node without its pool asking.
var (
	cloudDomains = []string{
		"kubernetes.io", "k8s.io", "k8s.aws", "amazonaws.com", "aws.com", "google.com", "gke.io", "azure.com", "openshift.io", "eksctl.io",
	}
	agentDomains = []string{"feature.node.kubernetes.io", "nvidia.com", "amd.com", "intel.com", "kubevirt.io", "vpc.amazonaws.com"}
)

const roleDomain = "node-role.kubernetes.io"

var controlPlaneRoles = []string{LabelControlPlane, LabelMaster}

// closedLabels have no other values on any node.
var closedLabels = map[string][]string{
	corev1.LabelArchStable: {"amd64", "arm64", "arm", "ppc64le", "riscv64", "s390x"},
	corev1.LabelOSStable:   {"linux", "windows"},
	karpenterCapacity:      {"on-demand", "reserved", "spot"},
	eksCapacity:            {"CAPACITY_BLOCK", "ON_DEMAND", "SPOT"},
}

// Misspelt returns the values that a label can have, if r asks only for others.
func Misspelt(r corev1.NodeSelectorRequirement) []string {
	possible := closedLabels[CanonicalKey(r.Key)]
	if r.Operator != corev1.NodeSelectorOpIn || slices.ContainsFunc(r.Values, func(value string) bool { return slices.Contains(possible, value) }) {
		return nil
	}
	return possible
}

var wellKnownLabels = []string{
	corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable,
	corev1.LabelWindowsBuild, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
}

// IsWellKnown reports whether a label is one that the kubelet or the cloud sets.
func IsWellKnown(key string) bool { return slices.Contains(wellKnownLabels, CanonicalKey(key)) }

// IsAgentLabel reports whether a label is one that an agent on the node sets.
func IsAgentLabel(key string) bool { return inDomain(key, agentDomains...) }

func inDomain(key string, domains ...string) bool {
	prefix, _, ok := strings.Cut(key, "/")
	return ok && slices.ContainsFunc(domains, func(domain string) bool {
		sub, isIn := strings.CutSuffix(prefix, domain)
		return isIn && (sub == "" || strings.HasSuffix(sub, "."))
	})
}

// CanonicalKey returns the label under which a pool names the same value.
func CanonicalKey(key string) string {
	if renamed := Renamed(key); renamed.Alias {
		return renamed.New
	}
	return cmp.Or(generators.StandardLabel(key), key)
}

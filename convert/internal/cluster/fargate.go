package cluster

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/terraform"
	"github.com/berth/berth/convert/internal/workload"
)

// A FargateProfile may select some pods, or with IsSure does. It is zero if there is none.
type FargateProfile struct {
	Object *manifest.Object
	Title  string
	IsSure bool
}

// FargateProfile returns one that may select the pods, and if it can one that surely does.
func (s *Snapshot) FargateProfile(p *workload.PodSet) (found FargateProfile) {
	try := func(o *manifest.Object, name string, profile *manifest.Node) {
		for _, selector := range profile.Get("selectors").Items() {
			if may, does := selects(selector, p); may && !found.IsSure {
				found = FargateProfile{o, name, does}
			}
		}
	}
	for _, config := range s.deployed(p.Object, clusterConfig) {
		for _, profile := range config.Root.Get("fargateProfiles").Items() {
			try(config, "a Fargate profile of "+config.String(), profile)
		}
	}
	for _, profile := range s.deployed(p.Object, terraform.FargateKind) {
		try(profile, profile.Name, profile.Root.Get("spec"))
	}
	return found
}

// fargateNode has the labels of every node that Fargate makes.
var fargateNode = &Pool{
	Labels:  []corev1.NodeSelectorRequirement{workload.In("eks.amazonaws.com/compute-type", "fargate"), workload.In(corev1.LabelOSStable, "linux")},
	omitted: func(string) presence { return absent },
}

// RunsOnFargate reports whether a profile surely selects the pods, and they ask for no label that its nodes may lack.
func (s *Snapshot) RunsOnFargate(p *workload.PodSet) bool {
	isUnmet := func(a workload.NodeAffinity) bool {
		return !slices.ContainsFunc(a.Value, func(t corev1.NodeSelectorTerm) bool { return fargateNode.Admits(t, false) })
	}
	return s.FargateProfile(p).IsSure && !slices.ContainsFunc(p.NodeAffinity, isUnmet)
}

func selects(selector *manifest.Node, p *workload.PodSet) (may, does bool) {
	may, does = !p.PerNode, !p.PerNode
	match := func(pattern, text string, isKnown bool) {
		matches, _ := path.Match(pattern, text)
		isKnown = isKnown && !workload.IsPlaceholder(pattern+text)
		may, does = may && (matches || !isKnown), does && matches && isKnown
	}
	match(selector.Get("namespace").Text(), p.Namespace, p.Namespace != "")
	for _, e := range selector.Get("labels").Entries() {
		match(e.Value.Text(), p.Labels[e.Key], p.Labels.Has(e.Key))
	}
	return may, does
}

package cluster

import (
	"path"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/terraform"
	"github.com/berth/berth/convert/internal/workload"
)

// FargateProfile names one that may select the pods, and says whether one surely does.
func (s *Snapshot) FargateProfile(p *workload.PodSet) (title string, isSure bool) {
	try := func(name string, profile *manifest.Node) {
		for _, selector := range profile.Get("selectors").Items() {
			if may, does := selects(selector, p); may && !isSure {
				title, isSure = name, does
			}
		}
	}
	for _, config := range s.deployed(p.Object, clusterConfig) {
		for _, profile := range config.Root.Get("fargateProfiles").Items() {
			try("a Fargate profile of "+config.String(), profile)
		}
	}
	for _, profile := range s.deployed(p.Object, terraform.FargateKind) {
		try(profile.Name, profile.Root.Get("spec"))
	}
	return title, isSure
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

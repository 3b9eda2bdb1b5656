package ineffective

import (
	"fmt"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

var (
	k3sChart  = manifest.Kind{Group: "helm.cattle.io", Name: "HelmChart"}
	k3sConfig = manifest.Kind{Group: k3sChart.Group, Name: "HelmChartConfig"}
)

// checkK3sConfig warns of placement in a HelmChartConfig that is not in the namespace of its HelmChart.
func checkK3sConfig(p *rule.Pass, o *manifest.Object) {
	isKnown := func(namespace string) bool { return namespace != "" && !workload.IsPlaceholder(namespace) }
	home := ""
	for _, chart := range p.All(k3sChart) {
		if chart.Name != o.Name {
			continue
		}
		if chart.Namespace == o.Namespace || !isKnown(chart.Namespace) {
			return
		}
		home = chart.Namespace
	}
	// k3s and RKE2 bring charts of their own to kube-system, which the input does not show.
	if home == "" || !isKnown(o.Namespace) || o.Namespace == "kube-system" {
		return
	}
	lost := append(placementIn(o, manifest.Path{"spec", "valuesContent"}, nil), placementIn(o, manifest.Path{"spec", "values"}, nil)...)
	if lost != nil {
		p.Report(rule.Finding{
			Severity: rule.Warning, Object: o, At: manifest.Path{"metadata", "namespace"}, Advice: "move it to the namespace " + home,
			Message: fmt.Sprintf("its HelmChart is in another namespace, so setting %s has no effect", rule.List(lost)),
		})
	}
}

package ineffective

import (
	"fmt"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

var (
	application    = manifest.Kind{Group: "argoproj.io", Name: "Application"}
	applicationSet = manifest.Kind{Group: application.Group, Name: "ApplicationSet"}
)

// checkArgoValues warns of placement that Argo CD never hands to the chart.
func checkArgoValues(p *rule.Pass, o *manifest.Object) {
	spec := manifest.Path{"spec"}
	if o.Kind == applicationSet {
		spec = spec.Key("template", "spec")
	}
	checkHelmSource(p, o, spec.Key("source", "helm"))
	for i := range o.Get(spec.Key("sources")).Items() {
		checkHelmSource(p, o, spec.Key("sources").Index(i).Key("helm"))
	}
}

func checkHelmSource(p *rule.Pass, o *manifest.Object, helm manifest.Path) {
	text, object := helm.Key("values"), helm.Key("valuesObject")
	for _, key := range workload.PlacementKeys {
		if at := helm.Key(key); !o.Get(at).IsEmpty() {
			reportStray(p, o, workload.Stray{At: at, Home: object})
		}
	}
	if !o.Get(object).IsSet() {
		return
	}
	if lost := placementIn(o, text, o.Get(object)); lost != nil {
		p.Report(rule.Finding{
			Severity: rule.Warning, Object: o, At: text, Advice: "move the values into valuesObject",
			Message: fmt.Sprintf("Argo CD ignores values where there is a valuesObject, so setting %s has no effect", rule.List(lost)),
		})
	}
}

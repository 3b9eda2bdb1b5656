package ineffective

import (
	"fmt"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// checkKeptClaims warns of a class in a claim template whose existing claims have another.
func (c checker) checkKeptClaims(fits []*schedule.Fit) {
	p := fits[0].PodSet
	for i, template := range p.Templates {
		if template.Object != p.Object || template.Class == "" || workload.IsPlaceholder(template.Class) || p.Object.Changed() {
			continue
		}
		var names []string
		f := rule.Finding{Severity: rule.Warning, Object: p.Object, At: template.At}
		for _, fit := range fits {
			if fit.Which == "" || p.Adopts != nil {
				continue
			}
			m := fit.Claims[len(p.Mounts)+i]
			isLive := m.PVC != nil && (m.PVC.File.Role == manifest.Context || cluster.IsExported(m.PVC))
			if isLive && !m.Claim.Default && m.Claim.Class != template.Class {
				names, f.Related = append(names, fmt.Sprintf("%s (%s)", m.PVC.Name, rule.Shown(m.Claim.Class))), append(f.Related, m.PVC)
			}
		}
		if names != nil {
			f.Message = fmt.Sprintf("the class %s is only for new claims, and these exist and keep theirs: %s", template.Class, rule.List(names))
			f.Advice = "a claim's class cannot change; to use the new one, copy the data or let the pod rebuild it, one claim at a time"
			c.pass.Report(f)
		}
	}
}

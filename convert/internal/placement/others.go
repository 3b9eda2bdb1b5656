package placement

import (
	"slices"

	"github.com/berth/berth/convert/internal/crownlabs"
	"github.com/berth/berth/convert/internal/fluid"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/storage"
	"github.com/berth/berth/convert/internal/workload"
)

// One cause gets one finding, so these cases are left to the rules that have a fix for them.

// zoneClassesWarns reports whether the pods name their zones. zone-classes then
// warns of an Immediate class that may miss them.
func (j judge) zoneClassesWarns(p *pods, m *mount) bool {
	if j.alone || p.group == nil || m.claim != nil && m.claim.File.Role != manifest.Subject {
		return false
	}
	_, named := p.group.Zones("")
	return named
}

// zoneClassesRefuses reports whether an M3DB group names only zones that its Immediate class lacks.
func (j judge) zoneClassesRefuses(p *pods, m *mount) bool {
	if j.alone || p.object.Kind != storage.M3DBCluster || !m.class.immediate || !m.class.zonal || m.class.zones == nil {
		return false
	}
	zones, named := p.group.Zones("")
	return named && len(zones) > 0 && !slices.ContainsFunc(zones, func(z string) bool { return slices.Contains(m.class.zones, z) })
}

// isNarrowed reports whether fluid-affinity has just narrowed the pods' nodes.
func isNarrowed(p *pods) bool {
	return slices.Contains(workload.Kinds, p.object.Kind) && p.object.Written(p.at.Key(workload.RequiredTerms...))
}

// fluidAffinityWarns reports whether that rule has found too little room for
// the pods. It counts the nodes without regard to volumes other than Fluid's.
func fluidAffinityWarns(out *outcome, s workload.Spread, needed int64) bool {
	if !isNarrowed(out.pods) {
		return false
	}
	fused := slices.DeleteFunc(slices.Clone(out.mounts), func(m *mount) bool {
		return !slices.ContainsFunc(m.limits, func(c *constraint) bool { return c.source == fromFuse })
	})
	if s.PerRevision {
		needed = out.replicas
	}
	room, known := roomFor([]*outcome{place(out.pods, variant{mounts: fused}, out.cluster)}, s.Key)
	return !known || room < needed
}

// isValidatedElsewhere reports whether the rule for o's kind checks the syntax of its selector.
func (j judge) isValidatedElsewhere(o *manifest.Object) bool {
	return !j.alone && slices.Contains([]manifest.Kind{rule.Namespace, crownlabs.Template, crownlabs.Instance, fluid.Dataset}, o.Kind)
}

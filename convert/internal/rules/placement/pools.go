package placement

import (
	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// checkPools reports the pools that are malformed. One that is only given for
// reference gets a warning, since no pod can be held against it.
func (s *clusterState) checkPools(p *rule.Pass) {
	for _, o := range p.All(cluster.PoolKinds...) {
		isReference := o.File.Role == manifest.Context && p.JudgesAll()
		if !isReference && !p.IsSubject(o) {
			continue
		}
		for _, pool := range s.Pools(o) {
			for _, fault := range pool.Faults {
				if isReference {
					fault.Severity = rule.Warning
				}
				fault.Causes = []rule.Cause{{Fault: rule.Invalid, At: fault.At}}
				p.Report(fault)
			}
		}
	}
}

package placement

import (
	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
)

// checkPools reports the pools that are malformed. One that is only given for
// reference gets a warning, since no pod can be held against it.
func (s *clusterState) checkPools(p *rule.Pass) {
	for _, o := range p.All(cluster.PoolKinds...) {
		isReference := o.File.Role == manifest.Context && p.ChecksAll()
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

// checkOutlived warns of pods that would have no node once Karpenter has replaced those that they fit.
func (c checker) checkOutlived(f *schedule.Fit) {
	if why, culprit := f.Outlived(); why != "" {
		o, at := c.locate(f, culprit)
		c.warnListing(f.Candidates.Objects(f.Left), o, at, "the only nodes that take "+f.Subject()+" are of a kind that their pool does not make: "+why,
			"Karpenter replaces its nodes, and launches none for such a pod; change the pool, or "+culprit.Title)
	}
}

// checkMixed warns of a plan for several clusters, one of whose pools may hide what another lacks.
func (c checker) checkMixed(candidates *cluster.Candidates) {
	if names, plan := candidates.MixedClusters(); names != nil {
		c.pass.Report(rule.Finding{
			Severity: rule.Warning, File: plan, Line: 1, Message: "the pools of " + rule.List(names) + " all count, as nothing tells which of these clusters is meant",
			Advice: "give that cluster's Nodes too, or give the cluster its name in the config",
		})
	}
}

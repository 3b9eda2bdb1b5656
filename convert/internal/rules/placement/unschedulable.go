package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// checkUnschedulable reports the fits of one set that have no node, and returns true
// if there are none. What strands all the pods is said once.
func (c checker) checkUnschedulable(fits []*schedule.Fit) bool {
	var certain, doubtful []*schedule.Fit
	fine := true
	for _, f := range fits {
		if !f.Unschedulable {
			continue
		}
		fine = false
		switch all := f.With(func(m *schedule.Mount) bool { return m.Shared }); {
		case f.AwaitsAgent(), len(f.Claims) == 0 && c.RunsOnFargate(f.PodSet):
		case all.Unschedulable && f.Which != "":
			c.reportUnschedulable(all)
			return false
		case all.Unschedulable:
			c.reportUnschedulable(f)
			return false
		case f.Which == "":
			c.reportUnschedulable(f)
		case f.MaybeUnused:
			doubtful = append(doubtful, f)
		default:
			certain = append(certain, f)
		}
	}
	for _, alike := range [][]*schedule.Fit{certain, doubtful} {
		if len(alike) > 0 {
			c.reportUnschedulable(alike[0], alike[1:]...)
		}
	}
	return fine
}

func (c checker) reportUnschedulable(f *schedule.Fit, alike ...*schedule.Fit) {
	d := f.Diagnose()
	finding := rule.Finding{Severity: rule.Error, Message: "no node can take " + f.Subject() + ": " + d.Message, Advice: d.Advice, Related: d.Related}
	if len(alike) > 0 {
		names := make([]string, len(alike))
		for i, other := range alike {
			names[i] = strings.TrimPrefix(other.Which, "workspaces on ")
			finding.Related = append(finding.Related, ownClaims(other)...)
		}
		finding.Message += "; the same goes for " + rule.List(names)
	}
	culprit := d.Culprit.Source()
	finding.Object, finding.At = c.locate(f, culprit)
	if unmet := f.Unmet(d.Culprit); finding.Object == culprit.Object && unmet.Under(finding.At) {
		finding.Value = unmet
	} else if finding.Object == culprit.Object && culprit.At.Under(finding.At) && !finding.Object.Has(culprit.At) {
		finding.Value = culprit.At // so that only a patch which takes the field away is blamed
	}

	finding.Stranded = strandedClaims(append(alike, f))
	if finding.Stranded != nil && strings.Contains(d.Advice, "back up") {
		finding.Advice += "; `berth runbook` plans a move that keeps the data"
	}
	for _, each := range append(alike, f) {
		finding.Causes = append(finding.Causes, each.Cause())
	}

	m := culprit.Mount
	if m != nil && m.Provisioned && culprit.Object == m.Class.Object {
		finding.Causes = []rule.Cause{schedule.ClaimCause(schedule.NoVolume, f.PodSet, m.Claim)}
		if fault := m.Class.Fault; fault != nil {
			if c.reportsOn(m.Class.Object) {
				return
			}
			finding.Message, finding.Advice = fmt.Sprintf("%s gets no volume from %s: %s", m.Title, m.Class, fault.Message), fault.Advice
		}
	}
	// An error needs a pod that is wanted. A DaemonSet wants none on a node that it may not use.
	unwanted := f.Idle || f.MaybeUnused || f.PerNode && !d.Contradiction && m == nil
	if unwanted {
		finding.Severity = rule.Warning
	}
	if d.Doubt != "" {
		finding.Severity, finding.Advice = rule.Warning, uncertain(finding.Advice, d.Doubt)
	}
	if c.awaitsNewClaim(f) {
		finding.Severity = rule.Warning
		finding.Advice = "this was so before the migration, which moves no volume; `berth runbook` plans how to move its data"
	}
	c.pass.Report(finding)
}

// strandedClaims names the claims whose volumes leave the fits without a node, unless one of them has another reason.
func strandedClaims(fits []*schedule.Fit) (names []string) {
	for _, f := range fits {
		claims, _ := f.StrandedClaims()
		if claims == nil {
			return nil
		}
		for _, m := range claims {
			names = append(names, m.Name.String())
		}
	}
	return names
}

// ownClaims returns the claims, or else the volumes, that set the pods of f apart from the rest of their set.
func ownClaims(f *schedule.Fit) (objects []*manifest.Object) {
	for _, m := range f.Claims {
		switch {
		case m.Shared:
		case m.PVC != nil:
			objects = append(objects, m.PVC)
		case m.Volume != nil:
			objects = append(objects, m.Volume.Object)
		}
	}
	return objects
}

// uncertain adds to advice why its finding is only a warning.
func uncertain(advice, doubt string) string {
	if !strings.HasSuffix(advice, "?") {
		advice += "."
	}
	return advice + " This is not certain, as " + doubt
}

// locate returns the place that the pods' owner must edit.
func (c checker) locate(f *schedule.Fit, culprit *schedule.Origin) (*manifest.Object, manifest.Path) {
	switch {
	case culprit.Mount != nil:
		return f.Object, culprit.Mount.At
	case culprit.Object == f.Object && culprit.At != nil && f.Object.Get(culprit.At) != nil:
		return f.Object, culprit.At
	case culprit.Own && c.pass.IsSubject(culprit.Object):
		return culprit.Object, culprit.At
	}
	return f.Object, f.At
}

// awaitsNewClaim reports whether a migration found the pod stranded by its own
// claim. An error would hold back the new class that the claim's successor needs.
func (c checker) awaitsNewClaim(f *schedule.Fit) bool {
	moved := slices.ContainsFunc(f.NodeAffinity, func(a workload.NodeAffinity) bool { return a.Object.Written(a.At) })
	return !c.pass.ChecksAll() && f.Which != "" && f.Adopts == nil && !moved
}

package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// checkValid reports why no pod can be made as it is written, and returns true if
// there is no such fault. Matching such pods against nodes would name the wrong cause.
func (c checker) checkValid(f *schedule.Fit) bool {
	faults := c.faultsOf(f.PodSet)
	for _, fault := range faults {
		if c.alone || c.pass.IsSubject(fault.Object) {
			fault.Causes = []rule.Cause{{Fault: rule.Invalid, At: fault.At}}
			c.pass.Report(fault)
		}
	}
	c.checkPriorityClass(f.PodSet)
	return faults == nil
}

func (c checker) checkPriorityClass(p *workload.PodSet) {
	class := p.PriorityClass
	if class.Value == "" || class.Unknown || p.Exported {
		return
	}
	names := c.PriorityClasses(p.Object)
	if names == nil || slices.Contains(names, class.Value) {
		return
	}
	c.warn(class.Object, class.At, "the cluster has no PriorityClass "+class.Value+", so the API server refuses "+p.Who, nameAnother(class.Value, names))
}

// nameAnother is the advice for a class that is not among names.
func nameAnother(class string, names []string) string {
	if near := rule.Nearest(class, names); near != "" {
		return "did you mean " + near + "?"
	}
	return "unless something else deploys that class, name one of " + rule.List(names)
}

func refusal(o *manifest.Object, at manifest.Path, cause, advice string) *rule.Finding {
	return &rule.Finding{Severity: rule.Error, Object: o, At: at, Message: "the API server refuses the pod: " + cause, Advice: advice}
}

// refusals collects those of one object.
type refusals struct {
	o      *manifest.Object
	faults []rule.Finding
}

func (r *refusals) refuse(at manifest.Path, cause, advice string) {
	r.faults = append(r.faults, *refusal(r.o, at, cause, advice))
}

func (s *clusterState) faultsOf(p *workload.PodSet) []rule.Finding {
	if p.Fault != nil {
		return []rule.Finding{*p.Fault}
	}
	if slices.Contains(workload.Kinds, p.Object.Kind) && !p.Exported {
		if faults := shapeFaults(p); faults != nil {
			return faults
		}
		if faults := valueFaults(p); faults != nil {
			return faults
		}
	}
	for _, a := range p.NodeAffinity {
		if why := s.whyInvalid(a.Value); why != "" {
			fault := *refusal(a.Object, a.At, why, "correct "+a.Title)
			if a.Doubt != "" {
				fault.Severity, fault.Advice = rule.Warning, uncertain(fault.Advice, a.Doubt)
			}
			return []rule.Finding{fault}
		}
	}
	return nil
}

// whyInvalid says why the API server refuses required terms. It validates each distinct requirement once.
func (s *clusterState) whyInvalid(terms []corev1.NodeSelectorTerm) (why string) {
	check := func(r corev1.NodeSelectorRequirement, key string, alone corev1.NodeSelectorTerm) {
		if why == "" && !workload.HasPlaceholder(r) {
			why = s.invalid.Get(key+cluster.RequirementKey(r), func() string { return reason(generators.ValidateTerm(alone)) })
		}
	}
	for _, t := range terms {
		for i, r := range t.MatchExpressions {
			check(r, "", corev1.NodeSelectorTerm{MatchExpressions: t.MatchExpressions[i : i+1]})
		}
		for i, r := range t.MatchFields {
			check(r, "\x00", corev1.NodeSelectorTerm{MatchFields: t.MatchFields[i : i+1]})
		}
	}
	return why
}

package ineffective

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// opposites has the operators that keep pods away from nodes, each with the one that those nodes meet.
var opposites = map[corev1.NodeSelectorOperator]corev1.NodeSelectorOperator{
	corev1.NodeSelectorOpNotIn: corev1.NodeSelectorOpIn, corev1.NodeSelectorOpDoesNotExist: corev1.NodeSelectorOpExists,
}

func avoids(r corev1.NodeSelectorRequirement) bool { return opposites[r.Operator] != "" }

// checkTerms warns of terms that differ only in what they avoid, so that each lets in what another keeps out.
func (c checker) checkTerms(f *schedule.Fit) {
	for _, a := range f.NodeAffinity {
		written := workload.TermsAt("", a.Object, a.At)
		if a.Object != f.Object || a.Unknown || written == nil || !cancel(written[0].Value) {
			continue
		}
		terms := written[0].Value
		if nodes := f.Candidates; nodes != nil && nodes.MatchTerms([]corev1.NodeSelectorTerm{wanted(terms[0])}).Without(nodes.MatchTerms(terms)).Meets(nodes.Existing) {
			continue // some node has all that they avoid
		}
		c.pass.Report(rule.Finding{
			Severity: rule.Warning, Object: a.Object, At: a.At,
			Message: fmt.Sprintf("these terms are alternatives, so the nodes that one keeps out (%s) are let in by another", cluster.Describe(avoided(terms[0])...)),
			Advice:  "to avoid them all, put the expressions into one term",
		})
	}
}

func wanted(t corev1.NodeSelectorTerm) corev1.NodeSelectorTerm {
	return workload.AllOf(slices.DeleteFunc(slices.Clone(t.MatchExpressions), avoids)...)
}

// avoided returns, for each expression that keeps nodes out, the one that they meet.
func avoided(t corev1.NodeSelectorTerm) (met []corev1.NodeSelectorRequirement) {
	for _, r := range t.MatchExpressions {
		if r.Operator = opposites[r.Operator]; r.Operator != "" {
			met = append(met, r)
		}
	}
	return met
}

func cancel(terms []corev1.NodeSelectorTerm) bool {
	isLetIn := func(r corev1.NodeSelectorRequirement) bool {
		return slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool {
			return generators.Satisfiable(nil, workload.AllOf(append(slices.Clip(t.MatchExpressions), r)...))
		})
	}
	return len(terms) > 1 && !slices.ContainsFunc(terms, func(t corev1.NodeSelectorTerm) bool {
		wantsOthers := cluster.Describe(wanted(t).MatchExpressions...) != cluster.Describe(wanted(terms[0]).MatchExpressions...)
		return len(t.MatchFields) > 0 || wantsOthers || !slices.ContainsFunc(avoided(t), isLetIn)
	})
}

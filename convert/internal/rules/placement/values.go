package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A valueCheck finds the values that the API server refuses in placement that has the right shape.
type valueCheck struct{ refusals }

func valueFaults(p *workload.PodSet) []rule.Finding {
	v := &valueCheck{refusals{o: p.Object}}
	v.nodeAffinity(p.At.Key("affinity", "nodeAffinity"))
	v.podAffinity(p.At.Key("affinity", "podAffinity"))
	v.podAffinity(p.At.Key("affinity", "podAntiAffinity"))
	v.tolerations(p.At.Key("tolerations"))
	v.spread(p.At.Key("topologySpreadConstraints"))
	v.quantities(p.At.Key("resources"))
	for _, list := range []string{"containers", "initContainers"} {
		for i := range v.o.Get(p.At).Get(list).Items() {
			v.quantities(p.At.Key(list).Index(i).Key("resources"))
		}
	}
	return v.faults
}

// checkEach asks whyInvalid of each item of a list that has no placeholder. The item is called what.
func checkEach[T any](v *valueCheck, list manifest.Path, what string, whyInvalid func(T) string) {
	for i, item := range v.o.Get(list).Items() {
		var value T
		if holdsPlaceholder(item) || item.Decode(&value) != nil {
			continue
		}
		if why := whyInvalid(value); why != "" {
			v.refuse(list.Index(i), "in a "+what+", "+why, "correct the "+what[strings.LastIndex(what, " ")+1:])
		}
	}
}

func holdsPlaceholder(n *manifest.Node) bool {
	inEntry := func(e manifest.Entry) bool { return workload.IsPlaceholder(e.Key) || holdsPlaceholder(e.Value) }
	return workload.IsPlaceholder(n.Text()) || slices.ContainsFunc(n.Items(), holdsPlaceholder) || slices.ContainsFunc(n.Entries(), inEntry)
}

// reason returns what a validator says of the only item that it was given, without that item's index.
func reason(err error) string {
	if err == nil {
		return ""
	}
	return errors.Unwrap(err).Error()
}

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

// nodeAffinity leaves the required terms to whyInvalid, which knows them in every kind.
func (v *valueCheck) nodeAffinity(at manifest.Path) {
	if terms := at.Key(required, "nodeSelectorTerms"); v.o.Get(terms.Parent()).IsMap() && v.o.Get(terms).IsEmpty() {
		v.refuse(terms, "required node affinity has no nodeSelectorTerms", "add a term, or remove the block to allow every node")
	}
	checkEach(v, at.Key(preferred), "preferred node affinity term", func(t corev1.PreferredSchedulingTerm) string {
		for _, r := range t.Preference.MatchExpressions {
			clear(r.Values) // only their number is checked here
		}
		return cmp.Or(whyInvalidWeight(t.Weight), reason(generators.ValidateTerm(t.Preference)))
	})
}

func whyInvalidWeight(weight int32) string {
	if weight < 1 || weight > 100 {
		return "weight must be from 1 to 100"
	}
	return ""
}

func (v *valueCheck) podAffinity(at manifest.Path) {
	checkEach(v, at.Key(required), "pod affinity term", whyInvalidPodTerm)
	checkEach(v, at.Key(preferred), "pod affinity term", func(t corev1.WeightedPodAffinityTerm) string {
		return cmp.Or(whyInvalidWeight(t.Weight), whyInvalidPodTerm(t.PodAffinityTerm))
	})
}

func whyInvalidPodTerm(t corev1.PodAffinityTerm) string {
	switch {
	case t.TopologyKey == "":
		return "topologyKey is missing"
	case len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0 && t.LabelSelector == nil:
		return "matchLabelKeys and mismatchLabelKeys need a labelSelector"
	}
	key := reason(generators.ValidateTerm(workload.AllOf(workload.Exists(t.TopologyKey))))
	return cmp.Or(key, whyInvalidSelector(t.LabelSelector), whyInvalidSelector(t.NamespaceSelector))
}

var selectorOperators = []metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist,
}

func whyInvalidSelector(selector *metav1.LabelSelector) string {
	if selector == nil {
		return ""
	}
	term := workload.SelectorTerm(selector.MatchLabels)
	for _, e := range selector.MatchExpressions {
		if !slices.Contains(selectorOperators, e.Operator) {
			return fmt.Sprintf("operator %q is not one of In, NotIn, Exists and DoesNotExist", e.Operator)
		}
		r := corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: e.Values}
		term.MatchExpressions = append(term.MatchExpressions, r)
	}
	return reason(generators.ValidateTerm(term))
}

func (v *valueCheck) tolerations(at manifest.Path) {
	checkEach(v, at, "toleration", func(t corev1.Toleration) string {
		if t.Operator == corev1.TolerationOpGt || t.Operator == corev1.TolerationOpLt {
			return "" // a feature gate allows these
		}
		return reason(generators.ValidateTolerations([]corev1.Toleration{t}))
	})
}

func (v *valueCheck) spread(at manifest.Path) {
	var earlier [][2]string
	checkEach(v, at, "topology spread constraint", func(spread corev1.TopologySpreadConstraint) string {
		pair := [2]string{spread.TopologyKey, string(spread.WhenUnsatisfiable)}
		if slices.Contains(earlier, pair) {
			return "topologyKey and whenUnsatisfiable are those of an earlier one"
		}
		earlier = append(earlier, pair)
		return whyInvalidSpread(spread)
	})
}

func whyInvalidSpread(spread corev1.TopologySpreadConstraint) string {
	isInvalid := func(policy *corev1.NodeInclusionPolicy) bool {
		return policy != nil && *policy != corev1.NodeInclusionPolicyHonor && *policy != corev1.NodeInclusionPolicyIgnore
	}
	switch {
	case spread.MaxSkew < 1:
		return "maxSkew must be 1 or more"
	case spread.TopologyKey == "":
		return "topologyKey is missing"
	case spread.WhenUnsatisfiable != corev1.DoNotSchedule && spread.WhenUnsatisfiable != corev1.ScheduleAnyway:
		return fmt.Sprintf("whenUnsatisfiable is %q, not DoNotSchedule or ScheduleAnyway", spread.WhenUnsatisfiable)
	case spread.MinDomains != nil && *spread.MinDomains < 1:
		return "minDomains must be 1 or more"
	case spread.MinDomains != nil && spread.WhenUnsatisfiable != corev1.DoNotSchedule:
		return "minDomains needs whenUnsatisfiable: DoNotSchedule"
	case isInvalid(spread.NodeAffinityPolicy), isInvalid(spread.NodeTaintsPolicy):
		return "nodeAffinityPolicy and nodeTaintsPolicy are either Honor or Ignore"
	case len(spread.MatchLabelKeys) > 0 && spread.LabelSelector == nil:
		return "matchLabelKeys needs a labelSelector"
	}
	return whyInvalidSelector(spread.LabelSelector)
}

// quantities finds the amounts that cannot be read. A word, such as CPU_LIMIT,
// is taken to be something that a script fills in.
func (v *valueCheck) quantities(resources manifest.Path) {
	for _, list := range []string{"requests", "limits"} {
		for _, e := range v.o.Get(resources).Get(list).Entries() {
			text := strings.TrimSpace(e.Value.Text())
			switch q, err := resource.ParseQuantity(text); {
			case err == nil && q.Sign() < 0:
				v.refuse(resources.Key(list, e.Key), text+" is a negative quantity", "ask for zero or more")
			case err != nil && e.Value.IsString() && strings.IndexAny(text, "0123456789") == 0 && !workload.IsPlaceholder(text):
				v.refuse(resources.Key(list, e.Key), fmt.Sprintf("%q is not a quantity", text), "write a number with a suffix such as m, Mi, Gi or G, and no space")
			}
		}
	}
}

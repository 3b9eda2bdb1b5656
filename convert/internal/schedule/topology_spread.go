package schedule

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// topologyKey keeps pods off the nodes that lack the label by which they are
// spread, or are drawn to other pods.
type topologyKey struct{ byLabels }

func newTopologyKey[T any](f *Fit, title string, term workload.Field[T], key string) Filter {
	filter := &topologyKey{newByLabels(cluster.NewSelector(workload.NewAffinity(title, term.Object, term.At.Key("topologyKey"), workload.AllOf(workload.Exists(key)))))}
	filter.Own, filter.Doubt = true, cmp.Or(term.Doubt, f.otherScheduler())
	return filter
}

func (t *topologyKey) Advice(f *Fit, _ cluster.Set) string {
	if t.Admits(f.Candidates).Empty() {
		return f.hint(t.terms).or("label the nodes, or change topologyKey")
	}
	return fmt.Sprintf("the nodes that meet %s lack this label; label them, or change topologyKey", f.titleBefore(t))
}

func topologySpreadFilters(f *Fit) (filters []Filter) {
	for _, spread := range f.Spread {
		if spread.Value.TopologyKey != "" && !f.bypassesScheduler() {
			filters = append(filters, newTopologyKey(f, "topology spread", spread, spread.Value.TopologyKey))
		}
	}
	return filters
}

func softSpreadNotes(f *Fit) (notes []Note) {
	at := f.At.Key("topologySpreadConstraints")
	for i, spread := range f.Object.Get(at).Items() {
		if spread.Get("whenUnsatisfiable").Text() == string(corev1.ScheduleAnyway) {
			notes = append(notes, Note{Origin{Title: "preferred spread", Object: f.Object, At: at.Index(i)}, "only a preference"})
		}
	}
	return notes
}

// spreadLimits finds a domain that counts but gets no pod. The smallest count
// then stays zero, so that no other domain takes more than maxSkew.
func spreadLimits(fits []*Fit) (limits []Limit) {
	f := fits[0]
	if f.Candidates == nil || f.bypassesScheduler() || len(f.Spread) == 0 || mayGrow(fits) {
		return nil
	}
	for _, field := range f.Spread {
		spread, c := field.Value, f.Candidates
		selector, err := metav1.LabelSelectorAsSelector(spread.LabelSelector)
		if err != nil || selector.Empty() || !selector.Matches(f.Labels) || workload.IsPlaceholder(spread.TopologyKey) {
			continue
		}
		counted := f.admittedBy(slices.DeleteFunc(slices.Clone(f.Filters), func(filter Filter) bool { return !makesDomains(spread, filter) })).And(c.Existing)
		domains, _ := c.CountValues(counted, spread.TopologyKey)
		usable, _ := c.CountValues(leftOf(fits), spread.TopologyKey)
		limit := Limit{At: field.At, Room: int64(spread.MaxSkew) * usable, PerRevision: true}
		switch {
		case limit.Room >= f.Replicas:
			continue
		case usable < domains:
			limit.Cause = fmt.Sprintf("topology spread counts %s, but %s can run in only %d", rule.Counted(domains, spread.TopologyKey+" value"), f.Who, usable)
			limit.Advice = "set nodeTaintsPolicy: Honor if tainted nodes make the others, narrow the node affinity, or use whenUnsatisfiable: ScheduleAnyway"
		case spread.MinDomains != nil && domains < int64(*spread.MinDomains):
			limit.Cause = fmt.Sprintf("minDomains is %d, but the nodes have %s", *spread.MinDomains, rule.Counted(domains, spread.TopologyKey+" value"))
			limit.Advice = "lower minDomains, or add nodes"
		default:
			continue
		}
		limits = append(limits, limit)
	}
	return limits
}

// makesDomains reports whether a node must pass filter to be counted by spread.
func makesDomains(spread corev1.TopologySpreadConstraint, filter Filter) bool {
	honours := func(policy *corev1.NodeInclusionPolicy, byDefault bool) bool {
		return policy == nil && byDefault || policy != nil && *policy == corev1.NodeInclusionPolicyHonor
	}
	switch filter.(type) {
	case *nodeAffinity:
		return honours(spread.NodeAffinityPolicy, true)
	case *retired:
		return true
	case *taintToleration, *nodeUnschedulable:
		return honours(spread.NodeTaintsPolicy, false)
	}
	return slices.Contains(filter.Source().At, "topologySpreadConstraints")
}

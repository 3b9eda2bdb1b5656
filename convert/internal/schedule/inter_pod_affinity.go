package schedule

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// Of affinity to other pods, only this is certain: a node without the key never does.
func podAffinityFilters(f *Fit) (filters []Filter) {
	for _, t := range f.PodAffinity {
		if t.Value.TopologyKey != "" && !f.bypassesScheduler() {
			filter := newTopologyKey(f, "pod affinity", t, t.Value.TopologyKey)
			filter.Source().Unknown = true // the partner must run there too
			filters = append(filters, filter)
		}
	}
	return filters
}

func antiAffinityNotes(f *Fit) (notes []Note) {
	for _, e := range f.Exclusions {
		notes = append(notes, Note{Origin{Title: "anti-affinity", Object: f.Object, At: e.At}, "one pod for each " + e.Key})
	}
	for _, t := range f.PodAntiAffinity {
		if !slices.ContainsFunc(f.Exclusions, func(e workload.Exclusion) bool { return e.At.Under(t.At) }) {
			text := fmt.Sprintf("no %s with a pod that has %s", t.Value.TopologyKey, metav1.FormatLabelSelector(t.Value.LabelSelector))
			notes = append(notes, Note{Origin{Title: "anti-affinity", Object: t.Object, At: t.At, Unknown: true}, text})
		}
	}
	return notes
}

func domainUnit(key string) string {
	if key == corev1.LabelHostname {
		return "node"
	}
	return key + " value"
}

// exclusionLimits counts the room of pods that keep each other apart.
func exclusionLimits(fits []*Fit) (limits []Limit) {
	for _, e := range fits[0].Exclusions {
		room, known := Domains(fits, e.Key)
		if !known {
			continue
		}
		limit := Limit{At: e.At, Room: room, PerRevision: e.PerRevision, Advice: "allow more nodes or run fewer replicas"}
		limit.Cause = fmt.Sprintf("only one pod fits on each %s and the constraints leave %s %s", domainUnit(e.Key), fits[0].Who, rule.Counted(room, domainUnit(e.Key)))
		if slices.Contains(e.At, "podAntiAffinity") {
			limit.Advice = "allow more nodes, run fewer replicas, or make the anti-affinity preferred"
		}
		limits = append(limits, limit)
	}
	return limits
}

// antiAffinityConflicts finds the other pods that f's terms keep away.
func antiAffinityConflicts(f *Fit) (conflicts []conflict) {
	for _, t := range f.PodAntiAffinity {
		key := t.Value.TopologyKey
		shuns := func(a, b *Fit) bool {
			return slices.ContainsFunc(a.PodAntiAffinity, func(t workload.Field[corev1.PodAffinityTerm]) bool {
				return t.Value.TopologyKey == key && a.Selects(t.Value, b.PodSet)
			})
		}
		conflicts = append(conflicts, conflict{
			key: key, at: t.At.Key("topologyKey"), others: f.scheduler.neighbours().matching(t.Value.LabelSelector),
			repels: func(a, b *Fit) bool { return shuns(a, b) || shuns(b, a) },
			cause:  "keep each other away by anti-affinity", advice: "allow more nodes, or make the anti-affinity preferred",
		})
	}
	return conflicts
}

// affinityClashes finds a term whose partners in the input all run elsewhere.
func affinityClashes(f *Fit) (clashes []Clash) {
	for _, t := range f.PodAffinity {
		key := t.Value.TopologyKey
		partners := slices.DeleteFunc(f.deployedOf(f.scheduler.neighbours().matching(t.Value.LabelSelector)), func(other *Fit) bool { return !f.Selects(t.Value, other.PodSet) })
		isNear := func(other *Fit) bool {
			return key == corev1.LabelHostname && f.SharesNode(other) || key != corev1.LabelHostname && f.SharesValue(other, key)
		}
		if len(partners) == 0 || f.Selects(t.Value, f.PodSet) || slices.ContainsFunc(partners, isNear) {
			continue
		}
		clashes = append(clashes, Clash{
			At: t.At, Others: partners, Advice: "unless another pod has those labels, they stay Pending; give both the same nodes, or make the affinity preferred",
			Message: fmt.Sprintf("pod affinity draws %s to %s, but they have no %s in common", f.Who, listFits(partners), domainUnit(key)),
		})
	}
	return clashes
}

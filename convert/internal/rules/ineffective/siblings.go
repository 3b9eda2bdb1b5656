package ineffective

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// choices returns the labels by which the pods' author has picked their nodes.
func choices(f *schedule.Fit) (all []corev1.NodeSelectorRequirement) {
	for _, a := range f.NodeAffinity {
		for _, t := range a.Value {
			for _, r := range t.MatchExpressions {
				if !a.Imposed && cluster.CanonicalKey(r.Key) != corev1.LabelOSStable {
					all = append(all, r)
				}
			}
		}
	}
	return all
}

func isPlaced(f *schedule.Fit) bool { return choices(f) != nil || f.NodeName.Value != "" }

// pools returns those of choices that siblings would share. A host, a zone or a device is one workload's own need.
func pools(f *schedule.Fit) (texts []string) {
	for _, r := range choices(f) {
		if !generators.IsNodeKey(r.Key) && !generators.IsZoneKey(r.Key) && !cluster.IsAgentLabel(r.Key) && !avoids(r) && !needsDevice(f) {
			texts = append(texts, cluster.Describe(r))
		}
	}
	return texts
}

func needsDevice(f *schedule.Fit) bool {
	for _, c := range f.Resources.Value.Containers {
		for name := range c.Resources.Requests {
			if cluster.IsExtended(name) {
				return true
			}
		}
	}
	return false
}

// taints returns the keys of those that the pods' author has let them past.
func taints(f *schedule.Fit) (keys []string) {
	for _, t := range f.Tolerations.Value {
		if t.Key != "" && !strings.HasPrefix(t.Key, "node.kubernetes.io/") && !strings.HasSuffix(t.Key, "not-ready") && !needsDevice(f) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

// checkSiblings notes the few pods of a release that lack the selector, or else the toleration, of the rest.
func (c checker) checkSiblings(release []*schedule.Fit) {
	release = slices.DeleteFunc(slices.Clone(release), func(f *schedule.Fit) bool { return f.PerNode || f.Prepares })
	if len(release) < 2 {
		return
	}
	pool, placed := commonest(release, pools)
	lacking := those(release, func(f *schedule.Fit) bool { return placed != nil && !isPlaced(f) && goesBeyond(f, placed[0]) })
	if len(lacking) > 0 && len(lacking) <= len(placed) {
		f := lacking[0]
		c.reportOnce(lacking, rule.Finding{
			At: f.At, Message: fmt.Sprintf("%s may run on any node, unlike those of %s, which ask for %s", f.Who, listPods(placed, f.Object), pool),
			Advice: "if they belong there too, give them the same placement",
		})
		return
	}
	key, tolerant := commonest(release, taints)
	lacking = those(release, func(f *schedule.Fit) bool {
		tolerates := func(t corev1.Toleration) bool { return t.Key == "" || t.Key == key }
		return tolerant != nil && f.Tolerations.At != nil && !f.Tolerations.Unknown && slices.Equal(pools(f), pools(tolerant[0])) &&
			!slices.ContainsFunc(slices.Concat(f.Tolerations.Value, f.AddedTolerations), tolerates) && goesBeyond(tolerant[0], f)
	})
	if len(lacking) > 0 && len(lacking) <= len(tolerant) && !workload.IsPlaceholder(key) {
		f := lacking[0]
		c.reportOnce(lacking, rule.Finding{
			At: f.At, Message: fmt.Sprintf("there is no toleration of %s for %s, unlike for those of %s", key, f.Who, listPods(tolerant, f.Object)),
			Advice: "if they should run on the same nodes, add the toleration to " + f.Tolerations.At.String(),
		})
	}
}

// goesBeyond reports whether a may have a node that b has not.
func goesBeyond(a, b *schedule.Fit) bool {
	return a.Candidates == nil || a.Candidates != b.Candidates || !a.Left.Without(b.Left).Empty()
}

func those(fits []*schedule.Fit, test func(*schedule.Fit) bool) []*schedule.Fit {
	return slices.DeleteFunc(slices.Clone(fits), func(f *schedule.Fit) bool { return !test(f) })
}

// commonest returns the trait that most of fits have, and those that do.
func commonest(fits []*schedule.Fit, traits func(*schedule.Fit) []string) (best string, holders []*schedule.Fit) {
	byTrait := map[string][]*schedule.Fit{}
	for _, f := range fits {
		for _, trait := range slices.Compact(slices.Sorted(slices.Values(traits(f)))) {
			if byTrait[trait] = append(byTrait[trait], f); len(byTrait[trait]) > len(holders) {
				best, holders = trait, byTrait[trait]
			}
		}
	}
	return best, holders
}

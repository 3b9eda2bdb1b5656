package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// maxCompared bounds the users of one claim that are compared in pairs.
const maxCompared = 100

// findUsers returns the workloads that mount each claim. The pods of a workload
// are not users beside it.
func (s *clusterState) findUsers() map[*manifest.Object][]*manifest.Object {
	users := map[*manifest.Object][]*manifest.Object{}
	for _, o := range s.All(workload.Kinds...) {
		kind, _, _ := workload.Controller(o)
		if slices.Contains(workload.Kinds, kind) || slices.Contains(rule.Ignored(o), id) {
			continue
		}
		for _, fits := range s.FitsOf(o) {
			for _, m := range fits[0].Claims {
				known := users[m.PVC]
				if m.Shared && m.PVC != nil && !fits[0].AllScheduled && (len(known) == 0 || known[len(known)-1] != o) {
					users[m.PVC] = append(known, o)
				}
			}
		}
	}
	return users
}

// partners returns the other users of a claim that are deployed with f. Of
// users that share a claim, the first in the input gets the findings. If that is
// another one, isFirst is false and partners has that one alone.
func (c checker) partners(f *schedule.Fit, claim *manifest.Object) (partners []*schedule.Fit, isFirst bool) {
	users := c.users()[claim]
	position := slices.Index(users, f.Object)
	if position < 0 {
		return nil, true
	}
	for i, user := range users {
		if i == position || !c.Sees(f.Object, user) {
			continue
		}
		theirs := c.FitsOf(user)[0][0]
		if theirs.Idle || theirs.Unschedulable {
			continue
		}
		if i < position && c.reportsOn(user) && c.Sees(user, f.Object) {
			return []*schedule.Fit{theirs}, false
		}
		partners = append(partners, theirs)
	}
	return partners, true
}

// checkSharing looks at a claim that several pods need at once.
func (c checker) checkSharing(f *schedule.Fit, m *schedule.Mount) {
	onePod := m.Allows(corev1.ReadWriteOncePod)
	if !m.IsNodeLocal() && !isInOneZone(m) && !m.AttachesOnce() && !onePod {
		return
	}
	partners, isFirst := c.partners(f, m.PVC)
	if !isFirst && !onePod { // with ReadWriteOncePod, any of them may be the one left Pending
		return
	}
	users := append([]*schedule.Fit{f}, partners...)
	if isFirst && m.Volume == nil && c.checkApart(users, m) {
		return
	}
	if !slices.ContainsFunc(users, func(user *schedule.Fit) bool { return !user.Ends }) {
		partners = nil // each gets its turn
	}
	var who string
	var others []*manifest.Object
	switch {
	case len(partners) > 0:
		names := make([]string, len(partners))
		for i, p := range partners {
			names[i], others = p.Object.String(), append(others, p.Object)
		}
		who = "shared with " + rule.List(names)
	case f.Replicas > 1:
		who = fmt.Sprintf("shared by %d replicas", f.Replicas)
	case f.PerNode:
		who = "shared by the pods on all nodes"
	}
	strategy := manifest.Path{"spec", "strategy"}
	if !f.Object.Has(strategy) {
		strategy = m.At
	}
	const recreate = "set spec.strategy.type to Recreate"
	switch {
	case onePod && who != "":
		c.warnListing(others, f.Object, m.At, fmt.Sprintf("%s is ReadWriteOncePod but %s, so all pods but one stay Pending", m.Title, who), "give each pod a claim of its own")
	case onePod && f.SurgesFirst:
		c.warn(f.Object, strategy, fmt.Sprintf("a rolling update starts the new pod first, which stays Pending while the old one holds ReadWriteOncePod %s", m.Title), recreate)
	case f.PerNode && m.IsNodeLocal() && f.Candidates != nil && f.With(func(*schedule.Mount) bool { return false }).Left.Count() > 1:
		c.warn(f.Object, m.At, fmt.Sprintf("the volume of %s is tied to one node, so the pods for the other nodes stay Pending", m.Title),
			"use a hostPath or ephemeral volume, which each node has for itself")
	case !m.AttachesOnce() || who == "" && !f.SurgesFirst || onOneNode(users):
	case who != "":
		c.warnListing(others, f.Object, m.At, fmt.Sprintf("%s is ReadWriteOnce but %s, and a pod on a second node fails with Multi-Attach", m.Title, who),
			"give each pod a claim of its own, use ReadWriteMany storage, or keep the pods on one node with required pod affinity")
	default:
		c.warn(f.Object, strategy,
			fmt.Sprintf("a RollingUpdate starts the new pod first; on another node it waits for ReadWriteOnce %s (Multi-Attach), which the old pod keeps until the new one is ready", m.Title), recreate)
	}
}

// isInOneZone reports whether the volume that a claim will get surely lies in
// one zone. A driver that berth does not know may serve all that its class lists.
func isInOneZone(m *schedule.Mount) bool {
	return m.Provisioned && m.Class.Zonal && generators.VolumeScope(m.Class.Typed) != generators.ScopeUnknown
}

// checkApart reports two users that cannot both reach the one volume that the
// claim will get, and returns true if it found any.
func (c checker) checkApart(users []*schedule.Fit, m *schedule.Mount) bool {
	unit, together := "node", (*schedule.Fit).SharesNode
	switch {
	case m.IsNodeLocal():
	case isInOneZone(m):
		unit, together = "zone", func(a, b *schedule.Fit) bool { return a.SharesValue(b, m.Class.ZoneLabel) }
	default:
		return false
	}
	users = users[:min(len(users), maxCompared)]
	for i, a := range users {
		for _, b := range users[i+1:] {
			if together(a, b) {
				continue
			}
			c.pass.Report(rule.Finding{
				Severity: rule.Error, Object: users[0].Object, At: m.At,
				Message: fmt.Sprintf("the volume of %s is tied to one %s, but %s and %s have no %[2]s in common, so one of them stays Pending",
					m.Title, unit, withSelectors(a), withSelectors(b)),
				Advice: "use network storage with ReadWriteMany, or give both the same selector",
			})
			return true
		}
	}
	return false
}

func withSelectors(f *schedule.Fit) string {
	var each []string
	for _, s := range f.OwnSelectors() {
		each = append(each, s.Describe())
	}
	if each == nil {
		return f.Object.String()
	}
	return f.Object.String() + " (" + rule.List(each) + ")"
}

// onOneNode reports whether the pods are kept together.
func onOneNode(users []*schedule.Fit) bool {
	free := slices.DeleteFunc(slices.Clone(users), func(f *schedule.Fit) bool {
		return slices.ContainsFunc(f.PodAffinity, func(t workload.Field[corev1.PodAffinityTerm]) bool {
			return t.Value.TopologyKey == corev1.LabelHostname
		})
	})
	if len(free) == 0 || len(free) == 1 && len(users) > 1 && free[0].Replicas == 1 {
		return true
	}
	first := free[0].OnlyNode()
	return first != "" && !slices.ContainsFunc(free[1:], func(f *schedule.Fit) bool { return f.OnlyNode() != first })
}

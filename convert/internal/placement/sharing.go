package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// maxCompared bounds the users of one claim that are compared in pairs.
const maxCompared = 100

// findUsers returns the workloads that mount each claim. The pods of a workload
// are not users beside it.
func (w *world) findUsers() map[*manifest.Object][]*manifest.Object {
	users := map[*manifest.Object][]*manifest.Object{}
	for _, o := range w.All(workload.Kinds...) {
		kind, _, _ := workload.Controller(o)
		if slices.Contains(workload.Kinds, kind) || isSettled(o) || slices.Contains(rule.Ignored(o), id) {
			continue
		}
		for _, claim := range workload.Claims(o) {
			if pvc, _ := w.Find(o, rule.PersistentVolumeClaim, o.Namespace, claim.Name); pvc != nil {
				if known := users[pvc]; len(known) == 0 || known[len(known)-1] != o {
					users[pvc] = append(known, o)
				}
			}
		}
	}
	return users
}

func (w *world) usersOf(claim *manifest.Object) []*manifest.Object { return w.users()[claim] }

// partners returns the other users of a claim that are deployed with out. It
// returns false, and only that one, if one of them comes first and speaks for all.
func (j judge) partners(out *outcome, claim *manifest.Object) (partners []*outcome, first bool) {
	earlier := slices.Contains(j.usersOf(claim), out.object)
	if !earlier {
		return nil, true
	}
	for _, user := range j.usersOf(claim) {
		if user == out.object {
			earlier = false
			continue
		}
		if near, _ := j.Find(out.object, user.Kind, user.Namespace, user.Name); near != user {
			continue
		}
		theirs := j.outcomesOf(user)
		if len(theirs) == 0 || theirs[0].idle || theirs[0].stranded {
			continue
		}
		if earlier && j.reportsOn(user) {
			if back, _ := j.Find(user, out.object.Kind, out.object.Namespace, out.object.Name); back == out.object {
				return theirs[:1], false
			}
		}
		partners = append(partners, theirs[0])
	}
	return partners, true
}

// checkSharing looks at a claim that several pods need at once.
func (j judge) checkSharing(out *outcome, m *mount) {
	oneZone := m.provisioned && m.class.zonal
	if !m.isNodeLocal() && !oneZone && !m.attachesOnce() && !m.allows(corev1.ReadWriteOncePod) {
		return
	}
	partners, first := j.partners(out, m.claim)
	onePod := m.allows(corev1.ReadWriteOncePod)
	if !first && !onePod { // there any of them may be the one left Pending
		return
	}
	users := append([]*outcome{out}, partners...)
	if first && m.volume == nil && j.checkApart(users, m) {
		return
	}
	var who string
	switch {
	case len(partners) > 0:
		names := make([]string, len(partners))
		for i, p := range partners {
			names[i] = p.object.String()
		}
		who = "shared with " + list(names)
	case out.replicas > 1:
		who = fmt.Sprintf("shared by %d replicas", out.replicas)
	case out.object.Kind == workload.DaemonSet:
		who = "shared by the pods on all nodes"
	}
	strategy := manifest.Path{"spec", "strategy"}
	if !out.object.Has(strategy) {
		strategy = m.at
	}
	const recreate = "set spec.strategy.type to Recreate"
	switch {
	case onePod && who != "":
		j.warn(out.object, m.at, fmt.Sprintf("%s is ReadWriteOncePod but %s, so all pods but one stay Pending", m.name, who), "give each pod a claim of its own")
	case onePod && workload.SurgesFirst(out.object):
		j.warn(out.object, strategy, fmt.Sprintf("a rolling update starts the new pod first, which stays Pending while the old one holds ReadWriteOncePod %s", m.name), recreate)
	case out.object.Kind == workload.DaemonSet && m.isNodeLocal() && out.cluster != nil && out.cluster.admitting(out.constraints...).count() > 1:
		j.warn(out.object, m.at, fmt.Sprintf("the volume of %s is tied to one node, so the pods for the other nodes stay Pending", m.name),
			"use a hostPath or ephemeral volume, which each node has for itself")
	case !m.attachesOnce() || who == "" && !workload.SurgesFirst(out.object) || onOneNode(users):
	case who != "":
		j.warn(out.object, m.at, fmt.Sprintf("%s is ReadWriteOnce but %s, and a pod on a second node fails with Multi-Attach", m.name, who),
			"give each pod a claim of its own, use ReadWriteMany storage, or keep the pods on one node with required pod affinity")
	default:
		j.warn(out.object, strategy,
			fmt.Sprintf("a RollingUpdate starts the new pod first; on another node it waits for ReadWriteOnce %s (Multi-Attach), which the old pod keeps until the new one is ready", m.name), recreate)
	}
}

// checkApart reports two users that cannot both reach the one volume that the
// claim will get, and returns true if it found any.
func (j judge) checkApart(users []*outcome, m *mount) bool {
	unit, apart := "node", shareNoNode
	switch {
	case m.isNodeLocal():
	case m.provisioned && m.class.zonal:
		unit, apart = "zone", shareNoZone
	default:
		return false
	}
	users = users[:min(len(users), maxCompared)]
	for i, a := range users {
		for _, b := range users[i+1:] {
			if !apart(a, b) {
				continue
			}
			j.pass.Report(rule.Finding{
				Severity: rule.Error, Object: users[0].object, At: m.at,
				Message: fmt.Sprintf("the volume of %s is tied to one %s, but %s and %s have no %[2]s in common, so one of them stays Pending",
					m.name, unit, a.withConstraints(), b.withConstraints()),
				Advice: "use network storage with ReadWriteMany, or give both the same selector",
			})
			return true
		}
	}
	return false
}

func shareNoNode(a, b *outcome) bool {
	if a.cluster != nil && a.cluster == b.cluster {
		return !a.left.meets(b.left)
	}
	return !satisfiable(slices.Concat(a.all, b.all))
}

func shareNoZone(a, b *outcome) bool {
	ours, known := a.reach(corev1.LabelTopologyZone)
	theirs, alsoKnown := b.reach(corev1.LabelTopologyZone)
	return known && alsoKnown && !slices.ContainsFunc(ours, func(zone string) bool { return slices.Contains(theirs, zone) })
}

func (o *outcome) withConstraints() string {
	var each []string
	for _, c := range o.constraints {
		if c.source == fromSelector || c.source == fromNodeName {
			each = append(each, c.describe())
		}
	}
	if each == nil {
		return o.object.String()
	}
	return o.object.String() + " (" + list(each) + ")"
}

// onOneNode reports whether the pods are kept together.
func onOneNode(users []*outcome) bool {
	free := slices.DeleteFunc(slices.Clone(users), func(o *outcome) bool { return o.together })
	if len(free) == 0 || len(free) == 1 && len(users) > 1 && free[0].replicas == 1 {
		return true
	}
	first := free[0].onlyNode()
	return first != "" && !slices.ContainsFunc(free[1:], func(o *outcome) bool { return o.onlyNode() != first })
}

// onlyNode names the node where the pods run, if they have no choice.
func (o *outcome) onlyNode() string {
	if o.cluster != nil {
		if o.left.count() != 1 {
			return ""
		}
		return o.cluster.nodes[o.left.first()].Name
	}
	if node := o.nodeName(); node != "" {
		return node
	}
	if hosts, known := options(o.all, corev1.LabelHostname); known && len(hosts) == 1 {
		return hosts[0]
	}
	// A placeholder for a host name stands for one node too.
	return o.object.Get(o.at).Get("nodeSelector", corev1.LabelHostname).Text()
}

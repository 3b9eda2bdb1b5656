package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// checkStranded reports the variants of one group that have no node, and
// returns true if there are none.
func (j judge) checkStranded(variants []*outcome) bool {
	var certain, doubtful []*outcome
	fine := true
	for _, out := range variants {
		if !out.stranded {
			continue
		}
		fine = false
		common := variant{mounts: slices.DeleteFunc(slices.Clone(out.mounts), func(m *mount) bool { return !m.shared })}
		switch all := place(out.pods, common, out.cluster); {
		case all.stranded && out.name != "":
			j.reportStranded(all)
			return false
		case all.stranded:
			j.reportStranded(out)
			return false
		case out.name == "":
			j.reportStranded(out)
		case out.maybeUnused:
			doubtful = append(doubtful, out)
		default:
			certain = append(certain, out)
		}
	}
	for _, alike := range [][]*outcome{certain, doubtful} {
		if len(alike) > 0 {
			j.reportStranded(alike[0], alike[1:]...)
		}
	}
	return fine
}

func (j judge) reportStranded(out *outcome, alike ...*outcome) {
	f := rule.Finding{Severity: rule.Error, Object: out.object}
	conflict := contradiction(out.all)
	var culprit *constraint
	if conflict != nil {
		culprit = conflict[len(conflict)-1]
		f.Message, f.Advice = "no node can take "+out.subject()+": "+describeConflict(conflict), out.cureConflict(conflict)
		if out.cluster != nil {
			f.Message += "; " + out.tally(false)
		}
	} else {
		culprit, f.Advice = out.cure()
		f.Message = "no node can take " + out.subject() + ": " + out.tally(true)
	}
	if len(alike) > 0 {
		names := make([]string, len(alike))
		for i, other := range alike {
			names[i] = strings.TrimPrefix(other.name, "workspaces on ")
		}
		f.Message += "; the same goes for " + list(names)
	}

	m := out.mountOf(culprit)
	switch f.At = out.at; {
	case m != nil:
		f.At = m.at
	case culprit.object == out.object && culprit.at != nil && out.object.Get(culprit.at) != nil:
		f.At = culprit.at
	case culprit.source == fromSelector && j.pass.IsSubject(culprit.object):
		f.Object, f.At = culprit.object, culprit.at
	}
	if m != nil && m.provisioned && culprit.source == fromClass {
		if m.class.fault != nil && j.reportsOn(m.class.object) || j.zoneClassesRefuses(out.pods, m) {
			return
		}
		if m.class.fault != nil {
			f.Message = fmt.Sprintf("%s gets no volume from %s: %s", m.name, m.class.object, m.class.fault.Message)
			f.Advice = m.class.fault.Advice
		}
	}
	// An error needs a pod that is wanted. A DaemonSet wants none on a node that it may not use.
	if out.idle || out.maybeUnused || out.object.Kind == workload.DaemonSet && conflict == nil && m == nil {
		f.Severity = rule.Warning
	}
	if j.awaitsNewClaim(out) {
		f.Severity = rule.Warning
		f.Advice = "this was so before the migration, which moves no volume; `berth runbook` plans how to replace the claim"
	}
	j.pass.Report(f)
}

// awaitsNewClaim reports whether a migration found the pod stranded by its own
// claim. An error would hold back the new class that the claim's successor needs.
func (j judge) awaitsNewClaim(out *outcome) bool {
	return !j.alone && !j.pass.JudgesAll() && out.group != nil && out.name != "" && !isNarrowed(out.pods)
}

func describeConflict(conflict []*constraint) string {
	if len(conflict) == 1 {
		return conflict[0].String() + " can match no node"
	}
	return joinConstraints(conflict) + " contradict each other"
}

// tally counts each node under the first constraint that excludes it, as the scheduler does.
func (o *outcome) tally(detailed bool) string {
	var reasons []string
	left := o.cluster.all
	for _, c := range o.all {
		lost := left.without(o.cluster.admitted(c))
		if left = left.without(lost); lost.empty() {
			continue
		}
		reason := "excluded by " + c.title
		switch {
		case c.source == fromCordon:
			reason = "cordoned"
		case c.source == fromTaints:
			reason = "with an untolerated taint (" + list(taintNames(o.cluster.untolerated(c, lost))) + ")"
		case detailed:
			reason = "excluded by " + c.String()
		}
		reasons = append(reasons, fmt.Sprintf("%d %s", lost.count(), reason))
	}
	return fmt.Sprintf("0/%d nodes are available: %s", len(o.cluster.nodes), strings.Join(reasons, ", "))
}

// untolerated returns the taints with which any of the nodes keeps the pods away.
func (c *cluster) untolerated(k *constraint, nodes nodeSet) (taints []corev1.Taint) {
	for _, t := range c.taints {
		if t.nodes.meets(nodes) && !k.tolerates(t.Taint) {
			taints = append(taints, t.Taint)
		}
	}
	return taints
}

func taintNames(taints []corev1.Taint) []string {
	names := make([]string, len(taints))
	for i := range taints {
		names[i] = taints[i].ToString()
	}
	return names
}

// pathOf returns where the expression with this key is written in a constraint.
func pathOf(c *constraint, key string) manifest.Path {
	n := c.object.Get(c.at)
	if n.Get(key) != nil {
		return c.at.Key(key)
	}
	for i, t := range n.Items() {
		if t.Get("key").Text() == key {
			return c.at.Index(i).Key("key")
		}
		for _, field := range []string{"matchExpressions", "matchLabelExpressions"} {
			if k := slices.IndexFunc(t.Get(field).Items(), func(e *manifest.Node) bool { return e.Get("key").Text() == key }); k >= 0 {
				return c.at.Index(i).Key(field).Index(k).Key("key")
			}
		}
	}
	return c.at
}

package runbook

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
)

const m3dbCluster = "M3DBCluster.operator.m3db.io"

// The operator rolls an edit of an M3DBCluster out only on request, but a
// StatefulSet that it makes again gets every edit at once. So each step that
// deletes one first compares it with what the operator would make.
var m3db = system{
	rows: []row{{
		rules: zoneRules, kind: m3dbCluster, method: updateM3DB, unless: item.unsortedGroups,
		paths: []string{"spec.isolationGroups[].storageClassName"},
		effect: "M3DB's operator ignores a new class until it makes the group's StatefulSet again, and existing claims keep their class and zone. " +
			"That would also roll out any other edit of the M3DBCluster and restart its pods, so the plan stops if it finds one.",
	}},
	before: checkPendingEdits,
}

var updateM3DB = &method{phase: inPlace, apply: item.update, undo: item.restoreM3DB, settle: item.settleM3DB}

type isolationGroup struct{ Name string }

func (i item) unsortedGroups() string {
	if slices.IsSortedFunc(i.Spec.IsolationGroups, func(a, b isolationGroup) int { return strings.Compare(a.Name, b.Name) }) {
		return ""
	}
	return "its isolation groups are not in name order, so the operator can neither update its StatefulSets nor make them again with another class. " +
		"**Delete none of them**, and do not reorder the groups of a cluster that holds data. " +
		"`--wait-for-consumer` gives new volumes the right zone with no change to the M3DBCluster."
}

// renewed returns the groups whose StatefulSets must be made again.
func (i item) renewed() []compare.PodGroup {
	return slices.DeleteFunc(slices.Clone(i.Groups), func(g compare.PodGroup) bool { return g.Classes == nil })
}

func checkPendingEdits(clusters []item) step {
	s := step{
		title: "Make sure that M3DB has no other edit pending",
		text: "This changes nothing. It stops, with the difference, if a StatefulSet is not what operator 0.14 makes of the live M3DBCluster, the class aside. " +
			"Deal with that now: once the class has changed, the operator can update no StatefulSet until it has made it again.",
	}
	for _, i := range clusters {
		for _, g := range i.renewed() {
			s.run("m3db_unchanged %s %s", i.saved("new"), shellWord(g.StatefulSet))
		}
	}
	return s
}

func (i item) renew(s *step, g compare.PodGroup) {
	s.run("m3db_renew %s %s", i.saved("old"), shellWord(g.StatefulSet))
}

// settleM3DB cures the groups with stranded claims, then gives the others their class.
func (i item) settleM3DB() (steps []step) {
	healthy := step{
		title:   "Let the groups of " + i.String() + " take their class",
		confirm: "renew:" + i.qualified(i.Object.Name),
		text: "Do this once every pod is ready, and before you add an instance or update M3DB. Until then a new instance gets the old class, and " +
			"an update through `operator.m3db.io/update` fails. " + renewal,
	}
	for _, g := range i.Groups {
		if i.canReplaceClaims(g) {
			steps = append(steps, i.cureGroup(g))
			healthy.title = "Let the other groups of " + i.String() + " take their class"
		} else if g.Classes != nil {
			i.renew(&healthy, g)
		}
	}
	if healthy.lines != nil {
		pods := shellWord("operator.m3db.io/component=m3dbnode,operator.m3db.io/cluster=" + i.Object.Name)
		healthy.lines = slices.Insert(healthy.lines, 0, i.kubectl()+" wait pods -l "+pods+" --for=condition=Ready --timeout=10s")
	}
	return append(steps, healthy)
}

const renewal = "One group at a time, the block deletes the StatefulSet with `--cascade=orphan`, which leaves pods and claims alone, " +
	"and waits until the operator has made it again and its pods are ready."

func (i item) cureGroup(g compare.PodGroup) step {
	s := i.claimsStep(g)
	if g.Classes != nil {
		s.note("First the operator makes the group's StatefulSet again, with the new class.")
		i.renew(&s, g)
	}
	i.replaceClaims(&s, g)
	s.note("The step ends when the whole group is ready.")
	s.run(`%s get %s -o json > "$BACKUP/set"`, i.kubectl(), shellWord("statefulset/"+g.StatefulSet))
	s.run(`await_ready "$BACKUP/set" "$(field "$BACKUP/set" .spec.replicas)"`)
	return s
}

func (i item) restoreM3DB(s *step) {
	i.undo(s)
	i.renewAgain(s)
}

func (i item) renewAgain(s *step) {
	s.note("M3DB's operator could not update a StatefulSet that kept the new class, so each of those gets the old one back. " + renewal)
	for _, g := range i.renewed() {
		i.renew(s, g)
	}
}

package runbook

import "slices"

const (
	poolMove  = "pool-move"
	classMove = "class-move"
	modernize = "deprecated"
)

var labelRules = []string{poolMove, modernize}

// moves has the rows that only a move needs. Pod templates, CheClusters and
// Templates go by the rows of their own systems.
var moves = system{rows: []row{
	{
		rules: []string{classMove}, kind: statefulSet, method: recreateSet, paths: []string{"spec.volumeClaimTemplates"},
		effect: "A claim template cannot change, so its StatefulSet is made again. That alone restarts no pod. " +
			"**Existing claims keep their class, and no data moves**: only new claims get the new one, so keep the old class and its driver.",
		lasting: "Claims that were made meanwhile keep the new class.",
	},
	{
		rules: []string{classMove}, kind: cheCluster, method: update, paths: []string{"spec"},
		effect:  "Che makes new workspace claims with the new class. **Existing claims keep their class, and no data moves.**",
		lasting: "Claims that were made meanwhile keep the new class.",
	},
	{
		rules: labelRules, kind: "Namespace", method: annotateNamespace, paths: []string{"metadata.annotations"},
		effect: "A Namespace's selector applies to new pods, and one whose own selector contradicts it is refused. " +
			"**Che's workspaces in it restart** when they are next reconciled.",
	},
	{
		rules: []string{modernize}, kind: storageClass, method: update, paths: []string{"allowedTopologies"},
		effect: "A class's new topology key applies to new volumes only.",
	},
	{
		rules: []string{modernize}, kind: storageClass, method: leaveAlone, paths: []string{converted},
		effect: "The cluster serves its classes as `storage.k8s.io/v1` already, so the new version alone changes nothing there.",
	},
	{
		rules: []string{modernize}, kind: "PersistentVolumeClaim", method: byHand, paths: []string{"metadata.annotations", "spec.storageClassName"},
		advice: oneWay,
	},
	{
		rules: []string{modernize}, kind: "PersistentVolume", method: byHand, paths: []string{"metadata.annotations", "spec"},
		advice: oneWay,
	},
}}

const oneWay = "the edit restarts nothing and moves no data, but the cluster may refuse to take it back. **Never delete the object to make it.**"

// followsFromFlags reports whether a finding only repeats a move that the list of changes shows.
func followsFromFlags(f Finding) bool {
	return f.Fix && (f.Rule == poolMove || f.Rule == classMove)
}

// unknownEffect says why a change with no row is left to a person.
func (i item) unknownEffect() string {
	text := "berth does not know what a change of " + Code(fieldName(i.unknown[0].Path)) + " does to running pods."
	if i.unknown[0].Rule == classMove {
		text += " The class of an existing claim or claim template cannot change, so its controller may fail, or make the claim again empty."
	}
	return text
}

// checkClasses stops a move to a class that the cluster lacks, whose claims would stay Pending.
func checkClasses(s *step, items []item) {
	var classes []string
	for _, i := range items {
		for _, f := range i.Fields {
			if name := i.Object.Get(f.Path); f.Rule == classMove && name.IsString() && !hasVariable(name.Text()) {
				classes = append(classes, "storageclass/"+name.Text())
			}
		}
	}
	if classes == nil {
		return
	}
	slices.Sort(classes)
	s.text += "\n\nIt fails if the cluster lacks a class that claims move to. Deploy that class first."
	s.run("%s get %s", kubectl, wrap(slices.Compact(classes), " "))
}

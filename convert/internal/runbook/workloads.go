package runbook

import "slices"

const (
	deployment  = "Deployment.apps"
	statefulSet = "StatefulSet.apps"
	daemonSet   = "DaemonSet.apps"
)

var podRules = []string{"fluid-affinity", poolMove, classMove, modernize}

const staysReplaced = "A Pod or Job that you replaced stays replaced; the old one's state is gone."

var workloads = system{rows: []row{
	podTemplate(daemonSet, "spec.template", rollOut,
		"**The pods of each changed DaemonSet restart**, by its update strategy, and leave the nodes that it no longer selects. "+
			"DaemonSets go first, as other pods may need them on the new nodes."),
	podTemplate(deployment, "spec.template", rollOut, "**The pods of each changed Deployment restart**, by its rollout strategy."),
	podTemplate(statefulSet, "spec.template", rollOut,
		"**The pods of a StatefulSet with a new pod template restart**, by its update strategy. One whose own volume is tied to another node or zone stays Pending."),
	podTemplate("ReplicaSet.apps", "spec.template", update, "A ReplicaSet's running pods stay where they are. Only new pods get the change."),
	podTemplate("ReplicationController", "spec.template", update,
		"A ReplicationController's running pods stay where they are. Only new pods get the change."),
	podTemplate("CronJob.batch", "spec.jobTemplate.spec.template", update, "A CronJob's running Jobs are not touched. Its next Job gets the change."),
	{
		rules: podRules, kind: "Job.batch", method: replace, paths: []string{"spec.template"},
		effect:  "A Job's pod template cannot change. It gets the new one only when it is made, and so run, again.",
		lasting: staysReplaced,
		advice:  "A Job's pod template cannot be changed. **This deletes the Job, with its pods, logs and any work in progress, and it runs again from the start.**",
	},
	{
		rules: podRules, kind: "Pod", method: replace, paths: []string{"spec", "metadata.annotations"},
		effect:  "A bare Pod cannot move. It gets the change only when it is deleted and made again.",
		lasting: staysReplaced,
		advice:  "A Pod's placement cannot be changed. **This deletes the Pod, with its emptyDir volumes and any work in progress**, and a new one starts.",
	},
}}

func podTemplate(kind, path string, m *method, effect string) row {
	r := row{rules: podRules, kind: kind, method: m, paths: []string{path}, effect: effect}
	if m == rollOut {
		r.lasting = "Pods that restarted restart once more, and their old nodes must still be there."
	}
	return r
}

var (
	rollOut = &method{phase: inPlace, apply: item.rollOut, undo: item.rollBack}
	replace = &method{phase: guarded, apply: item.replace, transient: true, remove: "--cascade=foreground"}
)

// restartOrder starts with what other pods need on their nodes, and ends with the pods that hold data.
var restartOrder = []string{daemonSet, deployment, statefulSet}

// byRestartOrder puts the kinds that do not restart first.
func byRestartOrder(a, b item) int {
	return slices.Index(restartOrder, a.kind()) - slices.Index(restartOrder, b.kind())
}

// templateFields returns the item's changed fields of the pod template.
func (i item) templateFields() (paths [][]string) {
	for _, f := range i.Fields {
		if isUnder(f.Path, "spec.template") {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// getsNewPods reports whether the item's pod template changes, and it is of a kind that rolls such a change out.
func (i item) getsNewPods() bool {
	return slices.Contains(restartOrder, i.kind()) && i.templateFields() != nil
}

// restarts reports whether the item's controller replaces its pods once it has the change.
func (i item) restarts() bool {
	return i.getsNewPods() && i.Spec.UpdateStrategy.Type != "OnDelete" && !i.Spec.Paused
}

// restartNote says what a new pod template does to the item's pods.
func (i item) restartNote() string {
	switch partition := i.Spec.UpdateStrategy.RollingUpdate.Partition; {
	case i.templateFields() == nil:
		return ""
	case i.Spec.Paused:
		return "It is paused, so its pods change only when you resume it."
	case !i.restarts():
		return "Its strategy is `OnDelete`, so each pod changes only when you delete it."
	case i.Spec.Strategy.Type == "Recreate":
		return "**Its pods all stop before the new ones start**, as its strategy is `Recreate`."
	case partition != nil && *partition > 0:
		return "**Its pods restart**, except those below its `partition`."
	case i.kind() == daemonSet:
		return "**Its pods restart.** If it leaves a node, the pods that are still there lose it: mind storage and network drivers."
	}
	return "**Its pods restart.** A rollout stalls if the old pods hold the only matching nodes; delete one of them to let it go on."
}

func (i item) awaitRollout(s *step) {
	if i.restarts() {
		s.run("%s rollout status %s --timeout=10m", i.kubectl(), i.ref())
	}
}

// awaitRollback is awaitRollout after a rollout that may have stalled.
func (i item) awaitRollback(s *step) {
	if i.restarts() && i.kind() == statefulSet {
		s.run("unstick %s", i.saved("old"))
	}
	if i.stalls() {
		s.note("**Pods whose data has moved are Pending until the next step.**")
		return
	}
	i.awaitRollout(s)
}

func (i item) rollOut() step {
	s := i.update()
	s.note(i.restartNote())
	i.awaitArrival(&s)
	return s
}

func (i item) rollBack(s *step) {
	i.undo(s)
	i.awaitRollback(s)
}

func (i item) replace() step {
	s := i.lossyStep("replace")
	if i.Object.Kind.Name == "Job" {
		s.note("Skip it if the Job has finished or must not run twice.")
	}
	i.apply(&s)
	return s
}

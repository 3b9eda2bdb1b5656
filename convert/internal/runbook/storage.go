package runbook

const storageClass = "StorageClass.storage.k8s.io"

var zoneRules = []string{"zone-classes"}

var storage = system{rows: []row{
	{
		rules: zoneRules, kind: storageClass, method: addClass, paths: []string{created},
		lasting: "The new classes stay, and so do the volumes made from them. Delete a class once no claim names it.",
	},
	{
		rules: zoneRules, kind: storageClass, method: recreateClass, paths: []string{"volumeBindingMode", "parameters", "allowedTopologies"},
		effect: "New claims of a class that waits stay Pending until a pod uses them, and get their volume where it runs. Existing volumes do not move.",
	},
	{
		rules: zoneRules, kind: statefulSet, method: recreateSet, paths: []string{"spec.volumeClaimTemplates"},
		effect: "A StatefulSet's new class applies to new claims only. Its pods keep running, and existing claims keep their class and zone.",
	},
	growOnly("KafkaNodePool.kafka.strimzi.io", "spec.storage", "node pool"),
	growOnly("Elasticsearch.elasticsearch.k8s.elastic.co", "spec.nodeSets[].volumeClaimTemplates", "node set"),
	growOnly("ScyllaCluster.scylla.scylladb.com", "spec.datacenter.racks[].storage", "rack"),
}}

// growOnly is for an operator that refuses or ignores a new class for pods that exist. Part is what it calls a group.
func growOnly(kind, path, part string) row {
	return row{
		rules: append([]string{classMove}, zoneRules...), kind: kind, method: byHand, paths: []string{path},
		advice: "its operator does not move existing pods to another class. " +
			"On a running cluster, add a " + part + " with the new class under a new name, let the data move to it, then remove the old one.",
	}
}

var (
	addClass      = &method{phase: install, apply: item.addClass}
	recreateClass = &method{phase: reinstall, apply: item.recreateClass, undo: item.undo, remove: "--wait"}
	recreateSet   = &method{phase: recreate, apply: item.recreateSet, undo: item.restoreSet, remove: "--cascade=orphan"}
)

func (i item) addClass() step {
	s := step{title: "Add " + i.String(), batch: "Add the classes", text: "The original class stays."}
	s.run("add_new %s", i.saved("new"))
	return s
}

func (i item) recreateClass() step {
	s := step{
		title: "Re-create " + i.String(),
		text:  "A class's binding mode cannot be changed. Deleting a class does not touch its volumes or claims; a claim made in the moment between waits for it.",
	}
	i.apply(&s)
	return s
}

func (i item) recreateSet() step {
	s := step{
		title: "Re-create " + i.String() + " around its pods",
		text:  "Claim templates cannot be changed. `--cascade=orphan` leaves the pods running and the claims bound, and the new StatefulSet adopts them.",
	}
	if i.templateFields() != nil {
		s.text = "Claim templates cannot be changed. `--cascade=orphan` leaves the claims bound, and the new StatefulSet adopts the pods, with a new pod template."
		s.note(i.restartNote())
	}
	i.apply(&s)
	if !i.stalls() {
		s.run(`await_ready %s "$(field %s .status.readyReplicas)"`, i.saved("new"), i.saved("old"))
	}
	i.awaitArrival(&s)
	return s
}

func (i item) replicas() int {
	if i.Spec.Replicas == nil {
		return 1
	}
	return *i.Spec.Replicas
}

func (i item) restoreSet(s *step) {
	i.undo(s)
	i.awaitRollback(s)
	s.run(`await_ready %s "$(field %[1]s .status.readyReplicas)"`, i.saved("old"))
}

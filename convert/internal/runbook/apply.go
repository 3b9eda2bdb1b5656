package runbook

import (
	"encoding/json"
	"slices"
	"strings"
)

// changes returns the steps of section 4: files, CRDs, classes, then their consumers.
func (b *book) changes(t *target) []step {
	steps := []step{b.stage(t), readCRDs(t), installCRDs(t), checkCRDs(t), readDiff(t)}
	return slices.Concat(steps, beforeStranding(t, b.CheckFlags), t.systemSteps(func(s system) stepFor { return s.before }),
		t.steps(install), t.steps(inPlace), t.systemSteps(func(s system) stepFor { return s.after }))
}

// systemSteps returns one kind of step of each system that has it.
func (t *target) systemSteps(kind func(system) stepFor) (steps []step) {
	for _, system := range systems {
		if stepFor := kind(system); stepFor != nil {
			steps = append(steps, stepFor(t.all(system.applies)))
		}
	}
	return steps
}

// beyond returns the steps of section 5: first those that lose nothing, then
// those that wait for a confirmation.
func beyond(t *target) []step {
	return slices.Concat(t.steps(reinstall), t.steps(recreate), afterStranding(t), t.settle(), t.steps(guarded))
}

func (t *target) settle() (steps []step) {
	for _, i := range t.all(in(untouched, inPlace, recreate)) {
		steps = append(steps, i.settle()...)
	}
	return steps
}

// steps returns a step for each item of one phase.
func (t *target) steps(p phase) (steps []step) {
	for _, i := range t.all(in(p)) {
		steps = append(steps, i.method.apply(i))
	}
	return steps
}

func readDiff(t *target) step {
	s := step{title: "Read what will change in the cluster", text: "This changes nothing. **Read the diff before you paste the next block.**"}
	for _, i := range t.all(item.isApplied) {
		switch {
		case i.isEdited():
			s.note("Only berth's edits are written, so whatever else the cluster has, such as a hotfix or more replicas, stays.")
			s.run("show_edit %s %s", i.saved("old"), i.saved("new"))
		case i.isRewritten():
			i.checkDrift(&s)
			s.run("%s diff -f %s%s", kubectl, i.saved("new"), mayDiffer)
		}
	}
	return s
}

func readCRDs(t *target) step {
	s := step{title: "Read how the CRDs will change", text: "This changes nothing. **Read the diff before you paste the next block.**"}
	for _, crd := range t.crds {
		s.run("%s diff --server-side --force-conflicts -f %s%s", kubectl, crd.saved("new"), mayDiffer)
	}
	return s
}

// installCRDs is guarded, as the file may be older than the cluster's CRD, and berth did not edit it.
func installCRDs(t *target) step {
	s := step{
		title: "Apply the CRDs", confirm: "crds",
		text: "Skip this if the cluster's CRDs are new enough, which the next step shows. **Every object of a CRD loses the fields that the new one lacks.** " +
			"Upgrade each CRD's operator to the same release at the same time.",
	}
	for _, crd := range t.crds {
		s.run("unmanaged -f %s", crd.saved("new"))
		s.run(": > %s", crd.appliedMark())
		s.run("%s apply --server-side --force-conflicts -f %s", kubectl, crd.saved("new"))
		s.run("%s wait --for=condition=Established --timeout=2m -f %s", kubectl, crd.saved("new"))
	}
	for _, i := range t.all(item.needsCRD) {
		if t.hasCRDFor(i) {
			s.run("retry %s", i.dryRun()) // the API server takes a moment to serve a changed CRD
		}
	}
	return s
}

// appliedMark is the file that tells the rollback that the item was applied whole.
func (i item) appliedMark() string {
	return strings.Replace(i.saved("applied"), "applied/", "applied-", 1)
}

func (i item) needsCRD() bool { return i.isCustom() && in(inPlace, guarded)(i) }

// dryRun returns a command that fails if the CRD would drop a field of the new object.
func (i item) dryRun() string {
	if i.isRewritten() {
		return words(kubectl, "apply --dry-run=server --validate=strict -f", i.saved("new"))
	}
	return words("try_edit", i.saved("old"), i.saved("new"))
}

func checkCRDs(t *target) step {
	s := step{
		title: "Make sure that the CRDs know the new fields",
		text: "A CRD from another release drops the fields that it lacks, and a server-side dry run reveals that. " +
			"If it reports an unknown field or version, bring the operator and its CRD to the release that you are migrating for, then run this step again.",
	}
	if t.has(item.movesLayout) && t.crds == nil {
		s.text = "**Change CrownLabs and its CRDs to the new release now**, and not before the backup. This step then proves, with a server-side dry run, that the CRD keeps the moved selectors."
	}
	for _, i := range t.all(item.needsCRD) {
		s.run("%s", i.dryRun())
	}
	return s
}

// update is the method for a field that can simply be changed.
var update = &method{phase: inPlace, apply: item.update, undo: item.undo}

func (i item) update() step {
	s := i.applyStep()
	i.apply(&s)
	return s
}

// applyStep starts the step of a change in place, with what the item's rows warn of.
func (i item) applyStep() step {
	s := step{title: "Apply " + i.String()}
	for _, r := range i.rows {
		s.note(r.advice)
	}
	return s
}

// updateTogether is update in one step for all neighbours that go by it.
func updateTogether(title string) *method {
	return &method{phase: inPlace, undo: item.undo, apply: func(i item) step {
		s := i.update()
		s.batch = title
		return s
	}}
}

const dataLoss = "DATA LOSS: "

// lossyStep starts the step of a guarded method.
func (i item) lossyStep(verb string) step {
	return step{
		title: dataLoss + verb + " " + i.String(), text: i.advice(),
		confirm: "replace:" + strings.ToLower(i.Object.Kind.Name) + "/" + i.qualified(i.Object.Name),
	}
}

// nulls returns a merge patch that removes fields. No path may hold a list index, or lie below another.
func nulls(paths [][]string) string {
	type object = map[string]any
	patch := object{}
	for _, path := range paths {
		parent := patch
		for _, key := range path[:len(path)-1] {
			if parent[key] == nil {
				parent[key] = object{}
			}
			parent = parent[key].(object)
		}
		parent[path[len(path)-1]] = nil
	}
	text, _ := json.Marshal(patch) // maps of strings always marshal
	return string(text)
}

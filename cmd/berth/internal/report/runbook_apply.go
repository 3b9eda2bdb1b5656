package report

import (
	"encoding/json"
	"slices"

	"github.com/berth/berth/convert"
)

// changes returns the steps of section 4: files, CRDs, classes, then their consumers.
func (b *book) changes(t *target) []step {
	steps := []step{b.stage(t), installCRDs(t), checkCRDs(t), addClasses(t)}
	changed := t.all(by(inPlace))
	if t.appliesWhole() && !t.has(by(recreate)) && t.has(by(inPlace, install)) {
		s := applyBuild(t)
		for _, i := range changed {
			i.confirmApplied(&s)
		}
		return append(steps, s)
	}
	for _, i := range changed {
		s := step{title: "Apply " + i.String(), text: "The diff also shows where the cluster has drifted from the file. Where both set a field, the file wins."}
		s.run("%s diff -f %s%s", kubectl, i.saved("new"), mayDiffer)
		i.apply(&s)
		steps = append(steps, s)
	}
	return steps
}

// appliesWhole reports whether the target is a kustomization that can be
// applied without running a change that needs a person's word.
func (t *target) appliesWhole() bool { return t.build != "" && !t.has(by(replace, byHand)) }

func applyBuild(t *target) step {
	s := step{title: "Apply the kustomization in " + code(t.build), text: "This applies the whole kustomization, so read the diff for changes other than berth's."}
	validation := "--validate=strict"
	for _, i := range t.items {
		validation = max(validation, i.validation()) // warn sorts after strict
	}
	s.run("%s diff -k %s%s", kubectl, fileWord(t.build), mayDiffer)
	s.run("%s apply %s -k %s", kubectl, validation, fileWord(t.build))
	return s
}

func installCRDs(t *target) step {
	s := step{title: "Apply the CRDs", text: "Upgrade each CRD's operator to the same release at the same time."}
	for _, crd := range t.crds {
		s.run("%s apply --server-side --force-conflicts -f %s", kubectl, crd.saved("new"))
		s.run("%s wait --for=condition=Established --timeout=2m -f %s", kubectl, crd.saved("new"))
	}
	return s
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
	for _, i := range t.all(by(inPlace, replace)) {
		retry := ""
		if t.hasCRDFor(i) {
			retry = "retry" // the API server takes a moment to serve a changed CRD
		}
		if i.isCustom() {
			s.run("%s apply --dry-run=server %s -f %s", words(retry, kubectl), i.validation(), i.saved("new"))
		}
	}
	return s
}

func addClasses(t *target) step {
	s := step{title: "Add the classes", text: "Nothing uses them yet, and the original class stays."}
	for _, i := range t.all(by(install)) {
		s.run("%s apply -f %s", kubectl, i.saved("new"))
		s.run("verify %s .allowedTopologies", i.saved("new"))
	}
	return s
}

func (i item) apply(s *step) {
	s.run("%s apply %s -f %s", kubectl, i.validation(), i.saved("new"))
	i.confirmApplied(s)
}

// confirmApplied finishes an apply, and fails if it did not take.
func (i item) confirmApplied(s *step) {
	if patch := i.removals(); patch != "" {
		s.note("The patch removes the old settings even where kubectl did not write them.")
		s.run("%s patch -f %s --type merge \\", kubectl, i.saved("new"))
		s.run("  -p %s", shellWord(patch))
	}
	// The server tidies the lists of a built-in kind, so only it can compare them.
	builtIn := !i.isCustom() && i.touches("template")
	if builtIn || i.Converted {
		s.run("%s diff -f %s", kubectl, i.saved("new"))
	}
	if !builtIn {
		i.verify(s)
	}
	if builtIn && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, i.Object.Kind) && i.Spec.UpdateStrategy.Type != "OnDelete" {
		s.note("A rollout stalls if the old pods hold the only matching nodes; delete one of them to let it go on.")
		s.run("%s rollout status %s --timeout=10m", i.kubectl(), i.ref())
	}
}

func (i item) verify(s *step) {
	for _, f := range i.Fields {
		// Admission adds tolerations to a Pod.
		if !i.isImmutable() || !slices.Contains(f.Path, "tolerations") {
			s.run("verify %s %s", i.saved("new"), shellWord(jsonPath(f.Path)))
		}
	}
}

// removals returns a merge patch for the removed fields. kubectl apply removes
// only what it once applied, and chectl or an operator may have made the object.
func (i item) removals() string {
	type object = map[string]any
	patch := object{}
	for _, f := range i.Fields {
		if !isPatchable(f) || i.movesLayout() {
			continue
		}
		parent := patch
		for _, key := range f.Path[:len(f.Path)-1] {
			if parent[key] == nil {
				parent[key] = object{}
			}
			parent = parent[key].(object)
		}
		parent[f.Path[len(f.Path)-1]] = nil
	}
	if len(patch) == 0 {
		return ""
	}
	text, _ := json.Marshal(patch) // maps of strings always marshal
	return string(text)
}

func isPatchable(f convert.FieldChange) bool {
	return f.Removed && !slices.ContainsFunc(f.Path, isIndex)
}

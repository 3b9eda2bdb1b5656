package report

import "slices"

func (b *book) rollback(t *target) step {
	s := step{title: "Put everything back", text: "This restores the objects and the files from the backup. It can run after any later step has failed.", confirm: "rollback"}
	if t.has(item.movesLayout) {
		s.text += " Return CrownLabs to its old release first: the other CRD would drop the restored selectors."
	}
	if len(b.targets) > 1 {
		s.text += " Only the backup of your first pass has the files as they were."
	}
	for _, crd := range t.crds {
		s.run("restore %s", crd.saved("old"))
	}
	for _, i := range t.all(by(inPlace, recreate, replace)) {
		old := i.saved("old")
		switch {
		case i.isImmutable():
		case i.Object.Kind == classKind:
			s.run("%s replace --force -f %s", kubectl, old)
			s.run("verify %s .volumeBindingMode", old)
		case i.method() == recreate:
			s.run("%s replace --force --cascade=orphan -f %s", kubectl, old)
			s.run("verify %s .spec.volumeClaimTemplates", old)
		case i.Object.Kind == "Namespace":
			s.run("restore %s", old)
			s.run("verify %s .metadata.annotations", old)
		case t.hasCRDFor(i):
			s.run("retry creatable %s", old) // until the old CRD is served
			fallthrough
		default:
			s.run("restore %s", old)
			s.run("verify %s .spec", old)
		}
	}
	for _, pair := range b.sources() {
		s.run("cp %s %s", pair[1], pair[0])
	}
	return s
}

// irreversible says what the rollback leaves as it is.
func irreversible(t *target) string {
	var all []string
	for _, i := range t.all(by(untouched, install, inPlace, recreate, replace)) {
		switch kind := i.Object.Kind; {
		case i.Created:
			all = append(all, "The new classes stay, and so do the volumes made from them. Delete a class once no claim names it.")
		case i.isImmutable():
			all = append(all, "A Pod or Job that you replaced stays replaced; the old one's state is gone.")
		case kind == "DevWorkspace":
			all = append(all, "A workspace gets its old data back only if the old claim still exists, and no longer sees what it wrote meanwhile.")
		case i.touches("pvcStrategy"):
			all = append(all, "Workspaces that were made meanwhile keep the new storage strategy.")
		case kind == "Template":
			all = append(all, "Instances that were made meanwhile keep the selector that they got.")
		case kind == m3dbKind && i.Fields != nil:
			all = append(all, "A StatefulSet that M3DB's operator made again keeps the new class until it is made once more.")
		}
		if i.touches(cheScheduling...) && i.Object.Kind == "CheCluster" || i.Object.Kind == "Namespace" {
			all = append(all, "Workspaces restart once more, and a volume that was made meanwhile stays tied to its node or zone.")
		}
		if i.touches("template") && !i.isCustom() && !i.isImmutable() {
			all = append(all, "Pods that restarted for the new affinity restart once more.")
		}
		if slices.ContainsFunc(i.Groups, i.canReplaceClaims) {
			all = append(all, "A deleted claim does not come back. Its old volume is left Released, for you to bind again by hand or to delete.")
		}
	}
	if all == nil {
		return ""
	}
	return "What cannot be rolled back:\n\n" + bullets(all)
}

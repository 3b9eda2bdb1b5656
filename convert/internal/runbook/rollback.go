package runbook

import "slices"

func (b *book) rollback(t *target) step {
	s := step{title: "Put everything back", text: "This takes berth's edits back in the cluster, and restores the files from the backup. It can run after any later step has failed.", confirm: "rollback"}
	if t.has(item.movesLayout) {
		s.text += " Return CrownLabs to its old release first: the other CRD would drop the restored selectors."
	}
	if _, chore := t.upgradeChore(); chore != "" {
		s.text += " Then deploy the release again yourself."
	}
	if b.hasSeveralTargets() {
		s.text += " Only the backup of your first pass has the files as they were, and it restores those of every part."
	}
	b.restoreFiles(&s)
	for _, crd := range t.crds {
		s.run("[ ! -e %s ] || restore %s", crd.appliedMark(), crd.saved("old"))
	}
	for _, i := range t.items {
		if i.method.undo == nil {
			continue
		}
		if t.hasCRDFor(i) {
			s.run("retry creatable %s", i.saved("old")) // until the old CRD is served
		}
		i.method.undo(i, &s)
	}
	return s
}

// irreversible says what the rollback leaves as it is.
func irreversible(t *target) string {
	var all []string
	for _, i := range t.items {
		for _, r := range i.rows {
			if i.isGit() && r.method == addClass {
				all = append(all, "Pruning, if it is on, deletes the new classes. The volumes made from them stay, but cannot be expanded without their class.")
			} else if r.lasting != "" && i.isApplied() && (!i.isGit() || !i.method.transient) {
				all = append(all, r.lasting)
			}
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

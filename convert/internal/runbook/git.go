package runbook

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// This file plans for a cluster that gets its objects from git. The rollback
// is the same journey as the change, towards the other side.

// A side is the files with berth's commit or without, as the shell functions call it.
type side string

const (
	newSide side = "new"
	oldSide side = "old"

	unplannedWord = "unplanned"
	pauseWord     = "pause"
)

// surveyGit notes what the plan of one target needs to know of the others.
func (b *book) surveyGit() {
	for _, t := range b.all {
		if t.isGit() {
			b.gitTargets++
		}
		b.commitsUnplanned = b.commitsUnplanned || !t.needsSteps() && t.has(in(manual))
	}
	for _, t := range b.targets {
		t.staggers = t.isGit() && (len(t.all(item.restarts)) > 1 || b.sharesMerge(t))
	}
}

func (b *book) gitSections(t *target) []section {
	before := []step{b.backupForGit(t), b.tryEdits(t)}
	workloads, all := t.arrive(newSide)
	changes := slices.Concat(beforeStranding(t, b.CheckFlags), t.systemSteps(func(s system) stepFor { return s.before }),
		[]step{b.commit(t), t.pause(newSide), b.merge(t), t.remake(newSide)},
		workloads, afterStranding(t), []step{all}, t.systemSteps(func(s system) stepFor { return s.after }))
	return []section{
		{"Stranded volumes", strandedVolumes(t), nil},
		{"Checks before starting", "", []step{b.checkForGit(t)}},
		{backupTitle, "", compact(before)},
		{"The changes", "", compact(changes)},
		{"What an existing cluster needs beyond that", "", compact(t.settle())},
		{rollbackTitle, irreversible(t), compact(append(b.revert(t), moveBack(t)))},
	}
}

// gitSetup returns what the first block needs, and says, if a target goes through git.
func (b *book) gitSetup(plans string) (text, lines []string) {
	if b.gitTargets == 0 {
		return nil, nil
	}
	text = []string{"The steps need git 2.32 or later and a clone that is up to date. None of them pushes."}
	if strings.Contains(plans, "on_hub ") {
		text[0] += " If Flux or Argo CD runs in another cluster than `CONTEXT`, set `HUB` to that one's context."
	}
	if b.gitTargets < len(b.targets) {
		text[0] += " Start with the parts that go through git, as they commit the files of all."
	}
	var files []string
	id := sha256.New()
	for _, f := range b.Edited {
		if !slices.Contains(b.Streams, f.Name) {
			files = append(files, f.Name)
			id.Write(f.Bytes())
		}
	}
	return text, []string{
		fmt.Sprintf(`CHANGE=refs/berth/%.6x PASS=$(echo "$CONTEXT ${TARGET:-}" | git hash-object --stdin)`, id.Sum(nil)),
		`git_files() { git --no-pager --literal-pathspecs "$@" -- ` + wrap(files, " ") + "; }",
	}
}

func (b *book) checkForGit(t *target) step {
	s := b.check(t)
	s.text += "\n\nIt fails if one of the files has uncommitted changes, if Flux is suspended, or if the cluster follows another repository."
	s.run("git_files ls-files --error-unmatch > /dev/null")
	s.run(`git_files diff --stat --exit-code HEAD || fail "commit or stash the changes to these files first"`)
	for _, d := range t.deployers {
		s.run("%s", d.withBrake("can_sync"))
	}
	for _, d := range t.helmReleases() {
		s.run("%s", d.call("can_upgrade"))
	}
	return s
}

func (b *book) backupForGit(t *target) step {
	s := b.backup(t)
	s.title = "Save the live objects"
	for _, d := range t.suspended() {
		if d.changed {
			s.run("%s > %s", d.call("sources_of"), d.saved())
		}
	}
	return s
}

func (b *book) commit(t *target) step {
	s := step{
		title: "Migrate the files and commit them",
		text:  "This does not touch the cluster. Push the new branch and have it reviewed, but **do not merge it yet**.",
	}
	if t.has(item.movesLayout) {
		s.note("**Add the new release of CrownLabs and its CRDs to it.**")
	}
	t.noteVersions(&s)
	if t.has(in(manual)) || b.commitsUnplanned {
		s.text += "\n\nThe commit has edits that no step covers. Read \"What still needs a person\", then add " + Code(unplannedWord) + " to `CONFIRM`."
		s.run("%s", needs(unplannedWord))
	}
	for _, i := range t.all(in(guarded)) {
		if i.isRemade() || !i.method.transient {
			word := i.lossyStep("").confirm
			s.text += fmt.Sprintf("\n\n%s%s cannot be left out of the merge. %s To accept that, add %s to `CONFIRM`.", dataLoss, i, i.advice(), Code(word))
			s.run("%s", i.needsConsent(newSide))
		}
	}
	if b.Streams != nil {
		s.run(`cp "$MANIFEST" %s`, streamCopy)
	}
	s.run("%s", b.migrate("--write", streamCopy))
	s.run("commit_change %s", shellWord(words("berth migrate", shellWords(b.Flags))))
	return s
}

// needs returns a command that fails without a word in CONFIRM, where no later step may pass over this one.
func needs(word string) string { return "needs " + shellWord(word) }

// needsConsent returns a command that fails if the item would lose data without its word.
func (i item) needsConsent(to side) string {
	line := needs(i.lossyStep("").confirm)
	if i.isRemade() {
		return fmt.Sprintf("if %s; then %s; fi", i.compare("is_outdated", to), line)
	}
	return line
}

// sharesMerge reports whether the merge may reach other clusters than the target's.
func (b *book) sharesMerge(t *target) bool {
	return b.gitTargets > 1 || t.hasDeployer(func(d deployer) bool { return d.kind.Name == "ApplicationSet" && d.onHub })
}

func (b *book) merge(t *target) step {
	s := step{title: "Merge", text: "**Merge the branch now** into the one that the cluster follows; a squash or a rebase will do. The block waits until it is fetched."}
	if b.sharesMerge(t) {
		s.text = "**One merge reaches every cluster**, so first take each of the others this far, in a shell of its own and with its `CONTEXT`. Then merge the branch, once. " +
			"The block waits until it is fetched."
		if t.suspended() != nil {
			s.note("Take each cluster through the next step without delay: an object that several have suspended is resumed by the last.")
		}
	}
	var unheld []string
	for _, i := range t.items {
		if i.method == rollOut && i.restarts() && !t.isHeld(i) {
			unheld = append(unheld, i.qualified(i.Object.Name))
		}
	}
	if unheld != nil {
		s.note("**The pods of " + firstFew(unheld) + " restart as soon as the change arrives.**")
	}
	t.noteUpgrades(&s)
	for _, i := range t.all(func(i item) bool { return in(inPlace)(i) && i.method != rollOut }) {
		for _, r := range i.rows {
			s.note(r.advice)
		}
	}
	t.awaitEach(&s, "fetched", newSide)
	return s
}

// revert returns the steps of the rollback.
func (b *book) revert(t *target) []step {
	undo := step{
		title: "Revert the commit",
		text:  "This does not touch the cluster, and can run after any later step has failed. Push the new branch and have it reviewed, but **do not merge it yet**.",
	}
	t.noteVersions(&undo)
	if b.sharesMerge(t) {
		undo.note("One revert serves every cluster: take each of them up to the merge first.")
	}
	if t.has(item.movesLayout) {
		undo.note("Return CrownLabs to its old release with it.")
	}
	for _, i := range t.all(func(i item) bool { return i.isRemade() && i.method.transient }) {
		undo.note("**A Pod or Job that was replaced is deleted once more**, so `CONFIRM` needs its word again.")
		undo.run("%s", i.needsConsent(oldSide))
	}
	undo.run("%s", t.deployers[0].call("revert_change"))

	back := step{title: "Merge the revert", text: "**Merge the branch now**, if there is one. The block takes the steps of the change backwards, one workload at a time."}
	t.noteUpgrades(&back)
	t.awaitEach(&back, "fetched", oldSide)
	workloads, all := t.arrive(oldSide)
	for _, s := range slices.Concat([]step{t.remake(oldSide)}, workloads, []step{all}) {
		back.lines = append(back.lines, s.lines...)
	}
	for _, i := range t.all(func(i item) bool { return i.method == updateM3DB }) {
		i.renewAgain(&back)
	}
	steps := []step{undo, t.pause(oldSide), back}
	for n := range steps {
		steps[n].confirm, steps[n].chained = "rollback", n > 0
	}
	return steps
}

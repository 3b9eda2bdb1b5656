package runbook

import (
	"slices"
	"strings"
)

const (
	streamCopy = `"$BACKUP/manifest"`
	withNodes  = "nodes"
	withBoth   = "nodes,volumes"
	// A diff exits 1 when it has something to show.
	mayDiffer = ` || [ $? = 1 ]`
)

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

func (b *book) check(t *target) step {
	s := step{
		title: "Look at the cluster",
		text: "This changes nothing. It shows the edits, then checks the live objects against the live Nodes and volumes. " +
			"Expect the findings from above, and read any others before you go on.",
	}
	s.run(`: "${CONTEXT:?}" "${BACKUP:?}"`)
	if len(b.Edited) > 0 {
		s.run("%s", b.migrate("--diff", `"$MANIFEST"`))
	} else {
		s.text = "This changes nothing. It checks the live objects against the live Nodes and volumes. Expect the stranded claims, and read any other findings."
	}
	s.saveCluster()
	if live := t.all(func(i item) bool { return i.isLive() && !i.method.transient }); len(live) > 0 {
		for n, items := range byNamespace(live) {
			s.run(`%s get %s -o yaml > "$BACKUP/live-%d"`, items[0].kubectl(), refs(items), n+1)
		}
		s.run(`verdict=''; %s "$BACKUP"/live-*`, words("inspect", withBoth, shellWords(b.CheckFlags)))
		s.verdict = `"$verdict"`
	}
	for _, items := range byNamespace(t.all(func(i item) bool { return !t.isGit() && i.isApplied() && i.isLive() })) {
		s.note("It stops if Flux, Argo CD, Helm or another program manages one of the objects.")
		s.run("unmanaged%s %s", strings.TrimPrefix(items[0].kubectl(), kubectl), refs(items))
	}
	if grouped := t.all(func(i item) bool { return i.hasGroups() && !i.isUnfilled }); len(grouped) > 0 {
		s.text += "\n\nIt also lists the Pending pods. If one waits for a volume in another zone and has no step below, " +
			"make this page again before you go on, adding `--with \"$BACKUP/volumes\"`."
		for _, items := range byNamespace(grouped) {
			s.run("%s get pods --field-selector status.phase=Pending", items[0].kubectl())
		}
	}
	checkClasses(&s, t.all(func(i item) bool { return i.isApplied() || t.isGit() }))
	for _, system := range systems {
		if system.check != nil {
			system.check(&s, t.all(system.applies))
		}
	}
	return s
}

func refs(items []item) string {
	var all []string
	for _, i := range items {
		all = append(all, i.resource()+"/"+i.Object.Name)
	}
	return wrap(all, " ")
}

// saveCluster writes the files of withBoth.
func (s *step) saveCluster() {
	s.run(`%s get nodes -o yaml > "$BACKUP/nodes"`, kubectl)
	s.run(`%s get storageclasses,persistentvolumes,persistentvolumeclaims --all-namespaces -o yaml > "$BACKUP/volumes"`, kubectl)
}

// byNamespace groups the items that one kubectl command can get.
func byNamespace(items []item) (groups [][]item) {
	position := map[string]int{}
	for _, i := range items {
		n, seen := position[i.kubectl()]
		if !seen {
			n = len(groups)
			position[i.kubectl()], groups = n, append(groups, nil)
		}
		groups[n] = append(groups[n], i)
	}
	return groups
}

func (b *book) backup(t *target) step {
	if len(b.Edited) == 0 {
		return step{}
	}
	s := step{
		title: "Save the files and the live objects",
		text:  "It fails if the cluster lacks one of the objects, which most often means the wrong context or namespace. The folder may hold secrets; only you can read it.",
	}
	if t.has(item.hasGroups) || t.has(func(i item) bool { return i.method == switchStorage }) {
		s.text += " **It does not hold the data on any volume.** Take snapshots of those as you usually do."
	}
	s.precondition = `[ ! -e "$BACKUP/new" ] || fail "the changes have begun, so this would overwrite the backup"`
	s.run(`mkdir -p "$BACKUP/files" "$BACKUP/old"`)
	if !t.isGit() {
		b.saveFiles(&s)
		rewritten := t.all(func(i item) bool { return i.isApplied() && i.isRewritten() })
		b.build(t, &s, rewritten)
		for _, i := range rewritten {
			s.run("%s", b.pick(t, i, `"$MANIFEST"`, "files"))
		}
	}
	for _, i := range slices.Concat(t.crds, t.all(item.isLive)) {
		switch {
		case i.method.transient:
			s.run("%s get %s --ignore-not-found --show-managed-fields -o json > %s", i.kubectl(), i.ref(), i.saved("old"))
		case i.method != leaveAlone || i.Object.Kind.Name == crdKind:
			s.run("%s get %s --show-managed-fields -o json > %s", i.kubectl(), i.versionedRef(), i.saved("old"))
		}
	}
	return s
}

// stage migrates the files, and prepares each changed object for a later step.
func (b *book) stage(t *target) step {
	if len(b.Edited) == 0 {
		return step{}
	}
	s := step{title: "Migrate the files", text: "This does not touch the cluster."}
	s.run(`mkdir -p "$BACKUP/new"`)
	for _, i := range t.all(item.isEdited) {
		s.note("It makes berth's edits in copies of the live objects, and stops if somebody has changed one of the same fields in the cluster.")
		lines := i.editCopy()
		if i.method.transient {
			lines[0] = "[ ! -s " + i.saved("old") + " ] || " + lines[0]
		}
		s.lines = append(s.lines, lines...)
	}
	if b.Streams != nil {
		s.run(`cp "$MANIFEST" %s`, streamCopy)
	}
	s.run("%s", b.migrate("--write", streamCopy))
	fromFiles := slices.Concat(t.crds, t.all(func(i item) bool { return i.isApplied() && (!i.isEdited() || i.method.transient) }))
	b.build(t, &s, fromFiles)
	for _, i := range fromFiles {
		line := b.pick(t, i, streamCopy, "new")
		if i.method.transient { // it may have finished and gone
			line = "[ -s " + i.saved("old") + " ] || " + line
		}
		s.run("%s", line)
	}
	if t.crds != nil || t.has(item.isApplied) {
		b.checkStaged(t, &s)
	}
	return s
}

// build runs the target's kustomization, if pick needs it for one of the items.
func (b *book) build(t *target, s *step, items []item) {
	if slices.ContainsFunc(items, func(i item) bool { return i.Build != "" }) {
		s.run(`%s kustomize %s > "$BACKUP/build"`, kubectl, b.pathIn(t, t.build))
	}
}

// pick returns the command that saves an item as the files have it, with stream in place of any stream.
func (b *book) pick(t *target, i item, stream, folder string) string {
	source := b.pathIn(t, i.file())
	switch {
	case i.Build != "":
		source = `"$BACKUP/build"`
	case slices.Contains(b.Streams, i.file()):
		source = stream
	case slices.Contains(b.WithStreams, i.file()):
		source = `"$WITH"`
	}
	return words("pick", shellWord(objectID(i.Object)), "<", source, ">", i.saved(folder))
}

// checkStaged ends a step with a check of the new objects.
func (b *book) checkStaged(t *target, s *step) {
	// A stranded claim would fail this check, and the later steps are there to cure it.
	with, against := withBoth, "Nodes and volumes"
	if t.has(item.hasGroups) || t.has(item.strands) {
		with, against = withNodes, "Nodes"
	}
	s.text += " It fails if one of the objects could not run on the live " + against +
		". If a node pool is scaled to zero, add `--disable placement` to the last command."
	s.run(`%s "$BACKUP"/new/*`, words("check_with", with, shellWords(b.CheckFlags)))
}

package report

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

// An Upgrade is a migration, with how to run it again.
type Upgrade struct {
	Result  *convert.Result
	Changes []convert.Change
	// Flags and Paths go to "berth migrate". CheckFlags are those flags that
	// also apply to a single migrated object.
	Flags, CheckFlags, Paths []string
	// Streams and WithStreams name the inputs that are no file which berth can
	// read again and edit. They are not in Paths or Flags.
	Streams, WithStreams []string
}

// Runbook prints the upgrade as a Markdown plan.
func Runbook(w io.Writer, u Upgrade) error {
	if !u.Result.Changed() {
		_, err := io.WriteString(w, "Nothing to do: berth has no change to make to this input.\n")
		return err
	}
	b := &book{Upgrade: u, targets: splitTargets(u.Changes)}
	var plans strings.Builder
	for _, t := range b.targets {
		b.plan(&plans, t)
	}
	page := "# Upgrade plan\n\n" + b.overview() + b.setup(plans.String()) + plans.String()
	_, err := io.WriteString(w, strings.TrimSuffix(page, "\n"))
	return err
}

// A book is a runbook that is being written.
type book struct {
	Upgrade
	targets []*target
	steps   int
}

// A target is what one cluster gets in one pass through the page.
type target struct {
	name, build string
	crds, items []item
}

// splitTargets keeps apart what may be meant for different clusters: each
// kustomization, and plain files that define the same object.
func splitTargets(changes []convert.Change) (targets []*target) {
	nameOf := plainTargetNames(changes)
	byName := map[string]*target{}
	var crds []item
	for _, c := range changes {
		if c.Object.Kind == crdKind {
			crds = append(crds, newItem(c))
			continue
		}
		name := cmp.Or(c.Build, nameOf(c.File))
		if byName[name] == nil {
			byName[name] = &target{name: name, build: c.Build}
			targets = append(targets, byName[name])
		}
		byName[name].items = append(byName[name].items, newItem(c))
	}
	// Of two copies of a CRD, a target takes the one from its own build or folder.
	for _, own := range []bool{true, false} {
		for _, t := range targets {
			for _, crd := range crds {
				isOwn := cmp.Or(crd.Build, nameOf(crd.File)) == t.name
				if (isOwn || !own && crd.Build == "") && t.has(crd.defines) && !slices.ContainsFunc(t.crds, crd.isSame) {
					t.crds = append(t.crds, crd)
				}
			}
		}
	}
	if targets == nil {
		return []*target{{}}
	}
	return targets
}

// plainTargetNames groups the files outside any kustomization as coarsely as
// keeps each object from being in one group twice.
func plainTargetNames(changes []convert.Change) func(file string) string {
	groupings := []func(string) string{
		func(string) string { return "" },
		func(file string) string { return path.Dir(filepath.ToSlash(file)) + "/" },
	}
	if slices.ContainsFunc(changes, func(c convert.Change) bool { return c.Build != "" }) {
		groupings = groupings[1:] // there are several targets anyway, and each needs a name
	}
	for _, nameOf := range groupings {
		seen, count := map[[2]string]bool{}, 0
		for _, c := range changes {
			if c.Build == "" && c.Object.Name != "" {
				seen[[2]string{nameOf(c.File), objectID(c.Object)}], count = true, count+1
			}
		}
		if len(seen) == count {
			return nameOf
		}
	}
	return func(file string) string { return file }
}

func (t *target) hasCRDFor(i item) bool {
	return slices.ContainsFunc(t.crds, func(crd item) bool { return crd.defines(i) })
}

func (t *target) has(test func(item) bool) bool { return slices.ContainsFunc(t.items, test) }

func (t *target) all(test func(item) bool) []item {
	return slices.DeleteFunc(slices.Clone(t.items), func(i item) bool { return !test(i) })
}

// A step is one sh block and the words before it.
type step struct {
	title, text string
	lines       []string
	// confirm, if set, is the word without which the block does nothing.
	confirm string
}

func (s *step) run(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// note adds a sentence to the text, once.
func (s *step) note(sentence string) {
	if !strings.Contains(s.text, sentence) {
		s.text += " " + sentence
	}
}

// plan writes sections 2 to 6 for one target.
func (b *book) plan(out *strings.Builder, t *target) {
	suffix, only := "", ""
	if len(b.targets) > 1 {
		suffix, only = ": "+code(t.name), fmt.Sprintf(`[ "$TARGET" = %s ] || exit 0`, shellWord(t.name))
	}
	section, previous := 1, 0
	write := func(title, text string, steps ...step) {
		if steps = slices.DeleteFunc(steps, func(s step) bool { return s.lines == nil }); len(steps) == 0 {
			return
		}
		section++
		fmt.Fprintf(out, "## %d. %s%s\n\n%s", section, title, suffix, paragraphs(text))
		for _, s := range steps {
			b.steps++
			out.WriteString(s.markdown(b.steps, previous, only))
			if s.confirm == "" {
				previous = b.steps
			}
		}
	}
	write("Checks before starting", "", b.check(t))
	write("Backup", "", b.backup(t))
	backedUp := previous
	write("The changes", "", b.changes(t)...)
	write("What an existing cluster needs beyond that", "", b.beyond(t)...)
	previous = backedUp // a rollback is most needed after a step has failed
	write("Rollback", irreversible(t), b.rollback(t))
}

// markdown wraps the lines in a subshell, so that a failure ends the step and not the user's shell.
func (s step) markdown(number, previous int, only string) string {
	lines := []string{"set -eu"}
	if only != "" {
		lines = append(lines, only)
	}
	text := s.text
	if s.confirm != "" {
		lines = append(lines, "confirmed "+shellWord(s.confirm)+" || exit 0")
		text += "\n\nThe block does nothing until you set " + code("CONFIRM="+shellWord(s.confirm)) + "."
	}
	if previous > 0 {
		lines = append(lines, fmt.Sprintf("after %d", previous))
	}
	lines = append(append(lines, s.lines...), fmt.Sprintf("passed %d", number))
	return fmt.Sprintf("### Step %d. %s\n\n%s```sh\n(\n  %s\n)\n```\n\n", number, s.title, paragraphs(text), strings.Join(lines, "\n  "))
}

func paragraphs(all ...string) string {
	var b strings.Builder
	for _, text := range all {
		if text = strings.TrimSpace(text); text != "" {
			b.WriteString(text + "\n\n")
		}
	}
	return b.String()
}

// bullets returns a list without repeats.
func bullets(all []string) string {
	var b strings.Builder
	seen := map[string]bool{}
	for _, text := range all {
		if !seen[text] {
			seen[text] = true
			b.WriteString("- " + text + "\n")
		}
	}
	return b.String()
}

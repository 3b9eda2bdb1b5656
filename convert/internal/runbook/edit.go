package runbook

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/runbook/live"
)

// A file may be behind its cluster or ahead of it, so no step applies a file
// to an object that exists. The new object is the saved one with berth's edits,
// and a step writes the difference between the two, one way or the other.

// isRewritten reports whether berth changed every field of the item, which therefore is applied from its file.
func (i item) isRewritten() bool { return i.Converted && i.kind() == cheCluster }

// isEdited reports whether a step writes just the edited fields of the item.
func (i item) isEdited() bool { return i.isApplied() && !i.Created && !i.isRewritten() }

// editCopy returns the lines that make the new object from the saved one.
func (i item) editCopy() []string {
	before, _ := live.Decode(i.Before.JSON()) // berth wrote both
	after, _ := live.Decode(i.Object.Root.JSON())
	edit := live.Edit{From: before, To: after}.Trim()
	args := []string{words("edit_copy", i.saved("old"), i.saved("new")), shellWord(string(live.Encode(edit.From))), shellWord(string(live.Encode(edit.To)))}

	var added [][]string
	for _, f := range i.Fields {
		if (i.isCustom() || i.kind() == storageClass) && !i.Before.Get(f.Path...).IsSet() && !slices.ContainsFunc(f.Path, isIndex) {
			added = append(added, f.Path)
		}
	}
	if added != nil {
		args = append(args, shellWord(nulls(added)))
	}
	return strings.Split(strings.Join(args, " \\\n  "), "\n")
}

// write returns the command that takes the live object from one saved side to the other.
func (i item) write(from, to side) string {
	if i.method.remove != "" {
		return words("remake", i.saved(string(from)), i.saved(string(to)), i.method.remove)
	}
	return words("change", i.saved(string(from)), i.saved(string(to)))
}

// apply gives the cluster the item's edits, and fails if they did not take.
func (i item) apply(s *step) {
	if i.getsNewPods() && !i.restarts() {
		s.run("holds_pods %s %s", i.saved("old"), shellWord(i.qualified(i.Object.Name)))
	}
	if !i.isRewritten() {
		s.run("%s", i.write(oldSide, newSide))
		return
	}
	s.run("unmanaged -f %s", i.saved("new"))
	i.checkDrift(s)
	s.run(": > %s", i.appliedMark())
	s.run("%s apply --validate=strict -f %s", kubectl, i.saved("new"))
	if patch := i.removals(); patch != "" {
		s.note("The patch removes the old settings even where kubectl did not write them.")
		s.run("%s patch -f %s --type merge \\", kubectl, i.saved("new"))
		s.run("  -p %s", shellWord(patch))
	}
	s.run("%s get -f %s -o json > %s", kubectl, i.saved("old"), i.appliedMark())
	s.run("%s diff -f %s", kubectl, i.saved("new"))
	for _, f := range i.Fields {
		s.run("verify %s %s", i.saved("new"), shellWord(jsonPath(f.Path)))
	}
}

// undo takes the edits back.
func (i item) undo(s *step) {
	if !i.isRewritten() {
		s.run("%s", i.write(newSide, oldSide))
		return
	}
	// The mark is empty only if the step was cut short, so that what it wrote is not known.
	s.run("if [ -s %[1]s ]; then change %[1]s %[2]s", i.appliedMark(), i.saved("old"))
	s.run("elif [ -e %s ]; then restore %s; fi", i.appliedMark(), i.saved("old"))
}

func (i item) checkDrift(s *step) {
	s.note("A conversion writes every field, so this stops if the live CheCluster is not as its file was.")
	s.run("undrifted %s %s %s", i.saved("files"), i.saved("new"), shellWord("overwrite:"+i.qualified(i.Object.Name)))
}

// removals returns a merge patch for the removed fields. kubectl apply removes
// only what it once applied, and chectl or an operator may have made the object.
func (i item) removals() string {
	var paths [][]string
	for _, f := range i.Fields {
		if f.Removed && !slices.ContainsFunc(f.Path, isIndex) {
			paths = append(paths, f.Path)
		}
	}
	if paths == nil {
		return ""
	}
	return nulls(paths)
}

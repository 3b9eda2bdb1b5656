package runbook

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
)

// What Flux or Argo CD makes of a folder cannot be built with kubectl, and a
// plan embeds no manifest. So the new objects are the live ones with berth's
// edits, as far as a plan may show their values.

// shown returns the changed fields that a preview has.
func (i item) shown() []compare.FieldChange {
	if i.Converted {
		return nil // the cluster may serve either version
	}
	return slices.DeleteFunc(slices.Clone(i.Fields), func(f compare.FieldChange) bool {
		return !f.Removed && f.Value == "" || hasVariable(f.Value)
	})
}

// telltales returns a JSONPath, without its outer braces, for the fields that tell the new object from the old.
func (i item) telltales() string {
	var paths, tolerations []string
	for _, f := range i.shown() {
		switch {
		case i.method == recreateSet && isUnder(f.Path, "spec.template"):
		case slices.Contains(f.Path, "tolerations"):
			tolerations = append(tolerations, jsonPath(f.Path))
		default:
			paths = append(paths, jsonPath(f.Path))
		}
	}
	if paths == nil && i.kind() != "Pod" { // admission adds to a Pod's
		paths = tolerations
	}
	return strings.Join(paths, "}|{")
}

// compare returns a command that holds the item's telltales against one side of the change.
func (i item) compare(function string, to side) string {
	return words(function, string(to), i.saved("new"), shellWord(i.telltales()))
}

// isRemade reports whether the item must be deleted before its deployer can apply it.
func (i item) isRemade() bool { return i.method.remove != "" && !i.isHook() }

// leaveUntold leaves to a person what must be made again, if no step could tell when.
func (t *target) leaveUntold() {
	for n, i := range t.items {
		if i.isGit() && i.isRemade() && i.telltales() == "" {
			t.items[n].method = byHand
			t.items[n].rows = []*row{{method: byHand, advice: "the changed field is immutable, so the sync may fail until you delete the object."}}
		}
	}
}

// previewPatches returns a merge patch that clears the shown fields and makes their parents, and a JSON patch that sets them.
func (i item) previewPatches() (clearing, setting string) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	var cleared [][]string
	operations := []operation{}
	for _, f := range i.shown() {
		inList := slices.ContainsFunc(f.Path, isIndex)
		if !inList {
			cleared = append(cleared, f.Path)
		}
		if inList || !f.Removed {
			set := operation{Op: "add", Path: jsonPointer(f.Path)}
			_ = i.Object.Get(f.Path).Decode(&set.Value) // any value fits
			operations = append(operations, set)
		}
		if inList && f.Removed {
			operations = append(operations, operation{"remove", jsonPointer(f.Path), nil})
		}
	}
	if i.kind() == "Pod" {
		cleared = append(cleared, []string{"spec", "nodeName"})
	}
	text, _ := json.Marshal(operations) // the values were read from JSON
	return nulls(cleared), string(text)
}

func jsonPointer(path []string) string {
	var b strings.Builder
	for _, step := range path {
		if isIndex(step) {
			step = strings.Trim(step, "[]")
		}
		b.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step))
	}
	return b.String()
}

func (b *book) tryEdits(t *target) step {
	s := step{
		title: "Try the edits on copies of the live objects",
		text:  "This changes nothing. The API server must accept each edit, which a CRD of another release may not.",
	}
	items := t.all(func(i item) bool { return i.isApplied() && i.isLive() })
	if len(items) == 0 {
		return step{}
	}
	s.run(`mkdir -p "$BACKUP/new"`)
	for _, i := range items {
		if i.isInstalled() {
			s.note("What a chart makes must belong to its Helm release.")
		} else {
			s.note("Flux or Argo CD must list each object as its own.")
		}
		s.run("%s", i.checkDeployed())
		clearing, setting := i.previewPatches()
		s.run("preview %s %s %s \\", i.saved("old"), i.saved("new"), shellWord(clearing))
		s.run("  %s", shellWord(setting))
		switch {
		case i.method.transient || i.movesLayout():
		case i.isRemade():
			s.run("creatable %s", i.saved("new"))
		default:
			s.run("dry_run %s", i.saved("new"))
		}
		if i.method == recreateSet {
			s.note("A StatefulSet that is made again must not scale, or restart its pods for an edit that is not in git.")
			s.run("%s", i.remakable())
		}
	}
	if slices.ContainsFunc(items, func(i item) bool { return !i.method.transient }) {
		b.checkStaged(t, &s)
	}
	return s
}

func (i item) remakable() string {
	replicas := fmt.Sprint(i.replicas())
	if i.Object.Root.Get("spec", "replicas").IsString() { // a variable
		replicas = ""
	}
	return words("remakable", i.saved("new"), shellWord(i.qualified(i.Object.Name)), replicas)
}

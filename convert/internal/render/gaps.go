package render

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// omissions returns the gaps for the parts of a build that are left out.
func (r *Renderer) omissions(k *trace.Kustomization) (gaps []Gap) {
	for _, part := range k.Parts() {
		gaps = slices.Concat(gaps, leftOut(part), r.absentInputs(part), unread(part))
		if isEmpty(part) {
			gaps = append(gaps, Gap{At: Place{File: part.Object.File, Line: 1}, Reason: "this kustomization is empty", Advice: `kustomize fails on it; write "resources: []"`})
		}
	}
	return gaps
}

// isEmpty is false for what a deployer makes of an empty one, as it adds to that.
func isEmpty(k *trace.Kustomization) bool {
	return k.Overlay == nil && !slices.ContainsFunc(k.Object.Root.Entries(), func(e manifest.Entry) bool {
		return e.Value.IsSet() && e.Key != "apiVersion" && e.Key != "kind"
	})
}

// leftOut makes one gap of all the references of k that kustomize would fail on.
func leftOut(k *trace.Kustomization) (gaps []Gap) {
	var broken []Gap
	for _, o := range k.LeftOut {
		gap := Gap{At: Place{File: k.Object.File, Line: k.Object.Line(o.At)}, Reason: "the build leaves out " + o.What, Alters: o.Alters}
		switch {
		case o.IsChart: // it has a gap of its own
		case o.Broken:
			broken = append(broken, gap)
		default:
			gaps = append(gaps, gap)
		}
	}
	if broken == nil {
		return gaps
	}
	slices.SortStableFunc(broken, func(a, b Gap) int { return a.At.Line - b.At.Line })
	first, lines := broken[0], []string{}
	for _, gap := range broken[1:] {
		first.Alters, lines = first.Alters || gap.Alters, append(lines, strconv.Itoa(gap.At.Line))
	}
	if len(lines) > 0 {
		first.Reason += fmt.Sprintf(", and %s (line %s)", rule.Counted(len(lines), "more part"), rule.List(slices.Compact(lines)))
	}
	first.Advice = "kustomize fails on it; correct the reference, or add what it names"
	return append(gaps, first)
}

// absentInputs counts the generators that lack a file. That is no fault, as one
// with secrets is often kept out of the repository. Nor is it named, as it may be a misplaced literal.
func (r *Renderer) absentInputs(k *trace.Kustomization) (gaps []Gap) {
	for _, g := range k.Generators() {
		if slices.ContainsFunc(g.Sources(), func(ref string) bool { return r.LocalFile(k, ref) == "" }) {
			gaps = append(gaps, Gap{At: Place{File: k.Object.File, Line: k.Object.Line(g.At)}, Reason: "the build leaves out a missing file of " + g.String()})
		}
	}
	return gaps
}

func unread(k *trace.Kustomization) (gaps []Gap) {
	for _, f := range k.Unread {
		gap := Gap{At: Place{File: f, Line: f.Errors[0].Line}, Reason: "this is deployed, and cannot be read: " + f.Errors[0].Message}
		if f.Role != manifest.Subject { // else it has a finding of its own
			gap.Advice = f.Errors[0].Advice
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// failure words a build that kustomize cannot make.
func failure(rel *Release, build *Build) Gap {
	if rel.built.IsPartial() && !build.Invalid {
		return Gap{At: rel.Declared, Reason: fmt.Sprintf("%s does not build without the parts that are left out: %v", rel.Name, build.Err)}
	}
	return Gap{At: rel.Declared, Reason: fmt.Sprintf("%s does not build: %v", rel.Name, build.Err), Advice: "mend it; until then berth checks its files as they stand"}
}

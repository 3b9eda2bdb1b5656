package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

// A Summary is how the report of a run ends.
type Summary struct {
	*convert.Result
	// Check is false for a migration, which checks only what it changes.
	Check bool
	// Base names what the input was compared with, if not the state before a Terraform plan.
	Base string
	// Outcome says what became of the fixes.
	Outcome string
}

// Line words what was found, what was checked and what was not.
func (s Summary) Line() string {
	n := s.Summary
	return join("; ", s.found(), s.checked(),
		join(", ", ifAny(n.NotJudged, "place not checked", "places not checked"), ifAny(len(s.AbsentExports), "export missing", "exports missing")),
		ifAny(n.OlderFindings, "older finding hidden", "older findings hidden"),
		join(", ", ifAny(n.Overlays, "overlay proven", "overlays proven"), Printable(s.Outcome)))
}

// found starts with the count that the command is run for, even if it is 0.
func (s Summary) found() string {
	n := s.Summary
	warnings := ifAny(n.Warnings, "warning", "warnings")
	if !s.Check {
		return join(", ", Count(n.Fixes, "fix", "fixes"), warnings, ifAny(n.Errors, "error", "errors"))
	}
	text := join(", ", Count(n.Errors, "error", "errors"), warnings, ifAny(n.Fixes, "fix", "fixes"))
	if s.Moves != nil {
		text += ", " + Count(len(s.Moves), "move", "moves") + " from " + Printable(cmp.Or(s.Base, "before the plan"))
	}
	return text
}

func (s Summary) checked() string {
	n, noun := s.Summary, "pod template"
	if !s.Check {
		if n.Judged+n.Selectors == 0 {
			return ""
		}
		noun = "changed " + noun
	}
	text := "checked " + join(" and ", Count(n.Judged, noun, noun+"s"), ifAny(n.Selectors, "selector", "selectors"))
	if n.Clusters > 1 {
		text += " in " + Count(n.Clusters, "cluster", "clusters")
	}
	switch {
	case n.Nodes+n.Pools > 0:
		text += " against " + join(" and ", ifAny(n.Nodes, "Node", "Nodes"), ifAny(n.Pools, "pool", "pools"))
	case n.Judged > 0:
		text += " without Nodes"
	}
	return text
}

// Lacking says what the run had to do without. It is empty if there is nothing.
func (s Summary) Lacking(verbose bool) string {
	var releases, exports, hint string
	if n := s.Summary; n.ReleasesNotRendered > 0 {
		releases = fmt.Sprintf("%d of %s not fully rendered", n.ReleasesNotRendered, Count(n.Releases, "release", "releases"))
	}
	if len(s.AbsentExports) > 0 {
		exports = "cannot find " + some(s.AbsentExports, 3, "more exports")
	}
	if s.Summary.NotJudged > 0 && !verbose {
		hint = "--verbose lists what was not checked"
	}
	return join("; ", releases, exports, hint)
}

// Input says what was read.
func (s Summary) Input() string {
	text := "read " + Count(s.Summary.Objects, "object", "objects") + " in " + Count(s.Summary.Files, "file", "files")
	if len(s.NodeFiles) > 0 {
		text += "; the Nodes and pools are from " + some(s.NodeFiles, 6, "more files")
	}
	return text
}

// ifAny is Count, but empty for 0.
func ifAny(n int, one, many string) string {
	if n == 0 {
		return ""
	}
	return Count(n, one, many)
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func some(names []string, most int, more string) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d %s", Printable(strings.Join(names[:most-1], ", ")), len(names)-most+1, more)
	}
	return Printable(strings.Join(names, ", "))
}

// NotJudged gives a line for each place.
func NotJudged(places []convert.NotJudged) string {
	var b strings.Builder
	for _, p := range places {
		fmt.Fprintf(&b, "%s not checked: %s\n", place(p.File, p.Line), Printable(p.Reason))
	}
	return b.String()
}

// Gaps gives a line for each thing that was not rendered.
func Gaps(gaps []convert.NotJudged) string {
	var b strings.Builder
	for _, gap := range gaps {
		fmt.Fprintf(&b, "%s not rendered: %s\n", place(gap.File, gap.Line), Printable(gap.Reason))
	}
	return b.String()
}

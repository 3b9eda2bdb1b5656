package report

import (
	"fmt"
	"strings"

	"github.com/berth/berth/convert"
)

// Coverage words how much was checked and against what. A migration checks only
// what it has changed.
func Coverage(res *convert.Result, changedOnly bool) string {
	s, noun := res.Summary, "pod template"
	if changedOnly {
		noun = "changed " + noun
	}
	text := "checked " + Count(s.Judged, noun, noun+"s")
	if s.Selectors > 0 {
		text += " and " + Count(s.Selectors, "selector", "selectors") + " by shape"
	}
	if s.Clusters > 1 {
		text += " in " + Count(s.Clusters, "cluster", "clusters")
	}
	var against []string
	if s.Nodes > 0 {
		against = append(against, Count(s.Nodes, "Node", "Nodes"))
	}
	if s.Pools > 0 {
		against = append(against, Count(s.Pools, "pool", "pools"))
	}
	switch {
	case against != nil:
		text += " against " + strings.Join(against, " and ") + " from " + some(res.NodeFiles, 3, "more files")
	case s.Judged > 0:
		text += " with no Nodes or pools"
	}
	if len(res.AbsentExports) > 0 {
		text += ", without the missing " + some(res.AbsentExports, 3, "more exports")
	}
	if s.ReleasesNotRendered > 0 {
		text += fmt.Sprintf(", %d of %s not rendered whole", s.ReleasesNotRendered, Count(s.Releases, "release", "releases"))
	}
	if s.NotJudged > 0 {
		text += ", " + Count(s.NotJudged, "place", "places") + " not checked"
	}
	return text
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

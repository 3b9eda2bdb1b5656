package report

import (
	"fmt"
	"strings"

	"github.com/berth/berth/convert"
)

// Coverage words how much was judged and against what. A migration judges only
// what it has changed.
func Coverage(res *convert.Result, changedOnly bool) string {
	s, noun := res.Summary, "pod template"
	if changedOnly {
		noun = "changed " + noun
	}
	text := "judged " + Count(s.Judged, noun, noun+"s")
	var against []string
	if s.Nodes > 0 {
		against = append(against, Count(s.Nodes, "Node", "Nodes"))
	}
	if s.Pools > 0 {
		against = append(against, Count(s.Pools, "pool", "pools"))
	}
	switch {
	case against != nil:
		text += " against " + strings.Join(against, " and ") + " from " + someFiles(res.NodeFiles)
	case s.Judged > 0:
		text += " with no Nodes or pools"
	}
	if s.NotJudged > 0 {
		text += ", " + Count(s.NotJudged, "place", "places") + " not judged"
	}
	return text
}

func someFiles(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more files", Printable(strings.Join(names[:most-1], ", ")), len(names)-most+1)
	}
	return Printable(strings.Join(names, ", "))
}

// NotJudged gives a line for each place.
func NotJudged(places []convert.NotJudged) string {
	var b strings.Builder
	for _, p := range places {
		fmt.Fprintf(&b, "%s not judged: %s\n", place(p.File, p.Line), Printable(p.Reason))
	}
	return b.String()
}

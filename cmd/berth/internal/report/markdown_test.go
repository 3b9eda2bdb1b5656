package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

func TestNamesStayTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		`claim "data" of shop/web, at a/b_c.yaml:3`: `claim "data" of shop/web, at a/b_c.yaml:3`,
		"a|b <img> *c* _d_ [e](f)":                  "`a`\\|`b` `<img>` `*c*` `_d_` `[e](f)`",
		"@team #12 :tada: www.a.example http://a":   "`@team` `#12` `:tada`: `www.a.example` `http://a`",
		"a`b\n| c |":       "`` a`b\\n ``\\| c \\|",
		`a\|<b> in [c, d]`: "`a\\`\\|`<b>` in \\[c, d\\]",
	} {
		if got := asText(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACommentSaysEachThingOnce(t *testing.T) {
	res := &convert.Result{
		Moves: []convert.Move{{
			Object: convert.ObjectRef{Kind: "Pod", Name: "p"}, File: "a.yaml", Line: 1, Because: "adds a toleration", Severity: convert.Info,
			Before: convert.Placement{NoNode: true}, After: convert.Placement{Pools: []string{"a"}},
		}},
		Findings:  []convert.Finding{{Severity: convert.Warning, File: "b.yaml", Line: 2, Message: "it does not build"}},
		Unchecked: []convert.Unchecked{{Release: "b", File: "b.yaml", Line: 2, Reason: "it does not build"}},
	}
	var b strings.Builder
	if err := Markdown(&b, res); err != nil {
		t.Fatal(err)
	}
	if got := b.String(); !strings.HasPrefix(got, "**berth: 1 workload can run again, 1 change not checked**") || strings.Count(got, "does not build") != 1 {
		t.Errorf("got %s", got)
	}
}

func TestALongCommentKeepsTheGravestRows(t *testing.T) {
	res := &convert.Result{}
	for i := range 2000 {
		res.Moves = append(res.Moves, convert.Move{
			Object: convert.ObjectRef{Kind: "Pod", Name: fmt.Sprint("p", i)}, File: "a.yaml", Line: i + 1, Because: strings.Repeat("é|", i), Severity: convert.Info,
			Before: convert.Placement{Pools: []string{"a"}}, After: convert.Placement{Pools: []string{"b"}},
		})
	}
	res.Moves[1999].Severity, res.Moves[1999].After = convert.Error, convert.Placement{NoNode: true}
	var b strings.Builder
	if err := Markdown(&b, res); err != nil {
		t.Fatal(err)
	}
	cut := 1999 - strings.Count(b.String(), "| moves |")
	for _, want := range []string{"**berth: 1 workload can no longer run, 1999 change pool**", "---|\n| error | Pod p1999 |", fmt.Sprintf("%d more rows (moves: %[1]d)", cut)} {
		if !strings.Contains(b.String(), want) {
			t.Errorf("the comment lacks %q", want)
		}
	}
	if b.Len() > 65536 || b.Len() < 60000 {
		t.Errorf("the comment has %d bytes", b.Len())
	}
}

package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/berth/berth/convert"
)

// Dependents prints a section for each list that has anything.
func Dependents(w io.Writer, d *convert.Dependents, label string, colour bool) error {
	out := bufio.NewWriter(w)
	heading := func(text string, count int) {
		if count > 0 {
			fmt.Fprintln(out, paint(colour, bold, Printable(text)))
		}
	}
	section := func(title string, list []convert.Dependent) {
		heading(title, len(list))
		for _, alike := range grouped(list, func(d convert.Dependent) convert.Dependent { d.Cluster = ""; return d }) {
			d := alike[0]
			text := workloadName(d.Object, d.Pods)
			if d.Because != "" {
				text += ": " + d.Because
			}
			if names := distinct(alike, func(d convert.Dependent) string { return d.Cluster }); names != nil {
				text += ", in " + some(names, 6, "more")
			}
			fmt.Fprintf(out, "  %s %s\n", place(d.File, d.Line), Printable(text))
		}
	}
	section("Can run only on "+label+":", d.Only)
	section("Can also run there:", d.Also)
	section("Volumes that no other node can reach:", d.Volumes)
	heading("Not checked:", len(d.NotJudged))
	for _, p := range d.NotJudged {
		fmt.Fprintf(out, "  %s %s\n", place(p.File, p.Line), Printable(p.Reason))
	}
	return out.Flush()
}

// DependentsSummary words the counts in one line.
func DependentsSummary(d *convert.Dependents) string {
	return join("; ", fmt.Sprintf("of %s, %d can run only there and %d also there", Count(d.Checked, "pod template", "pod templates"), len(d.Only), len(d.Also)),
		ifAny(len(d.Volumes), "volume is tied there", "volumes are tied there"), ifAny(len(d.NotJudged), "place not checked", "places not checked"))
}

package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/berth/berth/convert"
)

// Charts prints a row for each remote chart.
func Charts(w io.Writer, charts []convert.RemoteChart) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHART\tVERSION\tUSED\tREPOSITORY")
	for _, c := range charts {
		for _, cell := range []string{cmp.Or(c.Name, "-"), cmp.Or(c.Version, "*"), cmp.Or(c.Found, "missing")} {
			fmt.Fprint(table, Printable(cell), "\t")
		}
		fmt.Fprintln(table, Printable(cmp.Or(c.Repository, "unknown")))
	}
	return table.Flush()
}

// Ranges says which versions were used where a release leaves a choice. It is empty if none does.
func Ranges(charts []convert.RemoteChart) string {
	var used []string
	for _, c := range charts {
		if c.Found != "" && strings.TrimPrefix(c.Found, "v") != strings.TrimPrefix(c.Version, "v") {
			used = append(used, fmt.Sprintf("%s %s for %s", c.Name, c.Found, cmp.Or(c.Version, "*")))
		}
	}
	if used == nil {
		return ""
	}
	return "used " + some(used, 3, "more that `berth charts` lists")
}

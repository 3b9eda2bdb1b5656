package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/convert"
)

// maxRows is the number of nodes above which equal rows are printed once.
const maxRows = 20

// Explanation prints, for each group of pods, its constraints and a table of
// the nodes against them.
func Explanation(w io.Writer, e *convert.Explanation, colour bool) error {
	var b strings.Builder
	for i, g := range e.Groups {
		title := strings.TrimSuffix(subjectAndMessage(convert.Finding{Object: e.Object}), ": ")
		if g.Name != "it" && (len(e.Groups) > 1 || !strings.HasPrefix(g.Name, "its ")) {
			title += ", " + g.Name
		}
		if i > 0 {
			b.WriteString("\n")
		}
		b.WriteString(paint(colour, bold, leading(title)) + "\n\n")
		writeConstraints(&b, g.Constraints)
		if len(g.Nodes) > 0 {
			writeNodes(&b, g, colour)
		} else if g.Stranded {
			b.WriteString("\nNo node could meet these constraints.\n")
		}
	}
	if e.Scheduler != "" {
		b.WriteString("\nThe export shows it Pending. The scheduler says:\n  " + leading(e.Scheduler) + "\n")
	}
	if !slices.ContainsFunc(e.Nodes, func(n convert.NodeVerdict) bool { return !n.Pool }) {
		b.WriteString("\nThe input has no Nodes. To see which are excluded, save them with\n" +
			"  kubectl get nodes -o yaml > nodes.yaml\nand add --with nodes.yaml.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeConstraints(b *strings.Builder, constraints []convert.Constraint) {
	if len(constraints) == 0 {
		b.WriteString("The input shows no constraint.\n")
		return
	}
	rows := [][]string{{"CONSTRAINT", "WRITTEN AT", "SAYS"}}
	for _, c := range constraints {
		rows = append(rows, []string{c.Name, fmt.Sprintf("%s:%d", c.File, c.Line), c.Description})
	}
	writeTable(b, rows, func(cell string, _ int) string { return cell })
}

const (
	excluded    = "excluded"
	notExcluded = "not excluded"
)

func writeNodes(b *strings.Builder, g convert.PodVerdicts, colour bool) {
	rows := [][]string{{"NODE", "VERDICT"}}
	for _, c := range g.Constraints {
		rows[0] = append(rows[0], c.Name)
	}
	left := 0
	for _, alike := range groupRows(g.Nodes) {
		row := []string{alike[0].Name, excluded}
		if len(alike) > 1 {
			row[0] += fmt.Sprintf(" and %d more", len(alike)-1)
		}
		if !alike[0].Excluded {
			row[1] = notExcluded
			left += len(alike)
		}
		for i, cell := range alike[0].Cells {
			if cell == "" && g.Constraints[i].Partial {
				cell = "unknown"
			} else if cell == "" {
				cell = "ok"
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	b.WriteString("\n")
	writeTable(b, rows, func(cell string, column int) string {
		if column != 1 {
			return cell
		}
		return paint(colour, map[string]string{excluded: red, notExcluded: green}[cell], cell)
	})
	switch {
	case left > 0:
		fmt.Fprintf(b, "\nNot excluded: %d of %s. What other pods use there is not considered.\n", left, countCandidates(g.Nodes))
	case g.Doubt != "":
		fmt.Fprintf(b, "\nNot excluded: 0 of %s. The pods may still get a node, as %s.\n", countCandidates(g.Nodes), Printable(g.Doubt))
	case g.Stranded:
		fmt.Fprintf(b, "\nEvery node is excluded: 0 of %d left.\n", len(g.Nodes))
	default:
		fmt.Fprintf(b, "\nNot excluded: 0 of %s.\n", countCandidates(g.Nodes))
	}
}

func countCandidates(all []convert.NodeVerdict) string {
	nodes := len(slices.DeleteFunc(slices.Clone(all), func(n convert.NodeVerdict) bool { return n.Pool }))
	var counts []string
	if nodes > 0 {
		counts = append(counts, Count(nodes, "node", "nodes"))
	}
	if nodes < len(all) {
		counts = append(counts, Count(len(all)-nodes, "pool", "pools"))
	}
	if len(counts) == 1 {
		return counts[0]
	}
	return fmt.Sprintf("%d (%s)", len(all), strings.Join(counts, " and "))
}

// groupRows puts the nodes of a large cluster that have equal cells together,
// those that are not excluded first.
func groupRows(nodes []convert.NodeVerdict) (groups [][]convert.NodeVerdict) {
	if len(nodes) <= maxRows {
		return slices.Collect(slices.Chunk(nodes, 1))
	}
	position := map[string]int{}
	for _, n := range nodes {
		key := fmt.Sprint(n.Pool, strings.Join(n.Cells, "\x00"))
		if _, seen := position[key]; !seen {
			position[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], n)
	}
	slices.SortStableFunc(groups, func(a, b []convert.NodeVerdict) int { return len(a[0].Reasons) - len(b[0].Reasons) })
	return groups
}

// writeTable pads the cells itself, as a tabwriter would count colour codes.
func writeTable(b *strings.Builder, rows [][]string, decorate func(cell string, column int) string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = leading(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			b.WriteString(decorate(cell, i))
			if i < len(row)-1 {
				b.WriteString(strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell)+2))
			}
		}
		b.WriteString("\n")
	}
}

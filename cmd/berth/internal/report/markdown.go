package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/convert"
)

const (
	// maxComment is GitHub's limit of 65,536 characters, less room for a job's own lines. berth counts bytes, which are never fewer.
	maxComment = 65_000
	maxCell    = 600
)

// A row is one cause.
type row struct {
	kind, clusters, workloads, before, after, because string
}

// The kinds of row, gravest first.
var rowKinds = []string{"error", "fix", "warning", "moves", "not checked"}

// Markdown prints a comment for a pull request.
func Markdown(w io.Writer, res *convert.Result) error {
	res = withoutRepeats(res)
	rows := slices.Concat(moveRows(res.Moves), findingRows(res.Findings), uncheckedRows(res.Unchecked))
	slices.SortStableFunc(rows, func(a, b row) int { return slices.Index(rowKinds, a.kind) - slices.Index(rowKinds, b.kind) })
	head, foot := headline(res), footer(res)
	if len(rows) == 0 {
		_, err := fmt.Fprintf(w, "%s. %s\n", head, foot)
		return err
	}
	columns := slices.DeleteFunc([]column{
		{"", func(r row) string { return r.kind }},
		{"Cluster", func(r row) string { return r.clusters }},
		{"Workload", func(r row) string { return r.workloads }},
		{"Before", func(r row) string { return r.before }},
		{"After", func(r row) string { return r.after }},
		{"Because", func(r row) string { return r.because }},
	}, func(c column) bool { return distinct(rows, c.text) == nil })
	line := func(cell func(column) string) (text string) {
		for _, c := range columns {
			text += strings.TrimRight("| "+cell(c), " ") + " "
		}
		return text + "|\n"
	}
	var b strings.Builder
	b.WriteString(head + "\n\n" + line(func(c column) string { return c.title }) + strings.Repeat("|---", len(columns)) + "|\n")
	for i, r := range rows {
		text := line(func(c column) string { return asText(c.text(r)) })
		if b.Len()+len(text)+len(foot)+maxCell > maxComment {
			foot = cutNote(rows[i:]) + " " + foot
			break
		}
		b.WriteString(text)
	}
	_, err := fmt.Fprintf(w, "%s\n%s\n", b.String(), foot)
	return err
}

// withoutRepeats drops a warning that only says why a change was not checked.
func withoutRepeats(res *convert.Result) *convert.Result {
	own := *res
	own.Findings = slices.DeleteFunc(slices.Clone(res.Findings), func(f convert.Finding) bool {
		return f.Severity == convert.Warning && slices.ContainsFunc(res.Unchecked, func(u convert.Unchecked) bool {
			return u.File == f.File && u.Line == f.Line && u.Reason == f.Message
		})
	})
	return &own
}

type column struct {
	title string
	text  func(row) string
}

func cutNote(rows []row) string {
	var counts []string
	for _, alike := range grouped(rows, func(r row) string { return r.kind }) {
		counts = append(counts, fmt.Sprintf("%s: %d", alike[0].kind, len(alike)))
	}
	return fmt.Sprintf("Cut to fit a comment: %s (%s). `--format text` lists all.", Count(len(rows), "more row", "more rows"), strings.Join(counts, ", "))
}

func headline(res *convert.Result) string {
	var parts, clusters []string
	noun := []string{"workload ", "workloads "}
	say := func(test func(convert.Move) bool, one, many string) {
		moves := slices.DeleteFunc(slices.Clone(res.Moves), func(m convert.Move) bool { return !test(m) })
		if count := len(distinct(moves, identity)); count > 0 {
			parts, noun = append(parts, Count(count, noun[0]+one, noun[1]+many)), []string{"", ""}
		}
	}
	isLost := func(m convert.Move) bool { return m.After.NoNode && !m.Before.NoNode }
	isSaved := func(m convert.Move) bool { return m.Before.NoNode && !m.After.NoNode }
	changesPool := func(m convert.Move) bool {
		return !isLost(m) && !isSaved(m) && !slices.Equal(m.Before.Pools, m.After.Pools)
	}
	say(func(m convert.Move) bool { return isLost(m) && m.Severity == convert.Error }, "can no longer run", "can no longer run")
	say(func(m convert.Move) bool { return isLost(m) && m.Severity != convert.Error }, "may no longer run", "may no longer run")
	say(isSaved, "can run again", "can run again")
	say(changesPool, "changes pool", "change pool")
	say(func(m convert.Move) bool { return !isLost(m) && !isSaved(m) && !changesPool(m) }, "changes placement", "change placement")

	counts := map[string]int{}
	for _, f := range res.Findings {
		if kind := kindOf(f); kind != "" {
			counts[kind], clusters = counts[kind]+1, append(clusters, f.Clusters.All()...)
		}
	}
	for _, u := range res.Unchecked {
		counts["not checked"], clusters = counts["not checked"]+1, append(clusters, u.Clusters.All()...)
	}
	for _, words := range [][3]string{{"error", "error", "errors"}, {"fix", "pending fix", "pending fixes"}, {"warning", "warning", "warnings"}, {"not checked", "change not checked", "changes not checked"}} {
		if count := counts[words[0]]; count > 0 {
			parts = append(parts, Count(count, words[1], words[2]))
		}
	}
	switch {
	case parts == nil && res.Moves == nil:
		return "**berth: nothing to report**"
	case parts == nil:
		return "**berth: placement does not change**"
	}
	text := "**berth: " + strings.Join(parts, ", ") + "**"
	if clusters = distinct(append(clusters, distinct(res.Moves, clusterOf)...), strings.Clone); res.Summary.Clusters > 1 && clusters != nil {
		text += fmt.Sprintf(" (%d of %d clusters)", len(clusters), res.Summary.Clusters)
	}
	return text
}

// identity is the same for one workload in several clusters.
func identity(m convert.Move) string { return cmp.Or(objectName(m.Object), m.File+m.Pods) }

func footer(res *convert.Result) string {
	s := res.Summary
	text := "Checked " + Count(s.Judged, "pod template", "pod templates")
	switch {
	case s.ReleasesNotRendered > 0:
		text += fmt.Sprintf(" in %d of %s", s.Releases-s.ReleasesNotRendered, Count(s.Releases, "release", "releases"))
	case s.Releases > 0:
		text += " in " + Count(s.Releases, "release", "releases")
	}
	if s.Nodes == 0 {
		text += ", with no Nodes"
	} else if len(res.AbsentExports) > 0 {
		text += ", with " + Count(len(res.AbsentExports), "export", "exports") + " missing"
	}
	if s.OlderFindings > 0 {
		text += ". " + Count(s.OlderFindings, "older finding is", "older findings are") + " hidden"
	}
	return text + "."
}

// kindOf is empty for a finding that needs no row.
func kindOf(f convert.Finding) string {
	switch {
	case f.InMoves:
		return ""
	case f.Fix && f.Severity != convert.Error:
		return "fix"
	case f.Severity == convert.Info:
		return ""
	}
	return string(f.Severity)
}

func lineOf(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

func findingRows(findings []convert.Finding) (rows []row) {
	because := func(f convert.Finding) string { return strings.TrimPrefix(lineOf(f.File, f.Line)+": "+f.Message, ": ") }
	for _, alike := range grouped(findings, func(f convert.Finding) string { return kindOf(f) + because(f) }) {
		var clusters []string
		for _, f := range alike {
			clusters = append(clusters, f.Clusters.All()...)
		}
		if kind := kindOf(alike[0]); kind != "" {
			names := distinct(alike, func(f convert.Finding) string { return objectName(f.Object) })
			rows = append(rows, row{kind: kind, clusters: some(distinct(clusters, strings.Clone), 4, "more"), workloads: some(names, 4, "more"), because: because(alike[0])})
		}
	}
	return rows
}

func moveRows(moves []convert.Move) (rows []row) {
	because := func(m convert.Move) string { return lineOf(m.File, m.Line) + " " + m.Because }
	kind := func(m convert.Move) string {
		if m.Severity == convert.Info {
			return "moves"
		}
		return string(m.Severity)
	}
	for _, alike := range grouped(moves, func(m convert.Move) string { return fmt.Sprint(kind(m), m.After.NoNode, because(m)) }) {
		r := row{kind: kind(alike[0]), clusters: some(distinct(alike, clusterOf), 4, "more"), workloads: workloads(alike), because: because(alike[0])}
		r.before = alternatives(distinct(alike, func(m convert.Move) string { return side(m.Before, m.After) }))
		r.after = alternatives(distinct(alike, func(m convert.Move) string { return side(m.After, m.Before) }))
		rows = append(rows, r)
	}
	return rows
}

func alternatives(texts []string) string {
	if len(texts) > 3 {
		texts = append(texts[:2:2], fmt.Sprintf("%d others", len(texts)-2))
	}
	return strings.Join(texts, " / ")
}

// workloads names a few, and counts those of one release by their kind.
func workloads(moves []convert.Move) string {
	names := distinct(moves, func(m convert.Move) string { return workloadName(m.Object, m.Pods) })
	if len(names) <= 3 || slices.ContainsFunc(moves, func(m convert.Move) bool { return m.Release == "" || m.Release != moves[0].Release }) {
		return some(names, 6, "more")
	}
	var counts []string
	for _, alike := range grouped(moves, func(m convert.Move) string { return m.Object.Kind }) {
		counts = append(counts, Count(len(distinct(alike, identity)), alike[0].Object.Kind, alike[0].Object.Kind+"s"))
	}
	return "release " + strings.TrimPrefix(moves[0].Release, "release ") + ": " + strings.Join(counts, ", ")
}

func uncheckedRows(list []convert.Unchecked) (rows []row) {
	for _, u := range list {
		r := row{kind: "not checked", clusters: some(u.Clusters.All(), 4, "more"), because: lineOf(u.File, u.Line) + ": " + u.Reason}
		if u.Release != "" {
			r.workloads = "release " + strings.TrimPrefix(u.Release, "release ")
		}
		rows = append(rows, r)
	}
	return rows
}

var (
	// plainWord has nothing that Markdown takes for markup, or GitHub for a mention, an issue, an emoji or a link.
	plainWord = regexp.MustCompile(`^[[("']?[A-Za-z0-9]+([-./_=,+]+[A-Za-z0-9]+)*('s|:\d+)?["')\]]*[.,:;?]?$|^[-/]?$`)
	linkLike  = regexp.MustCompile(`(?i)www\.|\bgh-\d|__|\b[0-9a-f]{7,40}\b`)
	brackets  = strings.NewReplacer("[", `\[`, "]", `\]`)
)

// asText returns a cell that shows just text. A word that could do more becomes code.
func asText(text string) string {
	if text = Printable(text); len(text) > maxCell {
		text = strings.ToValidUTF8(text[:maxCell], "") + " (cut)"
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		if plainWord.MatchString(word) && !linkLike.MatchString(word) {
			words[i] = brackets.Replace(word)
			continue
		}
		bare := cmp.Or(strings.TrimRight(word, ",;:"), word)
		// Parsers differ on whether a pipe after a backslash ends a cell, so none stays in a span.
		parts := strings.Split(bare, "|")
		for j, part := range parts {
			parts[j] = convert.CodeSpan(part)
		}
		words[i] = strings.Join(parts, `\|`) + word[len(bare):]
	}
	return strings.Join(words, " ")
}

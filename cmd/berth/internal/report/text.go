// Package report words the result of a run.
package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/berth/berth/convert"
)

// Terminal colours.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

var severityColours = map[convert.Severity]string{convert.Error: red, convert.Warning: yellow, convert.Info: cyan}

func paint(on bool, colour, text string) string {
	if !on || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Text prints a line for each finding, with its advice indented below.
func Text(w io.Writer, findings []convert.Finding, colour bool) error {
	return InClusters(w, findings, 0, colour)
}

// InClusters is Text, and names the clusters of each finding if the run has several.
func InClusters(w io.Writer, findings []convert.Finding, clusters int, colour bool) error {
	out := bufio.NewWriter(w)
	for _, f := range findings {
		tag := f.Rule
		if f.Fix {
			tag += ", fix"
		}
		fmt.Fprintf(out, "%s %s %s [%s]\n",
			paint(colour, bold, place(f.File, f.Line)), paint(colour, severityColours[f.Severity], string(f.Severity)+":"), Printable(subjectAndMessage(f)), tag)
		for _, line := range adviceLines(f.Advice) {
			fmt.Fprintf(out, "    %s\n", leading(line))
		}
		if names := f.Clusters.All(); clusters > 1 && len(names) > 0 {
			fmt.Fprint(out, clusterLine(names, clusters))
		}
	}
	return out.Flush()
}

func clusterLine(names []string, clusters int) string {
	return fmt.Sprintf("    in %d of %d clusters: %s\n", len(names), clusters, some(names, 6, "more"))
}

var endsInYAML = regexp.MustCompile(`^.*:\n(- )?[\w./-]+:\s`)

// adviceLines keeps the line breaks only of YAML to paste.
func adviceLines(advice string) []string {
	if advice == "" {
		return nil
	}
	if endsInYAML.MatchString(advice) {
		return strings.Split(advice, "\n")
	}
	return []string{advice}
}

func place(file string, line int) string {
	switch {
	case file == "":
		return "berth:"
	case line == 0: // a KRM function knows no lines
		return leading(file) + ":"
	}
	return leading(file) + ":" + strconv.Itoa(line) + ":"
}

// subjectAndMessage gives "Kind namespace/name: message", less what f lacks.
func subjectAndMessage(f convert.Finding) string {
	if subject := objectName(f.Object); subject != "" {
		return subject + ": " + f.Message
	}
	return f.Message
}

func objectName(o convert.ObjectRef) string {
	if o.Namespace != "" && o.Name != "" {
		o.Name = o.Namespace + "/" + o.Name
	}
	return strings.TrimSpace(o.Kind + " " + o.Name)
}

// Printable keeps the user's text on its line, and from steering the terminal.
// What cannot be seen is written as in a Go string: \n, \x1b, \u200b.
func Printable(text string) string {
	if !strings.ContainsFunc(text, isInvisible) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isInvisible(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isInvisible(r rune) bool { return !unicode.IsPrint(r) }

// leading is Printable for text that opens a line, where CI runners take "::"
// and "##" for the start of a command.
func leading(text string) string {
	text = Printable(text)
	if start := strings.TrimLeft(text, " "); strings.HasPrefix(start, "::") || strings.HasPrefix(start, "##") {
		return `"` + text + `"`
	}
	return text
}

// Count returns n with the fitting form of a noun.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// JSON prints a report as indented JSON.
func JSON(w io.Writer, report any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(report)
}

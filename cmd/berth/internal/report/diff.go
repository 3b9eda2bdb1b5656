package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Change is one file before and after. Its name has slashes.
type Change struct {
	Name     string
	Old, New []byte
}

const contextLines = 3

// Diff prints the changes as a unified diff that git apply and patch -p1 accept.
//
// It has no "diff --git" lines. With them, git takes paths to start at the top
// of the repository, and in a subfolder skips them without a word.
func Diff(w io.Writer, changes []Change, colour bool) error {
	p := diffPrinter{bufio.NewWriterSize(w, 64<<10), colour}
	for _, c := range changes {
		before, after := slices.Collect(strings.Lines(string(c.Old))), slices.Collect(strings.Lines(string(c.New)))
		edits := compare(before, after)
		if len(edits) > 0 {
			p.header(bold, "--- "+diffName("a/"+c.Name))
			p.header(bold, "+++ "+diffName("b/"+c.Name))
		}
		for len(edits) > 0 {
			n := 1
			for n < len(edits) && edits[n].old.from-edits[n-1].old.to <= 2*contextLines {
				n++
			}
			p.hunk(before, after, edits[:n])
			edits = edits[n:]
		}
	}
	return p.Flush()
}

var nameEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// diffName marks where a name ends, in the ways that git does.
func diffName(name string) string {
	if escaped := nameEscapes.Replace(name); escaped != name {
		return `"` + escaped + `"`
	}
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

type diffPrinter struct {
	*bufio.Writer
	colour bool
}

func (p diffPrinter) header(colour, text string) { fmt.Fprintln(p, paint(p.colour, colour, text)) }

func (p diffPrinter) hunk(before, after []string, edits []edit) {
	first, last := edits[0], edits[len(edits)-1]
	lead, trail := min(contextLines, first.old.from), min(contextLines, len(before)-last.old.to)
	old := span{first.old.from - lead, last.old.to + trail}
	p.header(cyan, fmt.Sprintf("@@ -%s +%s @@", old, span{first.new.from - lead, last.new.to + trail}))
	at := old.from
	for _, e := range edits {
		p.lines("", " ", before[at:e.old.from])
		p.lines(red, "-", before[e.old.from:e.old.to])
		p.lines(green, "+", after[e.new.from:e.new.to])
		at = e.old.to
	}
	p.lines("", " ", before[at:old.to])
}

func (p diffPrinter) lines(colour, mark string, lines []string) {
	for _, line := range lines {
		text, ended := strings.CutSuffix(line, "\n")
		p.WriteString(paint(p.colour, colour, mark+text))
		p.WriteByte('\n')
		if !ended {
			p.WriteString("\\ No newline at end of file\n")
		}
	}
}

// String numbers lines from 1. An empty span names the line before it.
func (s span) String() string {
	if s.len() == 0 {
		return fmt.Sprintf("%d,0", s.from)
	}
	return fmt.Sprintf("%d,%d", s.from+1, s.len())
}

package move

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A search finds what a flag replaces, in the text that no fix has dealt with.
type search struct {
	// old and instead are as in "class gp2".
	old, instead string
	// One of words is in each line that is a mention, and isMention decides.
	words     manifest.Words
	isMention func(lines []string, i int) bool
	// records are the kinds that have it, and do not ask for it.
	records []manifest.Kind
	// works means that a mention does no harm, and skips, if set, passes over a file.
	works bool
	skips func(*manifest.File) bool
}

var (
	proseFile   = regexp.MustCompile(`(?i)\.(md|markdown|mdx|adoc|asciidoc|rst|txt|html?|ipynb|log|svg|drawio|excalidraw)$`)
	printsValue = regexp.MustCompile(`\{\{ *\$?\.Values[\w.]+( *\| *quote)? *\}\}`)
	commentLine = regexp.MustCompile(`^\s*(#|//)`)
	// unescape undoes what helm --set, a JSON pointer and a URL do to a key.
	unescape = strings.NewReplacer(`\\.`, ".", `\.`, ".", `\/`, "/", "~1", "/", "%2F", "/", "%3D", "=")
)

func isProse(f *manifest.File) bool {
	return proseFile.MatchString(path.Base(f.Path)) && (f.Form != manifest.Plain || f.Found)
}

// wholeWord returns a pattern for a name or label that is not part of a longer
// one. It may be a variable's default, as in ${CLASS:-gp2}.
func wholeWord(word string) string {
	return `(?:^|[^\w./-]|:-)` + regexp.QuoteMeta(word) + `(?:$|[^\w./-])`
}

// report gives each file with a mention one finding. It returns whether the flag
// has met anything, edited or not.
func (s search) report(p *rule.Pass) (matched bool) {
	for _, f := range p.Files() {
		if f.Role != manifest.Subject || f.Spared || !s.words.AreIn(f.Text) || strings.ContainsRune(f.Text, 0) {
			continue
		}
		if s.skips != nil && s.skips(f) {
			continue
		}
		lines, edited := s.mentions(p, f)
		matched = matched || edited || lines != nil
		if lines != nil {
			p.Report(s.finding(f, lines))
		}
	}
	return matched
}

// mentions returns the lines that are left, and whether a fix has changed another.
func (s search) mentions(p *rule.Pass, f *manifest.File) (left []int, edited bool) {
	text := f.Text
	if f.Form == manifest.Template && f.Rendered { // what these print has been seen
		text = printsValue.ReplaceAllString(text, "rendered")
	}
	lines, exempt := strings.Split(unescape.Replace(text), "\n"), s.exemptLines(p, f)
	for i, line := range lines {
		if !s.words.AreIn(line) || commentLine.MatchString(line) {
			continue
		}
		// kubectl's record of an export is rewritten by the next apply.
		isRecord := exempt[i+1] || strings.Contains(lines[max(i-1, 0)]+line, corev1.LastAppliedConfigAnnotation)
		switch {
		case f.Handled(i + 1):
			edited = edited || f.Changed() && s.isMention(lines, i)
		case !isRecord && s.isMention(lines, i):
			left = append(left, i+1)
		}
	}
	return left, edited
}

// exemptLines returns those of the records, of berth's own config, and of the
// objects that ask to be passed over.
func (s search) exemptLines(p *rule.Pass, f *manifest.File) map[int]bool {
	exempt := map[int]bool{}
	for _, o := range manifest.WithWrapped(f.Outline()) {
		if o.Source != nil || !o.Mentions(s.words...) {
			continue
		}
		o.Load()
		if slices.Contains(s.records, o.Kind) || o.Kind.Group == "berth" || p.Ignores(o) {
			for line, last := o.FirstLine(), o.LastLine(); line <= last; line++ {
				exempt[line] = true
			}
		}
	}
	return exempt
}

func (s search) finding(f *manifest.File, lines []int) rule.Finding {
	finding := rule.Finding{Severity: severityOf(s.works), File: f, Line: lines[0], Advice: "if it places pods or volumes, change it to " + s.instead + " by hand"}
	where := "a place that berth does not edit"
	switch {
	case isProse(f):
		where, finding.Severity, finding.Advice = "this document", rule.Info, "update it to "+s.instead
	case len(f.Errors) > 0:
		where = "a file that berth cannot read"
	case f.Form == manifest.Template:
		where = "a template, which berth does not edit"
	case f.Form == manifest.Encrypted:
		where = "an encrypted file, which berth does not edit"
	case f.Form == manifest.Other:
		where = "a file that is no manifest, which berth does not edit"
	}
	finding.Message = fmt.Sprintf("%s is left in %s", s.old, where)
	if len(lines) > 1 {
		each := make([]string, len(lines))
		for i, line := range lines {
			each[i] = strconv.Itoa(line)
		}
		finding.Message += " (lines " + rule.List(each) + ")"
	}
	return finding
}

// unmatched is the warning for a flag that has met nothing. Known are the names
// of that sort in the input.
func unmatched(flag, what, name string, known []string) rule.Finding {
	f := rule.Finding{
		Severity: rule.Warning, Message: fmt.Sprintf("%s changes nothing, as nothing %s %s", flag, what, name),
		Advice: "if the move is done, drop the flag",
	}
	slices.Sort(known)
	known = slices.DeleteFunc(slices.Compact(known), func(k string) bool { return k == name || k == "" })
	if near := rule.Nearest(name, known); near != "" {
		f.Advice = fmt.Sprintf("the nearest in the input is %s; %s", near, f.Advice)
	} else if len(known) > 0 {
		f.Advice = fmt.Sprintf("the input has %s; %s", rule.List(known), f.Advice)
	}
	return f
}

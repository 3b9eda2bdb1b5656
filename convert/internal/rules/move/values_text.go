package move

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A visit reports on one document, with or without fixes.
type visit func(*rule.Pass, *manifest.Object)

// withValuesTexts visits o, and then the chart's values that it holds in
// strings, as if each were a file. The fixes of one become a single edit of o.
// What cannot be edited there is left to be a leftover.
func (v visit) withValuesTexts(p *rule.Pass, o *manifest.Object) {
	v(p, o)
	for _, at := range workload.ValuesTexts(o) {
		text, values := o.Get(at), workload.ParseValues(o, at)
		// Only a "|" block has a line of the file for each of its own.
		lineOf := func(line int) int {
			if !text.IsLiteral() {
				return text.Line()
			}
			return text.Line() + line
		}
		if values == nil || values.File.Form != manifest.Plain {
			continue
		}
		f := values.File
		findings := rule.Run(rule.Rule{Run: func(inner *rule.Pass) { v(inner, values) }}, p.Index, p.JudgesAll())
		var edits []manifest.Edit
		for _, finding := range findings {
			edits = append(edits, finding.Fix...)
		}
		if slices.ContainsFunc(edits, func(e manifest.Edit) bool { return e.Object.File != f }) || manifest.Apply(edits) != nil {
			continue
		}
		for _, finding := range findings {
			finding.Object, finding.File, finding.At, finding.Causes = o, o.File, at, nil
			finding.Line = lineOf(finding.Line)
			if finding.Fix != nil {
				finding.Fix = []manifest.Edit{manifest.Set(o, at, string(f.Bytes()))}
			}
			report(p, finding)
		}
		for line := range strings.Count(text.Text(), "\n") + 2 {
			if f.Handled(line) {
				o.File.Handle(lineOf(line), lineOf(line))
			}
		}
	}
}

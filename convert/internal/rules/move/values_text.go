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

// withValuesTexts visits o, and then the chart's values that it holds in "|"
// blocks, as if each were a file. The fixes of one become a single edit of o.
// What cannot be edited there is left to be a leftover.
func (v visit) withValuesTexts(p *rule.Pass, o *manifest.Object) {
	v(p, o)
	for _, at := range workload.ValuesTexts(o) {
		text := o.Get(at)
		if !text.IsLiteral() {
			continue
		}
		values := workload.ParseValues(o, at)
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
			finding.Line += text.Line()
			if finding.Fix != nil {
				finding.Fix = []manifest.Edit{manifest.Set(o, at, string(f.Bytes()))}
			}
			report(p, finding)
		}
		for line := range strings.Count(text.Text(), "\n") + 2 {
			if f.Handled(line) {
				o.File.Handle(text.Line()+line, text.Line()+line)
			}
		}
	}
}

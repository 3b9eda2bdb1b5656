package move

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// each visits objects, and the chart's values that they hold in strings.
func (s Scope) each(p *rule.Pass, objects []*manifest.Object, visit func(document)) {
	for _, o := range objects {
		visit(document{Object: o, pass: p, scope: s, owner: o})
		s.eachText(p, o, visit)
	}
}

// eachText visits each string of values as if it were a file. Its fixes become a
// single edit of o. What cannot be edited there is left to be a leftover.
func (s Scope) eachText(p *rule.Pass, o *manifest.Object, visit func(document)) {
	for _, at := range workload.ValuesTexts(o) {
		text, values := o.Get(at), workload.ParseValues(o, at)
		// Only a "|" block has a line of the file for each of its own.
		lineOf := func(line int) int {
			if !text.IsLiteral() {
				return text.Line()
			}
			return text.Line() + line
		}
		if values == nil || values.File.Form != manifest.Plain || o.IsCharted(at) {
			continue
		}
		f := values.File
		findings := rule.Run(rule.Rule{Run: func(inner *rule.Pass) { visit(document{values, inner, s, o, at}) }}, p.Index, p.ChecksAll())
		edits := fixesOf(findings)
		if slices.ContainsFunc(edits, func(e manifest.Edit) bool { return e.Object.File != f }) || manifest.Apply(edits) != nil {
			continue
		}
		for _, finding := range findings {
			finding.Object, finding.File, finding.At, finding.Causes = o, o.File, at, nil
			finding.Line = lineOf(finding.Line)
			if finding.Fix != nil {
				finding.Fix = manifest.ThroughAnchors([]manifest.Edit{manifest.Set(o, at, string(f.Bytes()))})
			}
			p.Report(finding)
		}
		for line := range strings.Count(text.Text(), "\n") + 2 {
			if f.Handled(line) {
				o.File.Handle(lineOf(line), lineOf(line))
			}
		}
	}
}

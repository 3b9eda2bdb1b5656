package move

import (
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// OnMoved limits the fixes of r, which no flag has asked for, to the objects that
// the moves are about. It lists the others as pending.
func OnMoved(r rule.Rule, pools PoolOptions, classes ClassOptions) rule.Rule {
	plan, _ := pools.parse()
	moves, _ := classes.parse()
	// Each has the words of one thing that is replaced. They may stand in a legacy property, which r has yet to migrate.
	var olds [][]*regexp.Regexp
	add := func(words ...string) {
		var all []*regexp.Regexp
		for _, word := range slices.DeleteFunc(words, func(word string) bool { return word == "" }) {
			all = append(all, regexp.MustCompile(wholeWord(word)))
		}
		olds = append(olds, all)
	}
	for _, m := range plan.moves {
		add(m.from.key, m.from.value)
	}
	for _, m := range plan.taints {
		add(m.from.key, m.from.value)
	}
	for _, m := range moves {
		add(m.from)
	}
	isMoved := func(o *manifest.Object) bool {
		if o == nil || !plan.scope.has(o) {
			return false
		}
		_, isChe := plan.workspaces(o)
		return isChe && plan.selector != nil || slices.ContainsFunc(olds, func(words []*regexp.Regexp) bool {
			return !slices.ContainsFunc(words, func(word *regexp.Regexp) bool { return !o.Root.MayHold(word.MatchString) })
		})
	}
	limited := r
	limited.Run = func(p *rule.Pass) {
		findings := rule.Run(r, p.Index, p.ChecksAll())
		// The fixes of one rule may rest on each other, as a claim does on the copy of its class.
		isDue := map[*manifest.Object]bool{}
		for _, f := range findings {
			isDue[f.Object] = isDue[f.Object] || isMoved(f.Object) || slices.ContainsFunc(f.Fix, func(e manifest.Edit) bool { return isMoved(e.Object) })
		}
		anyDue := slices.ContainsFunc(findings, func(f rule.Finding) bool { return f.Fix != nil && isDue[f.Object] })
		for _, f := range findings {
			switch {
			case isDue[f.Object], anyDue && r.Copies != nil:
			case f.Fix != nil:
				f.Severity, f.Fix, f.Causes = rule.Info, nil, nil
				f.Message, f.Advice = "pending, as this run only moves: "+f.Message, "`berth migrate` without the move makes this fix"
			case f.Severity == rule.Error:
				f.Severity = rule.Warning
			}
			p.Report(f)
		}
	}
	return limited
}

package convert

import (
	"fmt"
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/move"
	"github.com/berth/berth/convert/internal/tree"
)

// overlayRules lends the rules to the overlay package.
func (pl *pipeline) overlayRules() overlay.Rules {
	isHeld := func(o *manifest.Object) bool { return pl.holds(o) || pl.untracked[o.File.Path] }
	rules := overlay.Rules{Fixing: fixingRules(pl.cfg), Held: isHeld, AllowUnproven: pl.cfg.AllowUnproven}
	exports := sync.OnceValue(func() *rule.Index {
		return rule.NewIndex(slices.DeleteFunc(slices.Clone(pl.context), func(f *manifest.File) bool { return len(f.Clusters) > 0 && len(pl.cfg.Clusters) > 1 }))
	})
	rules.Migrate = func(built []*manifest.File, frozen func(*manifest.Object) bool) []rule.Finding {
		inner := &pipeline{cfg: pl.cfg, files: built, given: exports(), frozen: frozen, authors: pl.authors}
		inner.run(rules.Fixing)
		return inner.findings
	}
	if pl.cfg.isMove() {
		rules.Moves = move.IDs
	}
	return rules
}

// limitToClusters sets aside the files that the chosen clusters do not get: with
// OnlyClusters all of them, and in a check of the config's clusters those that were only met in a folder.
func (pl *pipeline) limitToClusters() {
	isChosen := len(pl.cfg.OnlyClusters) > 0
	if !isChosen && (!pl.cfg.Check || !pl.repo.IsDeclared()) {
		return
	}
	read := map[string]bool{}
	for rel := range pl.repo.Before.Releases {
		for _, name := range pl.repo.FilesOf(rel) {
			read[name] = true
		}
	}
	for _, f := range pl.subjects {
		if f.Role == manifest.Subject && !read[tree.Clean(f.Path)] && (isChosen || f.Found) {
			f.Role = manifest.Outside
		}
	}
}

// render renders the clusters that the run is about, with the fixes.
func (pl *pipeline) render() {
	pl.in.step("rendering")
	pl.index, pl.rendering = rule.NewIndex(pl.files), pl.repo.After()
	pl.rendering.Use(pl.index)
	pl.checked = pl.rendering.Checked(pl.cfg.Check)
	pl.setBackgrounds()
	for _, c := range pl.checked {
		for _, rel := range c.Releases {
			// The proof speaks of the releases that change.
			if pl.repo.IsAskedAbout(rel) && pl.cfg.Check && !pl.rendering.IsChanged(rel) {
				pl.reportGaps(rel)
			}
		}
	}
	for _, name := range pl.rendering.ChangedBesides() {
		pl.repo.Disproven = true
		pl.report(rule.Finding{
			Rule: overlay.RuleID, Severity: rule.Error, Message: fmt.Sprintf("the fixes would change the cluster %s too, which shares a file with the chosen ones", name),
			Advice: "name that cluster too, or give the chosen ones a patch of their own for the value",
		})
	}
}

// charts returns those whose values a check is about.
func (pl *pipeline) charts() []rule.Chart {
	if !pl.cfg.Check {
		return nil
	}
	return pl.rendering.Charts(pl.checked)
}

// reportGaps warns of those that would stop the real tool too.
func (pl *pipeline) reportGaps(rel *deploy.Release) {
	for _, gap := range rel.Gaps {
		if gap.Advice != "" && !slices.Contains(pl.cfg.Disable, overlay.RuleID) {
			pl.report(rule.Finding{Rule: overlay.RuleID, Severity: rule.Warning, File: gap.At.File, Line: gap.At.Line, Message: gap.Reason, Advice: gap.Advice})
		}
	}
}

// checkDeployed runs a rule on each cluster, and on the files that nothing renders.
func (pl *pipeline) checkDeployed(r rule.Rule) []rule.Finding {
	run := func(x *rule.Index) []rule.Finding { return rule.Run(r, x, pl.cfg.Check) }
	findings := append(pl.rendering.Check(pl.checked, run), run(pl.index)...)
	pl.soften(findings)
	return findings
}

// soften makes a warning of each error that a build which berth could not make may mend.
func (pl *pipeline) soften(findings []rule.Finding) {
	for i, f := range findings {
		if o := f.Object; f.Severity == rule.Error && o != nil && o.File.Listed && !o.File.Rendered && !o.Changed() && o.File.Role == manifest.Subject && !o.IsRendered() {
			findings[i].Severity, findings[i].Message = rule.Warning, "as its file has it, since no build of it was made: "+f.Message
		}
	}
	pl.repo.Soften(findings)
}

// A subjectKey names what one rule has to say of one source.
type subjectKey struct {
	rule   string
	source *manifest.Object
}

// checkRendered gives the fixing rules a look at what is deployed. Of a source
// that they leave as it is, only that counts: a patch may have brought or cured the fault.
func (pl *pipeline) checkRendered() {
	var rendered []rule.Finding
	for _, r := range fixingRules(pl.cfg) {
		if !slices.Contains(pl.cfg.Disable, r.ID) {
			rendered = append(rendered, pl.rendering.Check(pl.checked, func(x *rule.Index) []rule.Finding {
				return slices.DeleteFunc(rule.Run(r, x, true), func(f rule.Finding) bool { return f.Object == nil || f.Object.File.Home == nil })
			})...)
		}
	}
	isPending, isHandled := map[subjectKey]bool{}, map[subjectKey]bool{}
	for _, f := range rendered {
		key := subjectKey{f.Rule, f.Object}
		isPending[key] = isPending[key] || len(f.Fix) > 0
	}
	isFixed := map[*manifest.Object]bool{}
	for _, f := range pl.findings {
		isFixed[f.Object] = isFixed[f.Object] || len(f.Fix) > 0
	}
	inSources := pl.findings
	pl.findings, pl.reported = nil, rule.Reported{}
	for _, f := range inSources {
		key := subjectKey{f.Rule, f.Object}
		isOfRule := f.Object != nil && f.Object.File.Rendered && f.Rule != syntaxRule && f.Rule != overlay.RuleID
		if !isOfRule || isFixed[f.Object] || f.Object.Changed() || isPending[key] {
			isHandled[key] = true
			pl.report(f)
		}
	}
	for _, f := range rendered {
		if isHandled[subjectKey{f.Rule, f.Object}] && (len(f.Fix) > 0 || pl.hasOnLine(f)) {
			continue
		}
		if len(f.Fix) > 0 {
			f = notMade(f)
		}
		pl.report(f)
	}
}

// hasOnLine reports whether the rule of f has said something of its line already.
func (pl *pipeline) hasOnLine(f rule.Finding) bool {
	if pl.lines == nil {
		pl.lines = map[lineKey]bool{}
		for _, g := range pl.findings {
			pl.lines[lineKey{g.Rule, g.File, g.Line}] = true
		}
	}
	return pl.lines[lineKey{f.Rule, f.File, f.Line}]
}

type lineKey struct {
	rule string
	file *manifest.File
	line int
}

// notMade words a fix that only what is deployed calls for.
func notMade(f rule.Finding) rule.Finding {
	why, advice := "berth finds this only in what is rendered", "make the change by hand"
	if f.File.Role == manifest.Outside {
		why, advice = "the file is not among the given paths", "add it to them, and `berth migrate` makes the fix"
	}
	f.Severity, f.Fix, f.Causes = rule.Warning, nil, nil
	f.Message, f.Advice = fmt.Sprintf("not done, as %s: %s", why, f.Message), advice
	return f
}

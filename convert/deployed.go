package convert

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/move"
	"github.com/berth/berth/convert/internal/tree"
)

// overlayRules lends the rules to the overlay package.
func (a *attempt) overlayRules() overlay.Rules {
	isHeld := func(o *manifest.Object) bool { return a.holds(o) || a.untracked[o.File.Path] }
	rules := overlay.Rules{Fixing: fixingRules(a.cfg), Migrate: a.migrateBuild, Held: isHeld, AllowUnproven: a.cfg.AllowUnproven}
	if a.cfg.isMove() {
		rules.Moves = move.IDs
	}
	return rules
}

// migrateBuild runs the fixing rules on objects that kustomize has built.
func (a *attempt) migrateBuild(files []*manifest.File, frozen func(*manifest.Object) bool) []rule.Finding {
	shared := slices.DeleteFunc(slices.Clone(a.context), func(f *manifest.File) bool { return len(f.Clusters) > 0 && len(a.cfg.Clusters) > 1 })
	inner := &attempt{cfg: a.cfg, files: slices.Concat(files, shared), frozen: frozen, authors: a.authors}
	inner.run(fixingRules(a.cfg))
	return inner.findings
}

// limitToClusters sets aside the files that the chosen clusters do not get: with
// OnlyClusters all of them, and in a check of the config's clusters those that were only met in a folder.
func (a *attempt) limitToClusters() {
	isChosen := len(a.cfg.OnlyClusters) > 0
	if !isChosen && (!a.cfg.Check || !a.repo.IsDeclared()) {
		return
	}
	read := map[string]bool{}
	for rel := range a.repo.Before.Releases {
		for _, name := range a.repo.FilesOf(rel) {
			read[name] = true
		}
	}
	for _, f := range a.subjects {
		if f.Role == manifest.Subject && !read[tree.Clean(f.Path)] && (isChosen || f.Found) {
			f.Role = manifest.Outside
		}
	}
}

// render renders the clusters that the run is about, with the fixes.
func (a *attempt) render() {
	a.in.step("rendering")
	a.index, a.rendering = rule.NewIndex(a.files), a.repo.After()
	a.rendering.Use(a.index)
	a.checked = a.rendering.Checked(a.cfg.Check)
	a.setBackgrounds()
	for _, c := range a.checked {
		for _, rel := range c.Releases {
			// The proof speaks of the releases that change.
			if a.repo.IsAskedAbout(rel) && a.cfg.Check && !a.rendering.IsChanged(rel) {
				a.reportGaps(rel)
			}
		}
	}
	for _, name := range a.rendering.ChangedBesides() {
		a.repo.Disproven = true
		a.report(rule.Finding{
			Rule: overlay.RuleID, Severity: rule.Error, Message: fmt.Sprintf("the fixes would change the cluster %s too, which shares a file with the chosen ones", name),
			Advice: "name that cluster too, or give the chosen ones a patch of their own for the value",
		})
	}
}

// charts returns those whose values a check is about.
func (a *attempt) charts() []rule.Chart {
	if !a.cfg.Check {
		return nil
	}
	return a.rendering.Charts(a.checked)
}

// reportGaps warns of those that would stop the real tool too.
func (a *attempt) reportGaps(rel *deploy.Release) {
	for _, gap := range rel.Gaps {
		if gap.Advice != "" && !slices.Contains(a.cfg.Disable, overlay.RuleID) {
			a.report(rule.Finding{Rule: overlay.RuleID, Severity: rule.Warning, File: gap.At.File, Line: gap.At.Line, Message: gap.Reason, Advice: gap.Advice})
		}
	}
}

// checkDeployed runs a rule on each cluster, and on the files that nothing renders.
func (a *attempt) checkDeployed(r rule.Rule) []rule.Finding {
	run := func(x *rule.Index) []rule.Finding { return rule.Run(r, x, a.cfg.Check) }
	findings := append(a.rendering.Check(a.checked, run), run(a.index)...)
	a.soften(findings)
	return findings
}

// soften makes a warning of each error that a build which berth could not make may mend.
func (a *attempt) soften(findings []rule.Finding) {
	for i, f := range findings {
		if o := f.Object; f.Severity == rule.Error && o != nil && o.File.Listed && !o.File.Rendered && !o.Changed() && o.File.Role == manifest.Subject && !o.IsRendered() {
			findings[i].Severity, findings[i].Message = rule.Warning, "as its file has it, since no build of it was made: "+f.Message
		}
	}
	a.repo.Soften(findings)
}

// A subjectKey names what one rule has to say of one source.
type subjectKey struct {
	rule   string
	source *manifest.Object
}

// checkRendered gives the fixing rules a look at what is deployed. Of a source
// that they leave as it is, only that counts: a patch may have brought or cured the fault.
func (a *attempt) checkRendered() {
	var rendered []rule.Finding
	for _, r := range fixingRules(a.cfg) {
		if !slices.Contains(a.cfg.Disable, r.ID) {
			rendered = append(rendered, a.rendering.Check(a.checked, func(x *rule.Index) []rule.Finding {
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
	for _, f := range a.findings {
		isFixed[f.Object] = isFixed[f.Object] || len(f.Fix) > 0
	}
	inSources := a.findings
	a.findings, a.reported = nil, rule.Reported{}
	for _, f := range inSources {
		key := subjectKey{f.Rule, f.Object}
		isOfRule := f.Object != nil && f.Object.File.Rendered && f.Rule != syntaxRule && f.Rule != overlay.RuleID
		if !isOfRule || isFixed[f.Object] || f.Object.Changed() || isPending[key] {
			isHandled[key] = true
			a.report(f)
		}
	}
	for _, f := range rendered {
		if isHandled[subjectKey{f.Rule, f.Object}] && (len(f.Fix) > 0 || a.hasOnLine(f)) {
			continue
		}
		if len(f.Fix) > 0 {
			f = notMade(f)
		}
		a.report(f)
	}
}

// hasOnLine reports whether the rule of f has said something of its line already.
func (a *attempt) hasOnLine(f rule.Finding) bool {
	if a.lines == nil {
		a.lines = map[lineKey]bool{}
		for _, g := range a.findings {
			a.lines[lineKey{g.Rule, g.File, g.Line}] = true
		}
	}
	return a.lines[lineKey{f.Rule, f.File, f.Line}]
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

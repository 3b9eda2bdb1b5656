// Package convert migrates and checks Kubernetes placement config. It works on
// bytes, writes no file and never talks to a cluster.
package convert

import (
	"fmt"
	"path"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/validate"
	"github.com/berth/berth/convert/internal/terraform"
)

// syntaxRule is the id of findings about input that cannot be read.
const syntaxRule = rule.Syntax

// Run applies the rules to in, in order. Bad input is a finding; an error
// means that cfg is not valid.
func Run(cfg Config, in Input) (*Result, error) {
	a, earlier, err := settle(cfg, in)
	if err != nil {
		return nil, err
	}
	if a.base != nil {
		a.findMoves()
	}
	return a.result(earlier), nil
}

// settle runs the rules. With KeepGoing it starts over, holding back the fixes
// of each object that had an error, until no other object gets one.
func settle(cfg Config, in Input) (a *attempt, earlier []Finding, err error) {
	if err := cfg.Validate(); err != nil {
		return nil, nil, err
	}
	held := map[objectID]bool{}
	for {
		a = &attempt{cfg: cfg, in: in, held: held}
		if err := a.read(); err != nil {
			return nil, nil, err
		}
		if cfg.Check && a.hasPlan() {
			if err := a.readBase(Base{cfg, in}); err != nil {
				return nil, nil, err
			}
		}
		a.runRules()
		if !cfg.KeepGoing || !a.holdBack() {
			return a, earlier, nil
		}
		earlier = append(earlier, slices.DeleteFunc(a.exported(), func(f Finding) bool { return f.Severity != Error })...)
	}
}

// An attempt is one run of the rules over freshly read input.
type attempt struct {
	cfg      Config
	in       Input
	subjects []*manifest.File
	context  []*manifest.File
	files    []*manifest.File // those two, and the rest of their kustomize builds
	repo     *overlay.Repo
	index    *rule.Index // nil once a fix has outdated it
	findings []rule.Finding
	coverage coverage
	reported rule.Reported
	authors  *compare.Authors // nil unless the run is for a plan
	allowed  []string         // the claims whose errors AllowStranded has made warnings

	// rendering is what is deployed once the fixes are made, and checked its clusters that the rules see.
	rendering *deploy.Rendering
	checked   []*deploy.Cluster
	// whole is as for a render.Renderer.
	whole bool
	// absentExports are those that an "each" of the config names, and that are not there.
	absentExports []string
	lines         map[lineKey]bool // of the findings on the sources

	// plans are the files of Terraform.
	plans map[*manifest.File]*terraform.Plan

	// base is the run that this one is compared with, whose head is this one. They render equal recipes once.
	base, head *attempt
	shared     *render.Shared
	moves      []Move
	// strandedByMove has the objects that a move leaves with no node.
	strandedByMove map[*manifest.Object]bool

	// lacksExport means that a file of --with is damaged, so that no fix can be trusted.
	lacksExport bool

	// untracked has the paths of the files that get no fix, as git could not undo it.
	untracked map[string]bool

	held map[objectID]bool
	ids  map[*manifest.Object]objectID
	// frozen is set only for a run on what kustomize has built, where it stands in for held.
	frozen func(*manifest.Object) bool
}

// An objectID names an object in every attempt.
type objectID struct {
	file     string
	position int
}

func (a *attempt) read() error {
	a.in.step("reading")
	a.files = a.in.files()
	a.subjects = slices.Clip(a.files[:len(a.in.Files)])
	clusters, exports, err := a.readClusters(a.files)
	if err != nil {
		return err
	}
	a.files = append(a.files, exports...)
	manifest.Read(a.files...)
	a.context = slices.DeleteFunc(slices.Clone(a.files), func(f *manifest.File) bool { return f.Role != manifest.Context })
	if a.readTerraform(); a.shared == nil && a.cfg.Check && a.hasPlan() {
		a.shared = &render.Shared{}
	}
	validate.CompileAhead(a.subjects)
	options := deploy.Options{Disk: a.in.Disk, Roots: a.in.Roots, Declared: clusters, Only: a.cfg.OnlyClusters, Whole: a.whole, Shared: a.shared, IsBase: a.head != nil, Helm: a.in.Helm}
	options.OnlyLooks = a.cfg.Check
	if clusters != nil {
		options.Roots = append(slices.Clip(options.Roots), path.Dir(a.cfg.Path))
	}
	repo, err := deploy.Read(a.files, options)
	if err != nil {
		return err
	}
	a.repo = overlay.New(repo, a.overlayRules())
	if a.cfg.isMove() {
		repo.Before.MarkSources()
	}
	a.limitToClusters()
	a.reportDamage()
	a.files = slices.Concat(a.files, a.repo.Outside())
	a.ids = map[*manifest.Object]objectID{}
	for _, f := range a.files {
		for i, o := range manifest.WithWrapped(f.Outline()) {
			if a.cfg.KeepGoing {
				a.ids[o] = objectID{f.Name, i}
			}
			if o.Mentions(rule.IgnoreAnnotation) {
				o.Load()
				a.checkIgnores(o)
			}
		}
	}
	return nil
}

func (a *attempt) checkIgnores(o *manifest.Object) {
	for _, id := range rule.Ignored(o) {
		if err := oneOf(rule.IgnoreAnnotation, id, ruleIDs()...); err != nil && o.File.Role == manifest.Subject {
			a.report(rule.Finding{
				Rule: syntaxRule, Severity: rule.Warning, Object: o, At: manifest.Path{"metadata", "annotations", rule.IgnoreAnnotation},
				Message: err.Error(), Advice: "`berth rules` lists the ids",
			})
		}
	}
}

// report records f, unless other rules have reported its causes.
func (a *attempt) report(f rule.Finding) {
	if f = a.allowStranded(f.Placed()); a.reported.Add(f) {
		a.findings = append(a.findings, f)
	}
}

func (a *attempt) runRules() {
	a.fixAndRender()
	a.check()
}

func (a *attempt) fixAndRender() {
	giveBack := func() {}
	if a.cfg.isMove() {
		giveBack = a.prepareMove()
	}
	restore := a.hideUntracked()
	a.run(fixingRules(a.cfg))
	for _, f := range a.findings {
		if f.Severity == rule.Error && f.Object != nil {
			a.repo.Fail(f.Object)
		}
	}
	a.in.step("patches")
	for _, f := range a.repo.Rewrite() {
		a.report(f)
	}
	restore()
	if giveBack(); a.cfg.isMove() {
		a.finishMove()
	} else {
		a.render()
	}
}

func (a *attempt) check() {
	if a.cfg.Check && len(a.checked) > 0 {
		a.checkRendered()
	}
	isDone := func(r rule.Rule) bool { return r.ID == overlay.RuleID && a.cfg.isMove() }
	a.run(slices.DeleteFunc(checkingRules(a.cfg, a.repo, a.charts), isDone))
}

func (a *attempt) run(rules []rule.Rule) {
	for _, r := range rules {
		if slices.Contains(a.cfg.Disable, r.ID) {
			continue
		}
		a.in.step(r.ID)
		if a.index == nil {
			a.index = rule.NewIndex(a.files)
		}
		r.CountsCoverage = true
		var findings []rule.Finding
		if r.Deployed {
			findings = a.checkDeployed(r)
		} else {
			findings = rule.Run(r, a.index, a.cfg.Check)
		}
		if a.cfg.isMove() && a.repo != nil && !r.Deployed {
			findings = slices.DeleteFunc(findings, func(f rule.Finding) bool { return a.isOverruled(r, f) })
		}
		if a.apply(r.ID, findings) {
			a.index = nil
		}
	}
}

// someFix takes the place of a fix that has been made. A Result says only that
// there was one, and the edits would stay in memory.
var someFix = make([]manifest.Edit, 1)

// apply records one rule's findings and makes their fixes. It reports whether
// there were any.
func (a *attempt) apply(id string, findings []rule.Finding) bool {
	fixes, told := 0, 0
	for i := range findings {
		if fixes += len(findings[i].Fix); findings[i].Coverage == nil {
			told++
		}
	}
	edits := make([]manifest.Edit, 0, fixes)
	a.findings = slices.Grow(a.findings, told)
	for _, f := range findings {
		if f.Coverage != nil {
			a.coverage.add(f)
			continue
		}
		if slices.Contains(a.cfg.Disable, f.Rule) || a.isHeld(f) {
			continue
		}
		if i := slices.IndexFunc(f.Fix, func(e manifest.Edit) bool { return e.Object.File.Role != manifest.Subject }); i >= 0 {
			f.Advice = fmt.Sprintf("the fix needs an edit in %s, which is not among the given paths; add it to them", f.Fix[i].Object.File.Name)
			f.Severity, f.Fix = rule.Error, nil
		}
		edits = append(edits, f.Fix...)
		a.authors.Record(id, f.Fix)
		if len(f.Fix) > 0 && a.frozen == nil {
			f.Fix = someFix
		}
		a.report(f)
	}
	for _, e := range manifest.Apply(edits) {
		a.report(rule.Finding{Rule: id, Severity: rule.Error, Object: e.Object, At: e.At, Message: e.Message, Advice: e.Advice})
	}
	return len(edits) > 0
}

// id gives a copy the id of its source, whose fix made it.
func (a *attempt) id(o *manifest.Object) objectID {
	for o.Source != nil {
		o = o.Source
	}
	if o.IsRendered() { // the objects of a chart share their values
		return objectID{o.File.Release, -1}
	}
	if len(o.File.Builds) > 0 { // a wrapper's patches are migrated for all that it holds, or not at all
		o = o.Outermost()
	}
	return a.ids[o]
}

// holdBack notes the objects with an error, and reports whether there is a new
// one among them, so that the attempt must be made again.
func (a *attempt) holdBack() (again bool) {
	failed := slices.Concat(a.repo.Suspects, a.underUnreadable())
	for _, f := range a.findings {
		if f.Severity == rule.Error && f.Object != nil {
			failed = append(failed, f.Object)
		}
	}
	for _, o := range failed {
		if !a.holds(o) {
			a.held[a.id(o)], again = true, true
		}
	}
	return again
}

func (a *attempt) isHeld(f rule.Finding) bool {
	return slices.ContainsFunc(f.Fix, func(e manifest.Edit) bool { return a.holds(e.Object) })
}

// holds reports whether the fixes that edit o are held back.
func (a *attempt) holds(o *manifest.Object) bool {
	if a.frozen != nil {
		return a.frozen(o)
	}
	return len(a.held) > 0 && a.held[a.id(o)]
}

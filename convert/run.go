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
	pl, earlier, err := runKeepingGoing(cfg, in)
	if err != nil {
		return nil, err
	}
	if pl.base != nil {
		pl.findMoves(pl.pairWorkloads())
	}
	return pl.result(earlier), nil
}

// runKeepingGoing runs the rules. With KeepGoing it starts over, holding back the fixes
// of each object that had an error, until no other object gets one.
func runKeepingGoing(cfg Config, in Input) (pl *pipeline, earlier []Finding, err error) {
	if err := cfg.Validate(); err != nil {
		return nil, nil, err
	}
	held := map[objectID]bool{}
	for {
		pl = &pipeline{cfg: cfg, in: in, held: held}
		if err := pl.read(); err != nil {
			return nil, nil, err
		}
		if cfg.Check && pl.hasPlan() {
			if err := pl.readBase(Base{cfg, in}); err != nil {
				return nil, nil, err
			}
		}
		pl.runRules()
		if !cfg.KeepGoing || !pl.holdBack() {
			return pl, earlier, nil
		}
		earlier = append(earlier, slices.DeleteFunc(pl.exported(), func(f Finding) bool { return f.Severity != Error })...)
	}
}

// A pipeline is one run of the rules over freshly read input.
type pipeline struct {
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
	base, head *pipeline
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
	// given is set with it, to the exports that all such runs share. They are not in files.
	given *rule.Index
}

// An objectID names an object in every run.
type objectID struct {
	file     string
	position int
}

func (pl *pipeline) read() error {
	pl.in.step("reading")
	pl.files = pl.in.files()
	pl.subjects = slices.Clip(pl.files[:len(pl.in.Files)])
	clusters, exports, err := pl.readClusters(pl.files)
	if err != nil {
		return err
	}
	pl.files = append(pl.files, exports...)
	manifest.Read(pl.files...)
	pl.context = slices.DeleteFunc(slices.Clone(pl.files), func(f *manifest.File) bool { return f.Role != manifest.Context })
	if pl.readTerraform(); pl.shared == nil && pl.cfg.Check && pl.hasPlan() {
		pl.shared = &render.Shared{}
	}
	validate.CompileAhead(pl.subjects)
	options := deploy.Options{Disk: pl.in.Disk, Roots: pl.in.Roots, Declared: clusters, Only: pl.cfg.OnlyClusters, Whole: pl.whole, Shared: pl.shared, IsBase: pl.head != nil, Helm: pl.in.Helm}
	options.OnlyLooks = pl.cfg.Check
	if clusters != nil {
		options.Roots = append(slices.Clip(options.Roots), path.Dir(pl.cfg.Path))
	}
	repo, err := deploy.Read(pl.files, options)
	if err != nil {
		return err
	}
	pl.repo = overlay.New(repo, pl.overlayRules())
	if pl.cfg.isMove() {
		repo.Before.MarkSources()
	}
	pl.limitToClusters()
	pl.reportDamage()
	pl.files = slices.Concat(pl.files, pl.repo.Outside())
	pl.ids = map[*manifest.Object]objectID{}
	for _, f := range pl.files {
		for i, o := range manifest.WithWrapped(f.Outline()) {
			if pl.cfg.KeepGoing {
				pl.ids[o] = objectID{f.Name, i}
			}
			if o.Mentions(rule.IgnoreAnnotation) {
				o.Load()
				pl.checkIgnores(o)
			}
		}
	}
	return nil
}

func (pl *pipeline) checkIgnores(o *manifest.Object) {
	for _, id := range rule.Ignored(o) {
		if err := oneOf(rule.IgnoreAnnotation, id, ruleIDs()...); err != nil && o.File.Role == manifest.Subject {
			pl.report(rule.Finding{
				Rule: syntaxRule, Severity: rule.Warning, Object: o, At: manifest.Path{"metadata", "annotations", rule.IgnoreAnnotation},
				Message: err.Error(), Advice: "`berth rules` lists the ids",
			})
		}
	}
}

// report records f, unless other rules have reported its causes.
func (pl *pipeline) report(f rule.Finding) {
	if f = pl.allowStranded(f.Placed()); pl.reported.Add(f) {
		pl.findings = append(pl.findings, f)
	}
}

func (pl *pipeline) runRules() {
	pl.fixAndRender()
	pl.check()
}

func (pl *pipeline) fixAndRender() {
	giveBack := func() {}
	if pl.cfg.isMove() {
		giveBack = pl.prepareMove()
	}
	restore := pl.hideUntracked()
	pl.run(fixingRules(pl.cfg))
	for _, f := range pl.findings {
		if f.Severity == rule.Error && f.Object != nil {
			pl.repo.Fail(f.Object)
		}
	}
	pl.in.step("patches")
	for _, f := range pl.repo.Rewrite() {
		pl.report(f)
	}
	restore()
	if giveBack(); pl.cfg.isMove() {
		pl.finishMove()
	} else {
		pl.render()
	}
}

func (pl *pipeline) check() {
	if pl.cfg.Check && len(pl.checked) > 0 {
		pl.checkRendered()
	}
	isDone := func(r rule.Rule) bool { return r.ID == overlay.RuleID && pl.cfg.isMove() }
	pl.run(slices.DeleteFunc(checkingRules(pl.cfg, pl.repo, pl.charts), isDone))
}

func (pl *pipeline) run(rules []rule.Rule) {
	for _, r := range rules {
		if slices.Contains(pl.cfg.Disable, r.ID) {
			continue
		}
		pl.in.step(r.ID)
		if pl.index == nil {
			pl.index = pl.given.With(pl.files)
		}
		r.CountsCoverage = true
		var findings []rule.Finding
		if r.Deployed {
			findings = pl.checkDeployed(r)
		} else {
			findings = rule.Run(r, pl.index, pl.cfg.Check)
		}
		if pl.cfg.isMove() && pl.repo != nil && !r.Deployed {
			findings = slices.DeleteFunc(findings, func(f rule.Finding) bool { return pl.isOverruled(r, f) })
		}
		if pl.apply(r.ID, findings) {
			pl.index = nil
		}
	}
}

// someFix takes the place of a fix that has been made. A Result says only that
// there was one, and the edits would stay in memory.
var someFix = make([]manifest.Edit, 1)

// apply records one rule's findings and makes their fixes. It reports whether
// there were any.
func (pl *pipeline) apply(id string, findings []rule.Finding) bool {
	fixes, told := 0, 0
	for i := range findings {
		if fixes += len(findings[i].Fix); findings[i].Coverage == nil {
			told++
		}
	}
	edits := make([]manifest.Edit, 0, fixes)
	pl.findings = slices.Grow(pl.findings, told)
	for _, f := range findings {
		if f.Coverage != nil {
			pl.coverage.add(f)
			continue
		}
		if slices.Contains(pl.cfg.Disable, f.Rule) || pl.isHeld(f) {
			continue
		}
		if i := slices.IndexFunc(f.Fix, func(e manifest.Edit) bool { return e.Object.File.Role != manifest.Subject }); i >= 0 {
			f.Advice = fmt.Sprintf("the fix needs an edit in %s, which is not among the given paths; add it to them", f.Fix[i].Object.File.Name)
			f.Severity, f.Fix = rule.Error, nil
		}
		edits = append(edits, f.Fix...)
		pl.authors.Record(id, f.Fix)
		if len(f.Fix) > 0 && pl.frozen == nil {
			f.Fix = someFix
		}
		pl.report(f)
	}
	for _, e := range manifest.Apply(edits) {
		pl.report(rule.Finding{Rule: id, Severity: rule.Error, Object: e.Object, At: e.At, Message: e.Message, Advice: e.Advice})
	}
	return len(edits) > 0
}

// id gives a copy the id of its source, whose fix made it.
func (pl *pipeline) id(o *manifest.Object) objectID {
	for o.Source != nil {
		o = o.Source
	}
	if o.IsRendered() { // the objects of a chart share their values
		return objectID{o.File.Release, -1}
	}
	if len(o.File.Builds) > 0 { // a wrapper's patches are migrated for all that it holds, or not at all
		o = o.Outermost()
	}
	return pl.ids[o]
}

// holdBack notes the objects with an error, and reports whether there is a new
// one among them, so that the run must be made again.
func (pl *pipeline) holdBack() (again bool) {
	failed := slices.Concat(pl.repo.Suspects, pl.underUnreadable())
	for _, f := range pl.findings {
		if f.Severity == rule.Error && f.Object != nil {
			failed = append(failed, f.Object)
		}
	}
	for _, o := range failed {
		if !pl.holds(o) {
			pl.held[pl.id(o)], again = true, true
		}
	}
	return again
}

func (pl *pipeline) isHeld(f rule.Finding) bool {
	return slices.ContainsFunc(f.Fix, func(e manifest.Edit) bool { return pl.holds(e.Object) })
}

// holds reports whether the fixes that edit o are held back.
func (pl *pipeline) holds(o *manifest.Object) bool {
	if pl.frozen != nil {
		return pl.frozen(o)
	}
	return len(pl.held) > 0 && pl.held[pl.id(o)]
}

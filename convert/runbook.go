package convert

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/move"
	"github.com/berth/berth/convert/internal/runbook"
	"github.com/berth/berth/convert/internal/runbook/live"
)

// An Upgrade is a migration of a cluster that runs the input.
type Upgrade struct {
	*Result
	// Strands means that some pods cannot reach their volumes, so that the migration needs AllowStranded.
	Strands bool

	changes []compare.Change
	edited  []*manifest.File
}

// An Invocation is how the steps of a plan run berth again.
type Invocation struct {
	// Flags and Paths go to "berth migrate". CheckFlags are those flags that
	// also apply to a single migrated object.
	Flags, CheckFlags, Paths []string
	// Streams and WithStreams name the inputs that are no file which berth can
	// read again and edit. They are not in Paths or Flags.
	Streams, WithStreams []string
}

// Runbook is Run without KeepGoing, and compares what is deployed before and after.
// The error of a stranded volume becomes a warning if the plan has a step for it.
func Runbook(cfg Config, in Input) (*Upgrade, error) {
	cfg.KeepGoing = false
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	pl := &pipeline{cfg: cfg, in: in, authors: &compare.Authors{}}
	pl.cfg.AllowStranded = true
	if err := pl.read(); err != nil {
		return nil, err
	}
	pl.runRules()
	changes := compare.Migration{
		Rendering: pl.rendering, Files: pl.files, Index: pl.index, Readers: readers, Authors: pl.authors, ZoneKey: cfg.ZoneKey, Disabled: cfg.Disable,
	}.Changes()
	stranded := map[string]bool{}
	for _, c := range changes {
		for _, v := range c.Stranded {
			stranded[v.Namespace+"/"+v.Claim] = true
		}
	}
	if !cfg.AllowStranded && slices.ContainsFunc(pl.allowed, func(claim string) bool { return !stranded[claim] }) {
		result, err := Run(cfg, in) // no step would cure the error
		return &Upgrade{Result: result}, err
	}
	edited := slices.DeleteFunc(slices.Clone(pl.subjects), func(f *manifest.File) bool { return !f.Changed() })
	return &Upgrade{pl.result(nil), len(stranded) > 0, changes, edited}, nil
}

// Markdown words the upgrade as a plan. After an error finding there is none, and it returns "".
func (u *Upgrade) Markdown(how Invocation) string {
	if u.Summary.Errors > 0 {
		return ""
	}
	plan := runbook.Upgrade{Invocation: runbook.Invocation(how), Changes: u.changes, Edited: u.edited}
	for _, f := range u.Findings {
		plan.Findings = append(plan.Findings, runbook.Finding{
			Rule: f.Rule, Severity: rule.Severity(f.Severity), File: f.File, Line: f.Line, Message: f.Message, Advice: f.Advice, Fix: f.Fix,
			Kind: f.Object.Kind, Namespace: f.Object.Namespace, Name: f.Object.Name,
		})
	}
	return runbook.Markdown(plan)
}

// CodeSpan returns text as Markdown's inline code, on one line. No text gives no span.
func CodeSpan(text string) string { return runbook.Code(text) }

// RunbookStep answers "berth runbook-step NAME FILE...", which the steps of a plan call.
// Its names and files may change with any release.
func RunbookStep(name string, files []File) ([]byte, error) {
	objects := make([]live.Object, len(files))
	for n, f := range files {
		var err error
		if objects[n], err = live.Decode(f.Data); err != nil {
			return nil, fmt.Errorf("%s is not a JSON object", f.Name)
		}
	}
	return live.Step(name, objects)
}

// allowStranded makes a warning of an error that moving a volume's data would cure.
func (pl *pipeline) allowStranded(f rule.Finding) rule.Finding {
	if pl.cfg.AllowStranded && f.Severity == rule.Error && f.Stranded != nil {
		f.Severity, pl.allowed = rule.Warning, append(pl.allowed, f.Stranded...)
		if slices.ContainsFunc(f.Causes, func(c rule.Cause) bool { return c.Fault == move.StrandedData }) {
			return f
		}
		f.Advice = "the pods stay Pending until they get nodes there or the data has moved; `berth runbook` lists the stranded volumes and plans the move"
	}
	return f
}

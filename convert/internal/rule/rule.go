// Package rule defines what a rule is, what it can see and what it reports.
package rule

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Rule reads objects and reports findings. It never changes a node, opens a
// file or asks which command is running.
type Rule struct {
	ID string
	// Doc says in one line what the rule is for.
	Doc string
	// Default says in a few words what it does with no flag.
	Default string
	// Deployed marks a rule that has no fixes and checks what is deployed, one
	// cluster at a time. A migration shows it only the objects that it changed or made.
	Deployed bool
	// CountsCoverage is set by a driver that wants what the rule passes to Cover.
	CountsCoverage bool
	// Edits are the kinds that its fixes may edit, with the options that it was
	// given. Only the kustomize patches of those kinds are migrated.
	Edits Kinds
	// Consults are the other kinds that those fixes depend on.
	Consults Kinds
	// EmptyIsUnset are the kinds in whose spec a null or an empty map means no
	// more than an absent field.
	EmptyIsUnset Kinds
	// NeverEmpty are the exceptions to that: maps with a required member.
	NeverEmpty []manifest.Path
	// EditsFragments is set if its fixes allow for the fields that a wrapped
	// fragment leaves to others. Any other rule only changes what a fragment has.
	EditsFragments bool
	// Copies is set if its fixes copy objects under new names.
	Copies *Copies
	Run    func(*Pass)
}

// A Severity says how sure a finding is.
type Severity string

// An Error is certain; a Warning may bite or needs a person. A finding with no
// severity is Info.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// A Finding says what is wrong, then what to do. The driver adds the rule's
// id, the file, the line and the object's name.
type Finding struct {
	Severity Severity
	Object   *manifest.Object
	At       manifest.Path
	// Value leads to the one value at fault, where At is a map or list of which
	// several files may each have written a part.
	Value manifest.Path
	// Inner leads to that value inside the YAML text at At.
	Inner manifest.Path
	// File and Line place a finding that has no Object. Line also overrides
	// the line of At.
	File *manifest.File
	Line int
	// Message quotes only the value at fault: its neighbours may be passwords.
	Message string
	Advice  string
	// Fix is applied whole or not at all, and may edit several objects.
	Fix []manifest.Edit
	// Related are all the other objects that the message lists, or counts as "N more".
	Related []*manifest.Object
	// Coverage is set by Cover, on what is no finding for the user.
	Coverage *Coverage
	// Causes are set where another rule may report the same fault.
	Causes []Cause
	// Stranded names claims, as "namespace/name", if moving their data would cure it.
	Stranded []string
	// Rule is set by Report, unless the finding is passed on from another run.
	Rule string
	// The driver sets these for a finding on a rendering: the object as it is
	// deployed, of which Object is the source, and the clusters that have the finding.
	Rendered *manifest.Object
	Clusters []string
	// Instances are the equal findings that this one stands for, as the rule reported them.
	Instances []Instance
}

// An Instance is a finding in one cluster.
type Instance struct {
	Cluster, Release string
	Finding
}

// Syntax is the id of findings about input that cannot be read.
const Syntax = "syntax"

// IgnoreAnnotation lists the rules that pass over an object.
const IgnoreAnnotation = "berth/ignore"

// Ignored returns the ids in the IgnoreAnnotation of the object and of its wrapper.
func Ignored(o *manifest.Object) []string {
	ids := o.Annotation(IgnoreAnnotation)
	if o.Wrapper != nil {
		ids += "," + o.Wrapper.Annotation(IgnoreAnnotation)
	}
	if ids == "" {
		return nil
	}
	return strings.FieldsFunc(ids, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// A Pass is one rule's view of the input, with the fixes of earlier rules applied.
type Pass struct {
	*Index
	rule      Rule
	checksAll bool
	findings  []Finding
}

// Run runs r and returns its findings, with their lines filled in. With
// checksAll a Deployed rule sees unchanged objects too.
func Run(r Rule, index *Index, checksAll bool) []Finding {
	p := &Pass{Index: index, rule: r, checksAll: checksAll}
	r.Run(p)
	return p.findings
}

// Objects returns, in input order, the objects of these kinds that the rule
// should check and may edit. With no kinds it returns those of every kind.
func (p *Pass) Objects(kinds ...manifest.Kind) []*manifest.Object {
	return p.ObjectsWhere(func(*manifest.Object) bool { return true }, kinds...)
}

// ObjectsWhere is Objects for those that pass test, which is as for Where.
func (p *Pass) ObjectsWhere(test func(*manifest.Object) bool, kinds ...manifest.Kind) []*manifest.Object {
	return p.where(func(o *manifest.Object) bool {
		if !p.IsDue(o) || !test(o) {
			return false
		}
		o.Load()
		return !p.Ignores(o)
	}, kinds)
}

// Due is ObjectsWhere with the objects that ask to be passed over.
func (p *Pass) Due(test func(*manifest.Object) bool) []*manifest.Object {
	return p.where(func(o *manifest.Object) bool { return p.IsDue(o) && test(o) }, nil)
}

// IsSubject reports whether Objects would return o.
func (p *Pass) IsSubject(o *manifest.Object) bool { return p.IsDue(o) && !p.Ignores(o) }

// IsDue is IsSubject but for the annotation, and so works on an outline.
func (p *Pass) IsDue(o *manifest.Object) bool {
	return o.File.Role == manifest.Subject && (!p.rule.Deployed || !o.File.Rendered && (p.checksAll || o.Changed()))
}

// ChecksAll reports whether a Deployed rule is asked about the input as a whole,
// and not only about what a migration did to it.
func (p *Pass) ChecksAll() bool { return p.checksAll }

// Ignores reports whether o asks this rule to pass it over.
func (p *Pass) Ignores(o *manifest.Object) bool { return slices.Contains(Ignored(o), p.rule.ID) }

// Each calls visit for each object, on all cores. Findings keep the order of
// objects if visit reports to the Pass that it is given.
func (p *Pass) Each(objects []*manifest.Object, visit func(p *Pass, o *manifest.Object)) {
	found := make([][]Finding, len(objects))
	manifest.Parallel(len(objects), func(i int) {
		own := Pass{Index: p.Index, rule: p.rule, checksAll: p.checksAll}
		visit(&own, objects[i])
		found[i] = own.findings
	})
	p.findings = slices.Concat(slices.Insert(found, 0, p.findings)...)
}

// Report records a finding.
func (p *Pass) Report(f Finding) {
	if f.Rule == "" {
		f.Rule = p.rule.ID
	}
	if !p.rule.EditsFragments && !p.rule.Deployed {
		f = f.sparingFragments()
	}
	p.findings = append(p.findings, f.Placed())
}

// Placed returns f with its severity, file and line filled in.
func (f Finding) Placed() Finding {
	if f.Severity == "" {
		f.Severity = Info
	}
	if f.Object != nil && f.File == nil {
		f.File = f.Object.File
	}
	if f.Object != nil && f.Line == 0 {
		f.Line = f.Object.Line(f.At)
	}
	return f
}

package convert

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Result is what a run found and what it would write.
type Result struct {
	// Files has one entry for each of Input.Files, in order. After an error
	// finding none is changed, unless Config.KeepGoing is set.
	Files    []Output  `json:"-"`
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// NotJudged is sorted by file and line.
	NotJudged []NotJudged `json:"notJudged"`
	// NodeFiles are those with the Nodes and pools that the summary counts.
	NodeFiles []string `json:"nodeFiles"`
	// Charts are the remote ones that the releases need, sorted.
	Charts []RemoteChart `json:"charts,omitempty"`
	// Moves and Unchecked are nil unless there is a base or a Terraform plan to compare with.
	Moves     []Move      `json:"moves,omitzero"`
	Unchecked []Unchecked `json:"unchecked,omitzero"`
	// AbsentExports are those that an "each" of the config names, and that are not there.
	AbsentExports []string `json:"absentExports,omitempty"`
}

// An Output is an input file after the run.
type Output struct {
	Name    string
	Data    []byte
	Changed bool
}

// A Severity says how sure a finding is.
type Severity string

// An Error is certain: the input is invalid or ambiguous, or the pod cannot
// start. A Warning may bite, or needs a person.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// A Finding is one thing that a rule has to say.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// File and Line are the input's. A finding about a setting has neither.
	File    string    `json:"file"`
	Line    int       `json:"line"`
	Object  ObjectRef `json:"object"`
	Field   string    `json:"field"`
	Message string    `json:"message"`
	Advice  string    `json:"advice"`
	// Fix is true if berth has an edit for it.
	Fix bool `json:"fix"`
	// Related has all the other objects that the message lists or counts, if any.
	Related Related `json:"related"`
	// Clusters are the known ones that have the finding.
	Clusters Names `json:"clusters"`
	// InMoves means that Result.Moves tells all that the finding does.
	InMoves bool `json:"-"`
}

// An ObjectRef names an object. It is zero where a finding has none.
type ObjectRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// A Summary counts what was read and found.
type Summary struct {
	Files    int `json:"files"`
	Objects  int `json:"objects"`
	Fixes    int `json:"fixes"`
	Warnings int `json:"warnings"`
	Errors   int `json:"errors"`
	// Overlays counts the kustomizations whose builds were proven.
	Overlays int `json:"overlays"`
	// Judged counts the pod templates that were checked: without Config.Check, only
	// the changed ones. Nodes and Pools count what they were held against.
	Judged int `json:"judged"`
	Nodes  int `json:"nodes"`
	Pools  int `json:"pools"`
	// Selectors counts those that were checked by their shape alone, which are not among Judged.
	Selectors int `json:"selectors"`
	// NotJudged counts the places with placement that could not be checked.
	NotJudged int `json:"notJudged"`
	// Clusters counts the known ones that were checked. Releases counts the builds, folders and
	// charts in them or applied by hand, and ReleasesNotRendered those that were not rendered whole.
	Clusters            int `json:"clusters"`
	Releases            int `json:"releases"`
	ReleasesNotRendered int `json:"releasesNotRendered"`
	// OlderFindings counts the errors, warnings and fixes that Compare leaves out, as the base has them too.
	OlderFindings int `json:"olderFindings"`
}

// Changed reports whether any file changed.
func (r *Result) Changed() bool {
	return slices.ContainsFunc(r.Files, func(f Output) bool { return f.Changed })
}

// refTo names o as the input does.
func refTo(o *manifest.Object) ObjectRef {
	if o == nil {
		return ObjectRef{}
	}
	ref := ObjectRef{cmp.Or(o.Input.Get("apiVersion").Text(), o.APIVersion), o.Kind.Name, o.Namespace, o.Name}
	if o.Kind == manifest.Bare {
		ref.Kind = ""
	}
	return ref
}

// clustersOf returns those that have a finding on what is rendered, or that get the file of one on a source.
func clustersOf(f rule.Finding) []string {
	if f.Clusters == nil && f.Rendered == nil && f.Object != nil && !f.Object.IsRendered() {
		return f.Object.File.Clusters
	}
	return f.Clusters
}

func export(f rule.Finding) Finding {
	out := Finding{
		Rule: f.Rule, Severity: Severity(f.Severity), Line: f.Line, Object: refTo(cmp.Or(f.Rendered, f.Object)), Clusters: newNames(clustersOf(f)),
		Field: f.At.String(), Message: f.Message, Advice: f.Advice, Fix: len(f.Fix) > 0, Related: exportRelated(f.Related),
	}
	if f.File != nil {
		out.File = f.File.Name
	}
	return out
}

// result presents a finished run. The errors of earlier runs stay:
// a fix that was held back because of one no longer causes it.
func (pl *pipeline) result(earlier []Finding) *Result {
	r := &Result{Findings: append(pl.exported(), earlier...), Summary: Summary{Overlays: pl.repo.Proven}, AbsentExports: pl.absentExports}
	order := map[string]int{}
	for i, f := range pl.files {
		if _, ok := order[f.Name]; !ok {
			order[f.Name] = i + 1
		}
	}
	r.Findings = inOrder(r.Findings, order)
	for _, f := range r.Findings {
		r.Summary.count(f)
	}
	if pl.cover(r); pl.base != nil {
		r.Moves, r.Unchecked = pl.moves, pl.unchecked(r.NotJudged)
	}

	write := r.Summary.Errors == 0 || pl.cfg.KeepGoing && !pl.repo.Disproven && !pl.lacksExport
	for _, f := range pl.subjects {
		out := Output{Name: f.Name, Data: f.Data}
		if write && f.Changed() {
			out.Data, out.Changed = f.Bytes(), true
		}
		r.Files = append(r.Files, out)
		if f.Role == manifest.Context { // a cluster's export
			continue
		}
		r.Summary.Files++
		for _, o := range manifest.WithWrapped(f.Outline()) {
			if o.Source == nil && o.Kind != (manifest.Kind{}) {
				r.Summary.Objects++
			}
		}
	}
	return r
}

// inOrder sorts findings by file and line, and drops the repeats.
func inOrder(findings []Finding, files map[string]int) []Finding {
	slices.SortStableFunc(findings, func(x, y Finding) int {
		if x.File == y.File {
			return cmp.Compare(x.Line, y.Line)
		}
		return cmp.Or(cmp.Compare(files[x.File], files[y.File]), cmp.Compare(x.File, y.File))
	})
	var last Finding
	var onLine map[Finding]bool
	return slices.DeleteFunc(findings, func(f Finding) bool {
		f.Related = Related{}
		before := last
		if last = f; f.Line != before.Line || f.File != before.File {
			onLine = nil
			return false
		}
		if onLine == nil {
			onLine = map[Finding]bool{}
		}
		onLine[before] = true
		return onLine[f]
	})
}

func (pl *pipeline) exported() []Finding {
	out := make([]Finding, len(pl.findings))
	manifest.Parallel(len(out), func(i int) {
		out[i] = export(pl.findings[i])
		out[i].InMoves = pl.isInMoves(pl.findings[i])
	})
	return out
}

func (s *Summary) count(f Finding) {
	if f.Fix {
		s.Fixes++
	}
	switch f.Severity {
	case Error:
		s.Errors++
	case Warning:
		s.Warnings++
	}
}

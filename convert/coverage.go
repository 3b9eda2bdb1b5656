package convert

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A NotJudged is a place with placement that the run saw and could not judge.
type NotJudged struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// A coverage sums up the findings that only say what was judged.
type coverage struct {
	templates map[template]bool
	against   map[*[]rule.Candidate]bool
	read      map[string][]int // for each file, the lines whose values were read
	unjudged  []rule.Finding
}

type template struct {
	object *manifest.Object
	name   string
}

func (c *coverage) add(f rule.Finding) {
	if c.read == nil {
		c.templates, c.against, c.read = map[template]bool{}, map[*[]rule.Candidate]bool{}, map[string][]int{}
	}
	if f.Coverage.Reason != "" {
		c.unjudged = append(c.unjudged, f)
		return
	}
	c.read[f.File.Name] = append(c.read[f.File.Name], f.Line)
	if name := f.Coverage.Template; name != "" {
		c.templates[template{f.Object, name}] = true
	}
	if f.Coverage.Against != nil {
		c.against[f.Coverage.Against] = true
	}
}

// cover fills in what was judged, and what was not.
func (a *attempt) cover(r *Result) {
	r.Summary.Judged = len(a.coverage.templates)
	r.countNodes(a.coverage.against)
	r.NotJudged = a.notJudged()
	r.Summary.NotJudged = len(r.NotJudged)
}

func (r *Result) countNodes(lists map[*[]rule.Candidate]bool) {
	// Each build has its own stand-in for a patched pool.
	type identity struct {
		input *manifest.Node
		pool  string
	}
	files, seen := map[string]bool{}, map[identity]bool{}
	for list := range lists {
		for _, c := range *list {
			files[c.Object.File.Name], seen[identity{c.Object.Input, c.Pool}] = true, true
		}
	}
	for id := range seen {
		if id.pool == "" {
			r.Summary.Nodes++
		} else {
			r.Summary.Pools++
		}
	}
	r.NodeFiles = append([]string{}, slices.Sorted(maps.Keys(files))...)
}

func (a *attempt) notJudged() []NotJudged {
	places, read := []NotJudged{}, a.coverage.read
	for _, f := range a.coverage.unjudged {
		if !isAppliedPatch(f, read[f.File.Name]) {
			places = append(places, NotJudged{f.File.Name, f.Line, f.Coverage.Reason})
		}
	}
	unseen := make([][]NotJudged, len(a.subjects))
	manifest.Parallel(len(a.subjects), func(i int) { unseen[i] = a.unseenIn(a.subjects[i], read[a.subjects[i].Name]) })
	places = append(places, slices.Concat(unseen...)...)
	slices.SortFunc(places, func(x, y NotJudged) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Reason, y.Reason))
	})
	return slices.Compact(places)
}

// isAppliedPatch reports whether the rule has read a value from the string that f is about.
func isAppliedPatch(f rule.Finding, read []int) bool {
	if !f.Coverage.InText {
		return false
	}
	last := f.Line
	if text := f.Object.Get(f.At); text.IsLiteral() {
		last += 1 + strings.Count(strings.TrimSuffix(text.Text(), "\n"), "\n")
	}
	return slices.ContainsFunc(read, func(line int) bool { return f.Line <= line && line <= last })
}

// unseenIn returns the places of a file that is never shown to the rule, or not whole.
func (a *attempt) unseenIn(f *manifest.File, read []int) (places []NotJudged) {
	reason := a.whyUnseen(f, len(read) > 0)
	if reason == "" {
		return nil
	}
	for _, line := range workload.Mentions(f.Text) {
		holds := func(o *manifest.Object) bool { return o.FirstLine() <= line && line <= o.LastLine() }
		if len(f.Errors) == 0 || !slices.ContainsFunc(f.Objects(), holds) {
			places = append(places, NotJudged{f.Name, line, reason})
		}
	}
	return places
}

// programEndings are those of the programs that make manifests or values.
var programEndings = []string{".jsonnet", ".libsonnet", ".cue", ".tf", ".tfvars", ".hcl"}

func (a *attempt) whyUnseen(f *manifest.File, isRead bool) string {
	ending := strings.ToLower(path.Ext(f.Name))
	switch {
	case f.Form == manifest.Template:
		return "the file is a template; give berth the rendered result"
	case f.Form == manifest.Encrypted:
		return "the file is encrypted with SOPS; pipe it in decrypted"
	case f.Form == manifest.Other && slices.Contains(programEndings, ending):
		return "the file is a program; give berth its output"
	case len(f.Errors) > 0 || f.Form == manifest.Other && manifest.IsDataEnding(ending):
		return "it cannot be read as YAML or JSON"
	case f.Form == manifest.Other:
		return ""
	case slices.Contains(a.cfg.Disable, "placement"):
		return "the rule placement is disabled"
	case f.Patch && !isRead && a.cfg.Check:
		return "this patch changes the placement of no object that was judged"
	}
	return ""
}

package convert

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A NotJudged is a place with placement that the run saw and could not check.
type NotJudged struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// A coverage sums up the findings that only say what was checked.
type coverage struct {
	templates map[template]bool
	against   map[*[]rule.Candidate]bool
	unchecked []rule.Finding
}

type template struct {
	object  *manifest.Object
	name    string
	byShape bool
}

func (c *coverage) add(f rule.Finding) {
	if c.templates == nil {
		c.templates, c.against = map[template]bool{}, map[*[]rule.Candidate]bool{}
	}
	if f.Coverage.Reason != "" {
		c.unchecked = append(c.unchecked, f)
		return
	}
	if name := f.Coverage.Template; name != "" {
		c.templates[template{f.Object, name, f.Coverage.ByShape}] = true
	}
	if f.Coverage.Against != nil {
		c.against[f.Coverage.Against] = true
	}
}

// cover fills in what was checked, and what was not.
func (pl *pipeline) cover(r *Result) {
	for t := range pl.coverage.templates {
		if t.byShape {
			r.Summary.Selectors++
		} else {
			r.Summary.Judged++
		}
	}
	r.Charts = pl.remoteCharts()
	r.countNodes(pl.coverage.against)
	r.NotJudged = pl.notJudged()
	r.Summary.NotJudged = len(r.NotJudged)
	for _, c := range pl.checked {
		if c.Name != "" {
			r.Summary.Clusters++
		}
	}
	for rel := range pl.releases {
		if r.Summary.Releases++; len(rel.Gaps) > 0 {
			r.Summary.ReleasesNotRendered++
		}
	}
}

// releases yields those that the run is about: in a migration, the changed ones.
func (pl *pipeline) releases(yield func(*deploy.Release) bool) {
	for _, c := range pl.checked {
		for _, rel := range c.Releases {
			if (pl.rendering.IsChanged(rel) || pl.cfg.Check && pl.repo.IsAskedAbout(rel)) && !yield(rel) {
				return
			}
		}
	}
}

func (pl *pipeline) gaps() (places []NotJudged) {
	for rel := range pl.releases {
		for _, gap := range rel.Gaps {
			places = append(places, NotJudged{gap.At.File.Name, gap.At.Line, gap.Reason})
		}
	}
	return places
}

func (r *Result) countNodes(lists map[*[]rule.Candidate]bool) {
	// Each release has its own rendering of a pool.
	type identity struct {
		file, name, pool string
		line             int
	}
	files, seen := map[string]bool{}, map[identity]bool{}
	for list := range lists {
		for _, c := range *list {
			files[c.Object.File.Name], seen[identity{c.Object.File.Name, c.Object.Name, c.Pool, c.Object.Line(nil)}] = true, true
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

func (pl *pipeline) notJudged() []NotJudged {
	places, isApplied := pl.gaps(), pl.rendering.Applies(pl.checked)
	for _, f := range pl.coverage.unchecked {
		if !f.Coverage.InText || !isApplied(f.File.Name, f.Line) {
			places = append(places, NotJudged{f.File.Name, f.Line, f.Coverage.Reason})
		}
	}
	unseen := make([][]NotJudged, len(pl.subjects))
	manifest.Parallel(len(pl.subjects), func(i int) { unseen[i] = pl.unseenIn(pl.subjects[i], isApplied) })
	return sortedPlaces(append(places, slices.Concat(unseen...)...))
}

func sortedPlaces(places []NotJudged) []NotJudged {
	slices.SortFunc(places, func(x, y NotJudged) int {
		return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Line, y.Line), cmp.Compare(x.Reason, y.Reason))
	})
	return append([]NotJudged{}, slices.Compact(places)...)
}

// unseenIn returns the places of a file that is never shown to the rule, or not whole.
func (pl *pipeline) unseenIn(f *manifest.File, isApplied func(file string, line int) bool) (places []NotJudged) {
	reason := pl.whyUnseen(f)
	if reason == "" {
		return nil
	}
	for _, line := range workload.Mentions(f.Text) {
		holds := func(o *manifest.Object) bool { return o.FirstLine() <= line && line <= o.LastLine() }
		if (len(f.Errors) == 0 || !slices.ContainsFunc(f.Objects(), holds)) && (!f.Patch || !isApplied(f.Name, line)) {
			places = append(places, NotJudged{f.Name, line, reason})
		}
	}
	return places
}

// programEndings are those of the programs that make manifests or values.
var programEndings = []string{".jsonnet", ".libsonnet", ".cue", ".tf", ".tfvars", ".hcl"}

func (pl *pipeline) whyUnseen(f *manifest.File) string {
	ending := strings.ToLower(path.Ext(f.Name))
	switch {
	case f.Role == manifest.Context || f.Role == manifest.Outside && len(pl.cfg.OnlyClusters) > 0:
		return ""
	case f.Role == manifest.Outside && f.Form != manifest.Other:
		return "no cluster of the config deploys it"
	case f.Form == manifest.Template && f.Rendered:
		return ""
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
	case slices.Contains(pl.cfg.Disable, "placement"):
		return "the rule placement is disabled"
	case f.Patch && pl.cfg.Check:
		return "this patch changes the placement of no object that was checked"
	}
	return ""
}

package convert

import (
	"path"
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
)

// An Unchecked is a part of a change whose effect berth cannot tell: a release
// that it could not render whole on both sides, or else a place in a changed file.
type Unchecked struct {
	Clusters Names  `json:"clusters"`
	Release  string `json:"release"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Reason   string `json:"reason"`
}

// pairReleases returns those of both sides, and for each of after its partner in before or -1.
func (pl *pipeline) pairReleases() (before, after []*deploy.Release, partners []int) {
	before, after = slices.Collect(pl.base.releases), slices.Collect(pl.releases)
	return before, after, compare.Pair(before, after,
		func(rel *deploy.Release) [2]string { return [2]string{rel.Cluster.Name, rel.Name} },
		func(rel *deploy.Release) [2]string { return [2]string{rel.Cluster.Name, rel.Title()} })
}

// reportFailedTemplates warns of a template that fails although no value is missing, and that rendered in the base.
func (pl *pipeline) reportFailedTemplates() {
	before, after, partners := pl.pairReleases()
	for i, rel := range after {
		isOther := func(g render.Gap) bool { return g.At.File.Form != manifest.Template || g.Advice != "" }
		if partners[i] < 0 || len(before[partners[i]].Gaps) > 0 || len(rel.Gaps) == 0 || rel.Doubt != "" || slices.ContainsFunc(rel.Gaps, isOther) {
			continue
		}
		if gap := rel.Gaps[0]; !slices.Contains(pl.cfg.Disable, overlay.RuleID) {
			pl.reportIn(rel.Cluster.Name, rule.Finding{
				Rule: overlay.RuleID, Severity: rule.Warning, File: gap.At.File, Line: gap.At.Line, Message: gap.Reason,
				Advice: "it rendered in the base; Helm will fail too, unless the value comes from outside the repository",
			})
		}
	}
}

var poolResource = regexp.MustCompile(`node_group|node_pool|autoscaling_group|storage_class`)

// unchecked returns what the change touches among all that was not rendered or not checked.
func (pl *pipeline) unchecked(notJudged []NotJudged) []Unchecked {
	list, clusters := []Unchecked{}, map[Unchecked][]string{}
	add := func(cluster string, u Unchecked) {
		if _, seen := clusters[u]; !seen {
			list, clusters[u] = append(list, u), nil
		}
		if cluster != "" && !slices.Contains(clusters[u], cluster) {
			clusters[u] = append(clusters[u], cluster)
		}
	}
	before, after, partners := pl.pairReleases()
	isChanged := make([]bool, len(after))
	manifest.Parallel(len(after), func(i int) {
		isChanged[i] = partners[i] < 0 || len(after[i].Gaps)+len(before[partners[i]].Gaps) > 0 && pl.repo.Digest(after[i]) != pl.base.repo.Digest(before[partners[i]])
	})
	for i, rel := range after {
		gaps, prefix := rel.Gaps, ""
		if len(gaps) == 0 && partners[i] >= 0 {
			gaps, prefix = before[partners[i]].Gaps, "in the base: "
		}
		if isChanged[i] && len(gaps) > 0 {
			add(rel.Cluster.Name, Unchecked{Release: rel.Title(), File: gaps[0].At.File.Name, Line: gaps[0].At.Line, Reason: prefix + gaps[0].Reason})
		}
	}
	isGap, lines := map[NotJudged]bool{}, &lineFinder{head: pl}
	for _, gap := range pl.gaps() {
		isGap[NotJudged{File: gap.File, Line: gap.Line}] = true
	}
	files := map[string]*manifest.File{}
	for _, f := range pl.subjects {
		files[f.Name] = f
		if path.Ext(f.Name) == ".tf" && !pl.hasPlan() {
			if line := lines.firstIn(f, poolResource); line > 0 {
				add("", Unchecked{File: f.Name, Line: line, Reason: "the file declares node pools or classes; give its plan with --with"})
			}
		}
	}
	for _, f := range pl.context {
		if plan := pl.plans[f]; plan != nil {
			for _, reason := range plan.Unclear() {
				add("", Unchecked{File: f.Name, Line: 1, Reason: reason})
			}
		}
	}
	for _, place := range notJudged {
		if f := files[place.File]; f != nil && !isGap[NotJudged{File: place.File, Line: place.Line}] && lines.touches(f, place.Line) {
			add("", Unchecked{File: place.File, Line: place.Line, Reason: place.Reason})
		}
	}
	for i := range list {
		list[i].Clusters = newNames(clusters[list[i]])
	}
	return list
}

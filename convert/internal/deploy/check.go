package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
)

// Checked returns the clusters to check: all, or else those that the fixes change.
// It renders them, and marks the sources that need then not be checked as they stand.
func (r *Rendering) Checked(all bool) []*Cluster {
	clusters := slices.DeleteFunc(slices.Clone(r.Clusters), func(c *Cluster) bool { return !all && !slices.ContainsFunc(c.Releases, r.IsChanged) })
	manifest.Parallel(len(clusters), func(i int) { r.RenderCluster(clusters[i]) })
	for _, c := range clusters {
		for _, rel := range c.Releases {
			for _, f := range rel.Recipe.Kustomization.Files() {
				f.Rendered = f.Rendered || !rel.Failed
			}
			r.markValues(rel)
		}
	}
	return clusters
}

// A findingKey identifies a finding across clusters.
type findingKey struct {
	source                    *manifest.Object
	rule, file, text, subject string
	line                      int
	severity                  rule.Severity
}

// Check runs a rule on each cluster, and returns its findings at the lines that
// set the values at fault. Equal findings are merged.
func (r *Rendering) Check(clusters []*Cluster, run func(*rule.Index) []rule.Finding) (findings []rule.Finding) {
	found := make([][]rule.Finding, len(clusters))
	manifest.Parallel(len(clusters), func(i int) {
		found[i] = run(clusters[i].Index())
		for j := range found[i] {
			f := found[i][j]
			if found[i][j] = r.Locate(clusters[i], f); f.Coverage == nil {
				found[i][j].Instances = []rule.Instance{{Cluster: clusters[i].Name, Release: r.ReleaseOf(clusters[i], f.Object).Title(), Finding: f}}
			}
		}
	})
	positions, releases := map[findingKey]int{}, map[int][]string{}
	ofCharts := map[int]*chartFinding{}
	for i, c := range clusters {
		for _, f := range found[i] {
			if f.Coverage != nil {
				findings = append(findings, f)
				continue
			}
			key, made := keyOf(f), r.madeBy(c, f)
			if made != nil {
				// One line may place many workloads, or print many fields.
				key.subject, key.text = "", strings.Replace(key.text, lastStep(f), "", 1)
			}
			at, seen := positions[key]
			if !seen {
				at, positions[key], findings = len(findings), len(findings), append(findings, f)
			}
			merged := &findings[at]
			if seen {
				merged.Instances = append(merged.Instances, f.Instances...)
			}
			if made != nil {
				ofCharts[at] = cmp.Or(ofCharts[at], made)
				ofCharts[at].add(merged, f)
			} else if merged.Rendered != nil && f.Rendered != nil && f.Rendered.String() != merged.Rendered.String() {
				merged.Rendered = nil // so it goes by the name of its source
			}
			if c.Name != "" && !slices.Contains(merged.Clusters[max(len(merged.Clusters)-1, 0):], c.Name) {
				merged.Clusters = append(merged.Clusters, c.Name)
			}
			if f.Rendered != nil && made == nil {
				releases[at] = append(releases[at], r.RenderCluster(c)[f.Rendered.File].Name)
			}
		}
	}
	for at, made := range ofCharts {
		made.word(&findings[at])
	}
	for at, names := range releases {
		if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) < len(r.users()[findings[at].Object.File]) {
			findings[at].Message = "as built by " + rule.List(names) + ": " + findings[at].Message
		}
	}
	return findings
}

func keyOf(f rule.Finding) findingKey {
	key := findingKey{source: f.Object, rule: f.Rule, text: f.Message + "\n" + f.Advice, line: f.Line, severity: f.Severity}
	if f.File != nil {
		key.file = f.File.Name
	}
	if f.Object != nil && f.Object.IsRendered() {
		key.source, key.subject = nil, f.Object.String()
	}
	return key
}

// findUsers returns the names of the releases that have each source.
func (r *Rendering) findUsers() map[*manifest.File]map[string]bool {
	users := map[*manifest.File]map[string]bool{}
	for _, c := range r.found {
		for _, rel := range c.Releases {
			for _, f := range rel.Recipe.Kustomization.Files() {
				if users[f] == nil {
					users[f] = map[string]bool{}
				}
				users[f][rel.Name] = true
			}
		}
	}
	return users
}

// Locate moves a finding on an object of c to its source, and to the line that sets the value at fault.
func (r *Rendering) Locate(c *Cluster, f rule.Finding) rule.Finding {
	releases := r.RenderCluster(c)
	sourceOf := func(o *manifest.Object) *manifest.Object {
		if o == nil || releases[o.File] == nil {
			return o
		}
		return cmp.Or(releases[o.File].Source(o), o)
	}
	f.Causes = slices.Clone(f.Causes)
	for i := range f.Causes {
		f.Causes[i].Object = sourceOf(f.Causes[i].Object)
	}
	if f.Object == nil || releases[f.Object.File] == nil || f.Coverage != nil && f.Coverage.Reason == "" {
		return f
	}
	o, rel := f.Object, releases[f.Object.File]
	place := r.Renderer.Locate(&rel.Release, o, f.At, f.Value)
	release, _ := rel.MadeBy(o)
	if release != "" && f.Inner != nil && o.Wrapper == nil {
		place = r.LocateValue(&rel.Release, o, f.At, render.Value{Path: f.Inner})
	}
	if place.Note != "" && f.Coverage == nil {
		f.Message += " (" + place.Note + ")"
	}
	// A rule may know a line inside the field, as in a text.
	if f.Object, f.Rendered, f.File = sourceOf(o), o, place.File; release != "" || place.File.Name != o.File.Name || place.Line != o.Line(f.At) {
		f.Line = place.Line
	}
	if unless := cmp.Or(place.Unless, rel.Unless()); f.Severity == rule.Error && unless != "" && !o.Changed() {
		f.Severity, f.Message = rule.Warning, fmt.Sprintf("unless %s mends it: %s", unless, f.Message)
	}
	return f
}

// Place returns the place that sets a field of an object of c, or of one of its exports.
func (r *Rendering) Place(c *Cluster, o *manifest.Object, at manifest.Path) render.Place {
	return r.locate(r.RenderCluster(c)[o.File], o, at)
}

// Charts returns the releases of charts that the clusters get, and that Helm could render.
func (r *Rendering) Charts(clusters []*Cluster) (charts []rule.Chart) {
	seen := map[*render.Inflation]bool{}
	for _, c := range clusters {
		for _, rel := range c.Releases {
			for _, in := range rel.Charts {
				if seen[in] {
					continue
				}
				seen[in] = true
				if chart, ok := r.ForRules(in); ok {
					if chart.Guessed = rel.Doubt != ""; rel.Deployer != nil {
						chart.Deployer = rel.Deployer.Object
					}
					charts = append(charts, chart)
				}
			}
		}
	}
	return charts
}

package overlay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

const (
	adviceOnly     = ", or leave these pods out with --only"
	adviceByHand   = "berth found no edit that gives this; make it by hand" + adviceOnly
	adviceShared   = "%s is not this cluster's alone, and berth found no override that gives this; write one by hand" + adviceOnly
	adviceBaseless = "%s is shared, and no override is safe without the base that it patches; put a copy of that into the repository" + adviceOnly
	adviceUnproven = "if that is meant, --allow-unproven makes the edits all the same"
)

// Findings are about the edits, and about what still differs. The last rendering must be in use.
func (m *Move) Findings(allowUnproven bool) []rule.Finding {
	rendering, misses := m.repo.After(), m.left
	errors := append(m.report(rendering, misses), m.unproven(rendering)...)
	for i := range errors {
		// What is rendered wrongly for sure is no matter of proof.
		if allowUnproven && !strings.HasSuffix(errors[i].Advice, adviceOnly) {
			errors[i].Severity, errors[i].Advice = rule.Warning, "compare what is deployed yourself"
		}
	}
	m.findings = append(m.findings, errors...)
	m.repo.Disproven = m.repo.Disproven || slices.ContainsFunc(m.findings, isError)
	return m.findings
}

// report words what still differs, at the lines that decide it.
func (m *Move) report(rendering *deploy.Rendering, misses []miss) []rule.Finding {
	byCluster := map[*rule.Index][]rule.Finding{}
	var whole []rule.Finding
	for _, miss := range misses {
		rel := miss.release
		atRelease := rule.Finding{Rule: RuleID, Severity: rule.Error, File: rel.Declared.File, Line: rel.Declared.Line, Advice: adviceByHand}
		switch {
		case rel.Failed && len(rel.Gaps) > 0:
			atRelease.Message = fmt.Sprintf("after the move, %s", rel.Gaps[len(rel.Gaps)-1].Reason)
		case miss.object == nil:
			atRelease.Message = fmt.Sprintf("after the move, %s would lack %s %s", rel.Name, trace.KeyOf(miss.want).Kind, trace.KeyOf(miss.want).Name)
		case miss.want == nil:
			atRelease.Message = fmt.Sprintf("after the move, %s would gain %s", rel.Name, miss.object)
		}
		if atRelease.Message != "" {
			whole = append(whole, atRelease)
			m.repo.Suspects = append(m.repo.Suspects, slices.DeleteFunc(slices.Clone(rel.Original().Objects), func(o *manifest.Object) bool { return !rel.Original().IsOfChart(o) })...)
		}
		edits := editsOf(miss.differences)
		for _, e := range edits[:min(len(edits), rule.MaxListed)] {
			byCluster[rel.Cluster.Index()] = append(byCluster[rel.Cluster.Index()], m.describe(miss, e).Placed())
		}
	}
	if len(byCluster) == 0 {
		return whole
	}
	located := rendering.Check(rendering.Clusters, func(x *rule.Index) []rule.Finding { return byCluster[x] })
	for i := range located {
		located[i].Severity = rule.Error // only now, as no doubt about the release excuses it
	}
	return append(whole, located...)
}

func (m *Move) describe(miss miss, e edit) rule.Finding {
	f := rule.Finding{Rule: RuleID, Object: miss.object, At: e.origin(), Advice: adviceByHand}
	got, want := compare.Show(e.Got, e.Path), compare.Show(e.Want, e.Path)
	switch {
	case !slices.ContainsFunc(e.Path, placementKey.MatchString):
		f.Message, f.Advice = fmt.Sprintf("the move would also change %s, from %s to %s", e.Path, want, got), adviceUnproven
	case e.from != nil:
		f.Message = fmt.Sprintf("the move would leave %s as %s, where %s should be %s", e.from, got, e.Path[len(e.Path)-1], want)
	default:
		f.Message = fmt.Sprintf("the move would leave %s as %s, where it should be %s", e.Path, got, want)
	}
	if f.Advice == adviceByHand {
		switch home := m.repo.Locate(&miss.release.Release, miss.object, e.origin(), nil).File; {
		case miss.release.FragmentOf(miss.object) != nil:
			f.Advice = fmt.Sprintf(adviceBaseless, home.Name)
		case home.Spared:
			f.Advice = fmt.Sprintf(adviceShared, home.Name)
		}
	}
	if output := m.repo.OutputOf(&miss.release.Release, miss.object); output != nil && e.Got.IsScalar() {
		if inputs := output.Inputs(e.origin()); inputs != nil {
			f.Message += "; the template makes it from " + rule.List(inputs)
		}
	}
	return f
}

// unproven finds the releases whose values were reshaped although berth lacks their chart or a layer.
func (m *Move) unproven(rendering *deploy.Rendering) (findings []rule.Finding) {
	for rel := range rendering.Releases {
		if gap, ok := m.doubted[rel.Original()]; ok {
			findings = append(findings, rule.Finding{
				Rule: RuleID, Severity: rule.Error, File: gap.At.File, Line: gap.At.Line,
				Message: fmt.Sprintf("the move adds or removes values of %s, which is not proven, as %s", rel.Name, gap.Reason),
				Advice:  "give those values with --with, or check that they set no placement; then --allow-unproven makes the edits",
			})
		}
		var name string
		isReshaped := func(path string) bool {
			name = m.repo.Name(path)
			return m.reshaped[m.repo.File(path)]
		}
		if rel.Failed && rel.Original().Failed && rel.Recipe.Chart.Reads(m.repo.Tree, isReshaped) {
			findings = append(findings, rule.Finding{
				Rule: RuleID, Severity: rule.Error, File: rel.Declared.File, Line: rel.Declared.Line,
				Message: fmt.Sprintf("the move adds or removes values in %s, which %s reads too, and that cannot be rendered", name, rel.Name),
				Advice:  "`berth charts --pull` gets a missing chart; " + adviceUnproven,
			})
		}
	}
	return findings
}

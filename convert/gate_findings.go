package convert

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A sighting is one instance of a finding, without what an unrelated edit changes.
type sighting struct {
	cluster, release, file string
	kind                   manifest.Kind
	namespace, name        string
	rule, cause            string
	severity               rule.Severity
	// workload numbers, from 1, one that both sides have.
	workload int
}

// A deployed is an object in one of its clusters.
type deployed struct {
	cluster string
	object  *manifest.Object
}

// numbers gives a workload that both sides have the same on each.
func (p pairing) numbers() map[deployed]int {
	numbers := map[deployed]int{}
	for i, partner := range p.partners {
		if partner >= 0 {
			was, is := p.before[partner], p.after[i]
			numbers[deployed{was.Cluster, was.Object}], numbers[deployed{is.Cluster, is.Object}] = i+1, i+1
		}
	}
	return numbers
}

func instancesOf(f rule.Finding) []rule.Instance {
	if f.Instances != nil {
		return f.Instances
	}
	return []rule.Instance{{Finding: f}}
}

func sightings(findings []rule.Finding, numbers map[deployed]int) (all []sighting) {
	for _, f := range findings {
		for _, i := range instancesOf(f) {
			s := sighting{cluster: i.Cluster, release: i.Release, rule: f.Rule, cause: causeOf(i.Finding), severity: f.Severity}
			if i.File != nil {
				s.file = i.File.Name
			}
			if o := i.Object; o != nil {
				s.kind, s.namespace, s.name = o.Kind, o.Namespace, o.Name
				s.workload = numbers[deployed{i.Cluster, o}]
			}
			all = append(all, s)
		}
	}
	return all
}

// counts matches what a count or a line changes in a message.
var counts = regexp.MustCompile(`\b\d+\b|s\b`)

func causeOf(f rule.Finding) string {
	var causes []string
	for _, c := range f.Causes {
		switch {
		case c.Fault == rule.Invalid, c.Fault == schedule.NoNodeByShape:
		case c.Fault == schedule.NoNode && cmp.Or(c.Object, f.Object) == f.Object:
			// Pods that are sent to another place that has no node have a new fault.
			spec := f.Object.Get(c.At)
			var asked []any
			for _, n := range []*manifest.Node{spec.Get("nodeSelector"), spec.Get(workload.RequiredTerms...), spec.Get("nodeName")} {
				var value any
				_ = n.Decode(&value) // anything fits
				asked = append(asked, value)
			}
			asked = append(asked, slices.Contains(f.At, "resources")) // so do those that reach their nodes now, and are too large
			text, _ := json.Marshal(asked)                            // with sorted keys
			causes = append(causes, string(c.Fault)+withoutIndices(c.At)+string(text))
		default:
			causes = append(causes, string(c.Fault)+withoutIndices(c.At))
		}
	}
	if causes != nil {
		return causes[0]
	}
	return withoutIndices(f.At) + counts.ReplaceAllString(f.Message, "")
}

func withoutIndices(at manifest.Path) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(at), func(step string) bool {
		_, isIndex := manifest.StepIndex(step)
		return isIndex
	}), ".")
}

// dropOlder leaves the findings that the base does not have, and returns the number of the others that need attention.
func (pl *pipeline) dropOlder(pairs pairing) int {
	pl.base.checkFor(pl.findings)
	numbers := pairs.numbers()
	before, after := sightings(pl.base.findings, numbers), sightings(pl.findings, numbers)
	lax := func(forget func(*sighting)) func(sighting) sighting {
		return func(s sighting) sighting {
			s.severity = ""
			forget(&s)
			return s
		}
	}
	partners := compare.Pair(before, after,
		func(s sighting) sighting { return s },
		lax(func(s *sighting) {
			// What one workload had is no excuse for another, wherever each lies.
			if s.workload > 0 {
				*s = sighting{rule: s.rule, cause: s.cause, workload: s.workload}
			}
		}),
		lax(func(s *sighting) { s.file, s.release = "", "" }),   // the object has moved
		lax(func(s *sighting) { s.namespace, s.name = "", "" }), // it has another name, as a Job with a hash does
	)
	var older []Finding
	all := pl.findings
	pl.findings = nil
	for _, f := range all {
		var added []rule.Instance
		for _, i := range instancesOf(f) {
			// With a damaged export, neither side was checked.
			isDamage := f.Rule == syntaxRule && f.File != nil && f.File.Role == manifest.Context
			if partners[0] < 0 || isDamage || f.Severity.Exceeds(before[partners[0]].severity) {
				added = append(added, i)
			}
			partners = partners[1:]
		}
		switch {
		case added != nil:
			pl.findings = append(pl.findings, narrowed(f, added))
		case f.Severity != rule.Info || len(f.Fix) > 0:
			older = append(older, export(f))
		}
	}
	return len(inOrder(older, nil))
}

// narrowed returns f for some of its instances.
func narrowed(f rule.Finding, instances []rule.Instance) rule.Finding {
	if len(instances) >= len(f.Instances) {
		return f
	}
	f.Instances, f.Rendered, f.Clusters = instances, instances[0].Object, nil
	for _, i := range instances {
		if i.Cluster != "" && !slices.Contains(f.Clusters, i.Cluster) {
			f.Clusters = append(f.Clusters, i.Cluster)
		}
	}
	return f
}

// checkFor runs only the rules, and on only the clusters, that could have a counterpart of findings.
func (pl *pipeline) checkFor(findings []rule.Finding) {
	rules, clusters, isOfAny := map[string]bool{}, map[string]bool{}, false
	for _, f := range findings {
		rules[f.Rule] = true
		for _, i := range f.Instances {
			clusters[i.Cluster] = true
		}
		isOfAny = isOfAny || f.Instances == nil && f.Rule != syntaxRule
	}
	for _, c := range pl.checked { // one that is gone may have another name now
		clusters[c.Name] = clusters[c.Name] || !slices.ContainsFunc(pl.head.checked, func(other *deploy.Cluster) bool { return other.Name == c.Name })
	}
	checked, disabled := pl.checked, pl.cfg.Disable
	defer func() { pl.checked, pl.cfg.Disable = checked, disabled }()
	pl.checked = slices.DeleteFunc(slices.Clone(checked), func(c *deploy.Cluster) bool { return !isOfAny && !clusters[c.Name] })
	pl.cfg.Disable = slices.Concat(disabled, slices.DeleteFunc(ruleIDs(), func(id string) bool { return rules[id] }))
	pl.check()
}

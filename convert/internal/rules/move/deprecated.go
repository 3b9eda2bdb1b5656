package move

import (
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

const deprecatedID = "deprecated"

// DeprecatedOptions are the settings of the rule.
type DeprecatedOptions struct {
	Modernize bool
	// ReplaceLabels are the values of that flag. Their keys are left to Pool.
	ReplaceLabels []string
	Scope         Scope
}

// A modernizer finds what is deprecated in one run. Each finding has a fix if
// one is safe, and otherwise advice.
type modernizer struct {
	DeprecatedOptions
	*schedule.Scheduler
	renames []rename
}

var allRenames = sync.OnceValue(func() (all []rename) {
	for _, row := range cluster.RenamedLabels {
		all = append(all, newRename(row))
	}
	return all
})

func newModernizer(p *rule.Pass, opts DeprecatedOptions, readers workload.Readers) *modernizer {
	moves, _ := parseLabelMoves(opts.ReplaceLabels) // Validate reports wrong ones
	m := &modernizer{DeprecatedOptions: opts, Scheduler: schedule.New(p.Index, readers), renames: allRenames()}
	for _, move := range moves {
		m.renames = slices.DeleteFunc(slices.Clone(m.renames), func(r rename) bool { return r.from.key == move.from.key || r.from.key == move.to.key })
	}
	return m
}

// documents returns those that may have something deprecated.
func (m *modernizer) documents(p *rule.Pass) []*manifest.Object {
	words := manifest.Words{"beta.kubernetes.io/", alpha, "karpenter.", "storage.k8s.io/", cluster.LabelMaster}
	for _, r := range m.renames {
		if !words.AreIn(r.from.key) { // each word is another search of every text
			words = append(words, r.from.key)
		}
	}
	return documents(p, words...)
}

// each reports what check finds in the documents. It returns groups, whose fixes are made whole or not at all.
func (m *modernizer) each(p *rule.Pass, check func(*manifest.Object) [][]rule.Finding) {
	m.Scope.each(p, m.documents(p), func(d document) {
		if d.Source != nil { // a copy only repeats its source
			return
		}
		for _, f := range m.keepingNodes(d, check(d.Object)) {
			switch {
			case f.Fix == nil:
			case !m.Modernize:
				f.Fix, f.Advice = nil, f.Advice+"; `berth migrate --modernize` does that"
			case !m.Scope.has(d.owner):
				f.Fix, f.Advice = nil, f.Advice+byHand+"--only does not name it"
			}
			if m.Modernize { // placement has not spoken yet, and may have more to say
				f.Causes = nil
			}
			d.report(f)
		}
	})
}

// keepingNodes drops the fixes of each group that would change the given Nodes of pods which have some today.
func (m *modernizer) keepingNodes(d document, groups [][]rule.Finding) (findings []rule.Finding) {
	for _, group := range groups {
		if fixesOf(group) != nil && m.nodes(d.owner) != nil {
			if change := m.nodeChange(d, slices.Concat(fixesOf(findings), fixesOf(group))); change != "" {
				for i := range group {
					if group[i].Fix != nil {
						group[i].Fix, group[i].Advice = nil, group[i].Advice+byHand+change
					}
				}
			}
		}
		findings = append(findings, group...)
	}
	return findings
}

func (m *modernizer) nodeChange(d document, edits []manifest.Edit) string {
	edited := d.after(edits)
	if edited == nil {
		return ""
	}
	setsOf := func(o *manifest.Object) []*workload.PodSet {
		known := m.PodSets(o)
		sets := slices.Concat(unfolded(known), podsByShape(sitesOf(o, known), known))
		for _, pods := range sets {
			if d.text != nil {
				pods.Object = d.owner
			}
		}
		return sets
	}
	before, after, nodes := setsOf(d.Object), setsOf(edited), m.nodes(d.owner)
	for i := range min(len(before), len(after)) {
		switch was, is := nodesOf(m.Scheduler, before[i]), nodesOf(m.Scheduler, after[i]); {
		case was.Empty() || is == nil:
		case !is.Without(was).Empty():
			return before[i].Who + " could then run on " + rule.List(nodes.Names(is.Without(was))) + " too"
		case !was.Without(is).Empty():
			return before[i].Who + " could then no longer run on " + rule.List(nodes.Names(was.Without(is)))
		}
	}
	return ""
}

func (m *modernizer) checkFields(o *manifest.Object) [][]rule.Finding {
	return slices.Collect(slices.Chunk(slices.Concat(m.checkAnnotations(o), checkStorage(o)), 1))
}

// Deprecated returns the rule that replaces deprecated annotations and API versions.
func Deprecated(opts DeprecatedOptions, readers workload.Readers) rule.Rule {
	return rule.Rule{
		ID:       deprecatedID,
		Doc:      "Find the labels, annotations and storage that upgrades retire.",
		Default:  "reports",
		Edits:    rule.AnyKind.If(opts.Modernize),
		Consults: rule.Kinds{karpenterNodePool, karpenterProvisioner}.If(opts.Modernize),
		Run: func(p *rule.Pass) {
			if !opts.Modernize {
				return
			}
			m := newModernizer(p, opts, readers)
			m.each(p, func(o *manifest.Object) [][]rule.Finding {
				for _, at := range workload.AnnotationsNamed(o, alpha+"affinity") {
					handle(o, at)
				}
				return m.checkFields(o)
			})
		},
	}
}

// DeprecatedLabels returns the part of Deprecated that replaces labels. It runs
// next, as an annotation that has become a field may name some.
func DeprecatedLabels(opts DeprecatedOptions, readers workload.Readers) rule.Rule {
	return rule.Rule{ID: deprecatedID, Run: func(p *rule.Pass) {
		if !opts.Modernize {
			return
		}
		m := newModernizer(p, opts, readers)
		m.each(p, func(o *manifest.Object) [][]rule.Finding {
			for _, s := range m.sitesOf(o) {
				s.handle()
			}
			return m.checkLabels(o)
		})
	}}
}

// DeprecatedReview returns the part of Deprecated that edits nothing. Without
// the flag it checks objects, and with it reports what no fix could reach.
func DeprecatedReview(opts DeprecatedOptions, readers workload.Readers) rule.Rule {
	return rule.Rule{ID: deprecatedID, Deployed: !opts.Modernize, Run: func(p *rule.Pass) {
		m := newModernizer(p, opts, readers)
		if opts.Modernize {
			m.reportLeftovers(p)
			return
		}
		m.each(p, func(o *manifest.Object) [][]rule.Finding {
			if owner := readers.Owner(p.Index, o); owner != nil && p.IsSubject(owner) && o.Root.Get("metadata", "ownerReferences").IsSet() {
				return nil
			}
			return slices.Concat(m.checkFields(o), m.checkLabels(o))
		})
	}}
}

func (m *modernizer) reportLeftovers(p *rule.Pass) {
	for _, r := range m.renames {
		if r.New == "" || r.Anyones {
			continue
		}
		s := r.search()
		s.words = []string{r.from.key}
		s.old, s.works = "the deprecated label "+r.from.String(), r.Works
		// A file that has both keys allows for old and new clusters.
		s.skips = func(f *manifest.File) bool {
			return isProse(f) || slices.ContainsFunc(strings.FieldsFunc(f.Text, isNotInLabel), func(word string) bool { return word == r.to.key })
		}
		s.report(p)
	}
}

func isNotInLabel(r rune) bool { return strings.ContainsRune(" \t\r\n\"'=:,[]{}\\", r) }

// severityOf is info for what works everywhere.
func severityOf(works bool) rule.Severity {
	if works {
		return rule.Info
	}
	return rule.Warning
}

package move

import (
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

const deprecatedID = "deprecated"

// DeprecatedOptions are the settings of the rule.
type DeprecatedOptions struct {
	Modernize bool
	// ReplaceLabels are the values of that flag. Their keys are left to Pool.
	ReplaceLabels []string
}

// A modernizer finds what is deprecated in one run. Each finding has a fix if
// one is safe, and otherwise advice.
type modernizer struct {
	DeprecatedOptions
	*cluster.Snapshot
	readers workload.Readers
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
	m := &modernizer{DeprecatedOptions: opts, Snapshot: cluster.New(p.Index), readers: readers, renames: allRenames()}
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

// each reports what check finds in the documents.
func (m *modernizer) each(p *rule.Pass, check func(*manifest.Object) []rule.Finding) {
	one := visit(func(p *rule.Pass, o *manifest.Object) {
		if o.Source != nil { // a copy only repeats its source
			return
		}
		for _, f := range check(o) {
			f.Object = o
			if m.Modernize { // placement has not spoken yet, and may have more to say
				f.Causes = nil
			}
			report(p, f)
		}
	})
	for _, o := range m.documents(p) {
		one.withValuesTexts(p, o)
	}
}

func (m *modernizer) checkFields(o *manifest.Object) []rule.Finding {
	return slices.Concat(m.checkAnnotations(o), checkStorage(o))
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
			m.each(p, func(o *manifest.Object) []rule.Finding {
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
		m.each(p, func(o *manifest.Object) []rule.Finding {
			for _, s := range m.sitesOf(o) {
				s.handle()
			}
			return m.checkLabels(o)
		})
	}}
}

// DeprecatedReview returns the part of Deprecated that edits nothing. Without
// the flag it judges objects, and with it reports what no fix could reach.
func DeprecatedReview(opts DeprecatedOptions, readers workload.Readers) rule.Rule {
	return rule.Rule{ID: deprecatedID, Deployed: !opts.Modernize, Run: func(p *rule.Pass) {
		m := newModernizer(p, opts, readers)
		if opts.Modernize {
			m.reportLeftovers(p)
			return
		}
		m.each(p, func(o *manifest.Object) []rule.Finding {
			if owner := readers.Owner(p.Index, o); owner != nil && p.IsSubject(owner) && o.Root.Get("metadata", "ownerReferences").IsSet() {
				return nil
			}
			findings := slices.Concat(m.checkFields(o), m.checkLabels(o))
			for i, f := range findings {
				if f.Fix != nil {
					findings[i].Fix, findings[i].Advice = nil, f.Advice+"; `berth migrate --modernize` does that"
				}
			}
			return findings
		})
	}}
}

func (m *modernizer) reportLeftovers(p *rule.Pass) {
	for _, r := range m.renames {
		if r.New == "" || r.Anyones {
			continue
		}
		s := r.search()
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

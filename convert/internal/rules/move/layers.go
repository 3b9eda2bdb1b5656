package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// Layers returns the part of Pool that makes an operator's resource ready for a
// change of key. Where selectors merge, a label overrides another only while both
// have one key, so the weaker label goes to each set of pods that uses it.
func Layers(opts PoolOptions, readers workload.Readers) rule.Rule {
	plan, _ := opts.parse()
	return rule.Rule{
		ID:       poolID,
		Edits:    rule.Kinds(workload.Operators.Kinds).If(plan.moves != nil),
		Consults: rule.Kinds(workload.DefaultKinds).If(plan.tolerations != nil),
		Run: func(p *rule.Pass) {
			var words []string
			for _, m := range plan.moves {
				if m.from.key != m.to.key {
					words = append(words, m.from.key)
				}
			}
			plan.scope.each(p, documents(p, words...), func(d document) {
				if slices.Contains(workload.Operators.Kinds, d.Kind) && d.scope.has(d.Object) {
					plan.separateLayers(d, readers)
				}
			})
		},
	}
}

// unfolded returns a set for each part, also of those that inherit all they have.
func unfolded(sets []*workload.PodSet) (all []*workload.PodSet) {
	for _, pods := range sets {
		first := *pods
		if pods.Folded != nil {
			first.Who = pods.String()
		}
		all = append(append(all, &first), pods.Folded...)
	}
	return all
}

// newKey returns the key that the label at a path of a selector will have.
func (plan poolPlan) newKey(o *manifest.Object, at manifest.Path) string {
	l := label{key: at[len(at)-1], value: o.Get(at).Text()}
	if i := slices.IndexFunc(plan.moves, func(m labelMove) bool { return m.from.overlaps(l) }); i >= 0 {
		return plan.moves[i].to.key
	}
	return l.key
}

func (plan poolPlan) separateLayers(d document, readers workload.Readers) {
	sets := unfolded(readers.Read(d.pass.Index, d.Object))
	var findings []rule.Finding
	for _, pods := range sets {
		for _, override := range pods.Overrides {
			isSeen := func(f rule.Finding) bool { return slices.Equal(f.At, override.Weak) }
			if plan.newKey(d.Object, override.Weak) != plan.newKey(d.Object, override.Strong) && !slices.ContainsFunc(findings, isSeen) {
				findings = append(findings, handDown(d.Object, override.Weak, sets))
			}
		}
	}
	// If that would change any pods, Pool shows what is in the way.
	if findings != nil && (poolPlan{}).difference(d, fixesOf(findings), readers) == nil {
		for _, f := range findings {
			d.report(f)
		}
	}
}

// handDown takes a label from a selector that several sets inherit, and gives it to those that do not override it.
func handDown(o *manifest.Object, weak manifest.Path, sets []*workload.PodSet) rule.Finding {
	key, value := weak[len(weak)-1], o.Get(weak).Text()
	f := rule.Finding{At: weak, Message: fmt.Sprintf("%s=%s is removed here, as after the move nothing would override it", key, value)}
	var heirs []string
	for _, pods := range sets {
		inherits := slices.ContainsFunc(pods.NodeAffinity, func(a workload.NodeAffinity) bool { return slices.Equal(a.At, weak.Parent()) })
		if inherits && !slices.ContainsFunc(pods.Overrides, func(other workload.Override) bool { return slices.Equal(other.Weak, weak) }) {
			f.Fix, heirs = append(f.Fix, manifest.Set(o, pods.Own.Selector.Key(key), value)), append(heirs, pods.Who)
		}
	}
	if heirs != nil {
		f.Message += "; it is written out for " + rule.List(heirs)
	}
	f.Fix = append(f.Fix, manifest.Delete(o, weak).Prune(weak.Parent().Parent()))
	return f
}

// difference returns an error if edits do not do to each set of pods exactly what the plan says.
func (plan poolPlan) difference(d document, edits []manifest.Edit, readers workload.Readers) *rule.Finding {
	edited := d.after(edits)
	if edited == nil {
		return nil // the editor says why
	}
	before, after := readers.Read(d.pass.Index, d.Object), unfolded(readers.Read(d.pass.Index, edited))
	sites := sitesOf(d.Object, before)
	for i, was := range unfolded(before) {
		k := slices.IndexFunc(after, func(is *workload.PodSet) bool {
			return slices.Equal(is.At, was.At) && is.Part == was.Part && (is.Name == was.Name || len(after) > i && after[i] == is)
		})
		if k < 0 {
			continue
		}
		if problem := cmp.Or(plan.nodesDiffer(was, after[k], sites), plan.tolerationsDiffer(was, after[k])); problem != "" {
			return &rule.Finding{
				Severity: rule.Error, At: edits[0].Path, Message: fmt.Sprintf("this cannot be moved, as %s would %s", was.Who, problem),
				Advice: "the layers of this resource merge or are shared; make that edit by hand, and run berth again",
			}
		}
	}
	return nil
}

func (plan poolPlan) nodesDiffer(was, is *workload.PodSet, sites []site) string {
	wanted := slices.Clone(was.NodeAffinity)
	for i, a := range wanted {
		if slices.ContainsFunc(sites, func(s site) bool { return a.Object == s.Object && slices.Equal(a.At, s.At) }) {
			wanted[i].Value = rewritten(a.Value, plan.moves)
		}
	}
	want, wantKnown := allOf(wanted)
	got, gotKnown := allOf(is.NodeAffinity)
	if !wantKnown || !gotKnown || describeTerms(want) == describeTerms(got) || generators.Confined(nil, want, got) && generators.Confined(nil, got, want) {
		return ""
	}
	return fmt.Sprintf("ask for %s, and not for %s", describeTerms(got), describeTerms(want))
}

// rewritten returns what moves make of required terms.
func rewritten(written []corev1.NodeSelectorTerm, moves []labelMove) (result []corev1.NodeSelectorTerm) {
	terms := newTerms(written)
	for _, m := range moves {
		terms, _ = m.rewriteTerms(terms, false)
	}
	for _, t := range terms {
		result = append(result, t.typed())
	}
	return result
}

// maxTerms bounds what allOf multiplies out.
const maxTerms = 256

// allOf returns the terms of which a node meets one if it meets each of affinities.
func allOf(affinities []workload.NodeAffinity) (terms []corev1.NodeSelectorTerm, known bool) {
	for _, a := range affinities {
		if a.Unknown || len(terms)*len(a.Value) > maxTerms {
			return nil, false
		}
		if terms == nil {
			terms = a.Value
			continue
		}
		var both []corev1.NodeSelectorTerm
		for _, t := range terms {
			for _, u := range a.Value {
				both = append(both, corev1.NodeSelectorTerm{
					MatchExpressions: slices.Concat(t.MatchExpressions, u.MatchExpressions), MatchFields: slices.Concat(t.MatchFields, u.MatchFields),
				})
			}
		}
		terms = both
	}
	return terms, true
}

func describeTerms(terms []corev1.NodeSelectorTerm) string {
	var each []string
	for _, t := range terms {
		each = append(each, "("+cluster.Describe(slices.Concat(t.MatchExpressions, t.MatchFields)...)+")")
	}
	return cmp.Or(strings.Join(unique(each), " or "), "any node")
}

func tolerationsOf(pods *workload.PodSet) []corev1.Toleration {
	return slices.Concat(pods.Tolerations.Value, pods.AddedTolerations)
}

func (plan poolPlan) tolerationsDiffer(was, is *workload.PodSet) string {
	if was.Tolerations.Unknown || is.Tolerations.Unknown || is.Tolerations.Object != is.Object {
		return ""
	}
	lost, gained := generators.MissingTolerations(tolerationsOf(is), tolerationsOf(was)), generators.MissingTolerations(tolerationsOf(was), tolerationsOf(is))
	lacking := generators.MissingTolerations(tolerationsOf(is), plan.tolerations)
	arrives := slices.ContainsFunc(is.NodeAffinity, func(a workload.NodeAffinity) bool { return a.Object == is.Object && plan.namesNewPool(a.Value) })
	prefers := slices.ContainsFunc(sitesOf(is.Object, nil), func(s site) bool { return s.places(is) && plan.namesNewPool(s.terms()) })
	switch {
	case lost != nil:
		return "no longer tolerate " + describeTolerations(lost)
	case arrives && lacking != nil && is.Tolerations.At != nil:
		return "not tolerate " + describeTolerations(lacking)
	case !arrives && !prefers && gained != nil && !plan.isElsewhere(is):
		return "tolerate " + describeTolerations(gained) + " too, and so could run on the new pool"
	}
	return ""
}

// isElsewhere reports whether the pods ask for another pool, so that no toleration lets them onto the new one.
func (plan poolPlan) isElsewhere(pods *workload.PodSet) bool {
	mayEnter := func(typed corev1.NodeSelectorTerm) bool {
		t := newTerm(typed, 0)
		return slices.ContainsFunc(plan.moves, func(m labelMove) bool { return m.from.bare || !t.excludes(m.from) && !t.excludes(m.to) })
	}
	return slices.ContainsFunc(pods.NodeAffinity, func(a workload.NodeAffinity) bool { return !slices.ContainsFunc(a.Value, mayEnter) })
}

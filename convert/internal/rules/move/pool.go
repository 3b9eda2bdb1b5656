package move

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

const poolID = "pool-move"

// Pool returns the rule that sends pods from one pool of nodes to another.
func Pool(opts PoolOptions, readers workload.Readers) rule.Rule {
	plan, _ := opts.parse() // Validate reports wrong ones
	return rule.Rule{
		ID:      poolID,
		Doc:     "Send what asks for one node label to another, with the tolerations that it needs there.",
		Default: "off",
		Edits:   rule.AnyKind.If(!plan.isEmpty()),
		Run: func(p *rule.Pass) {
			var words []string
			for _, m := range plan.moves {
				if words = append(words, m.from.key); plan.tolerations != nil {
					words = append(words, m.to.key)
				}
			}
			if plan.selector != nil {
				words = append(words, "spec", "CheCluster")
			}
			tolerated := map[listID]bool{}
			plan.scope.each(p, documents(p, words...), func(d document) {
				pm := &poolMover{document: d, poolPlan: plan, readers: readers, tolerated: tolerated}
				pm.move()
				pm.finish()
			})
		},
	}
}

// A poolMover moves the pods of one document.
type poolMover struct {
	document
	poolPlan
	readers workload.Readers
	// tolerated has the lists of tolerations that have been seen to.
	tolerated map[listID]bool
	// findings are held until their fixes have been tried together.
	findings []rule.Finding
}

func (pm *poolMover) add(f rule.Finding) { pm.findings = append(pm.findings, f) }

func (pm *poolMover) move() {
	o, isMeant := pm.Object, pm.poolPlan.scope.has(pm.owner)
	sets := pm.readers.Read(pm.pass.Index, o)
	sites := sitesOf(o, sets)
	if fields, ok := pm.workspaces(o); ok && pm.selector != nil && isMeant {
		sites = slices.DeleteFunc(sites, func(s site) bool { return slices.Equal(s.At, fields.Selector) })
		pm.setWorkspaceSelector(o, fields)
	}
	var arriving []site
	seen := map[*manifest.Node]bool{}
	for _, r := range rewriteAll(sites, withDefaults(pm.moves, sites)) {
		r.handle()
		at := r.At
		// The key of an alias is on the line of its anchor.
		all := slices.Concat(r.asked, r.avoided)
		if all != nil && !seen[o.Get(r.At)] {
			at = r.keyAt(all[0].from.key)
		}
		seen[o.Get(r.At)] = true
		mayEdit := isMeant && pm.placesPods(r.site, pm.readers)
		if isMeant {
			pm.checkPlaceholders(r.site)
		}
		switch {
		case r.conflict == "" && r.edits == nil:
		case !isMeant:
			pm.leave(at, "the old pool")
		case !mayEdit:
			pm.unknown(at, "a selector may choose nodes to set up or wipe, and not a place for pods")
		default:
			pm.add(pm.finding(r, at))
		}
		if mayEdit && r.conflict == "" && r.Shape != workload.ShapeTopologyKey && (r.asked != nil || pm.namesNewPool(r.result)) {
			arriving = append(arriving, r.site)
		}
	}
	if pm.tolerations != nil {
		pm.tolerate(arriving, unfolded(sets))
	}
}

func (pm *poolMover) finding(r rewrite, at manifest.Path) rule.Finding {
	if r.conflict != "" {
		return rule.Finding{
			Severity: rule.Error, At: at, Message: "this cannot be rewritten: " + r.conflict,
			Advice: "settle by hand which nodes these pods want, and run berth again",
		}
	}
	f := rule.Finding{At: at, Message: r.describe(), Fix: r.edits}
	if slices.ContainsFunc(slices.Concat(r.asked, r.avoided), labelMove.renamesVariable) {
		return pm.unproven(f, "the variable may be set to a value that keeps the old key", "write the value out")
	}
	return f
}

// finish reports the findings, or what their fixes would do wrong to the pods of an operator.
func (pm *poolMover) finish() {
	isError := func(f rule.Finding) bool { return f.Severity == rule.Error }
	if edits := fixesOf(pm.findings); edits != nil && slices.Contains(workload.Operators.Kinds, pm.Kind) && !slices.ContainsFunc(pm.findings, isError) {
		if f := pm.difference(pm.document, edits, pm.readers); f != nil {
			pm.findings = []rule.Finding{*f}
		}
	}
	for _, f := range pm.findings {
		pm.report(f)
	}
}

// handle keeps the site from being a leftover, unless it could not be read.
func (s site) handle() {
	if s.annotation == nil || s.selector() != nil {
		handle(s.Object, s.At)
	}
}

func (r rewrite) describe() string {
	verb := map[workload.Shape]string{workload.ShapePreferred: "prefers", workload.ShapeTopologyKey: "goes by"}[r.Shape]
	if verb == "" {
		verb = "asks for"
	}
	var each []string
	for _, m := range r.asked {
		relation := "in place of"
		if asksFor(r.result, m.from) && r.Shape != workload.ShapeTopologyKey {
			relation = "as well as"
		}
		each = append(each, fmt.Sprintf("%s %s %s %s", verb, m.to, relation, m.from))
	}
	for _, m := range r.avoided {
		each = append(each, fmt.Sprintf("avoids %s as well as %s", m.to, m.from))
	}
	return "this now " + strings.Join(each, ", and ")
}

// checkPlaceholders warns of a value that may turn out to be the one that is replaced.
func (pm *poolMover) checkPlaceholders(s site) {
	for _, m := range pm.moves {
		isOpen := func(value string) bool {
			_, isReplaced := replaceDefault(value, m.from.value, m.to.value)
			return workload.IsPlaceholder(value) && !isReplaced && defaultOf(value) != m.to.value
		}
		if !m.from.bare && slices.ContainsFunc(s.valuesOf(m.from.key), isOpen) {
			pm.add(rule.Finding{
				Severity: rule.Warning, At: s.keyAt(m.from.key),
				Message: fmt.Sprintf("the value of %s is filled in later, so berth cannot tell whether it is %s", m.from.key, rule.Shown(m.from.value)),
				Advice:  fmt.Sprintf("if it is, make it ask for %s by hand", m.to),
			})
		}
	}
}

func (pm *poolMover) setWorkspaceSelector(o *manifest.Object, fields WorkspaceFields) {
	handle(o, fields.Selector)
	old := o.Get(fields.Selector)
	if old.Equal(manifest.NewNode(pm.selector)) {
		pm.addTolerations(o, fields.Tolerations, nil, nil)
		return
	}
	f := rule.Finding{Object: o, At: fields.Selector}
	if fields.Refusal != "" {
		f.Severity, f.Message, f.Advice = rule.Error, "the selector of workspaces cannot be set: "+fields.Refusal, fields.Advice
		pm.add(f)
		return
	}
	f.Message = "workspaces now ask for " + cluster.Describe(workload.SelectorTerm(pm.selector).MatchExpressions...)
	for _, a := range workload.SelectorAt("", o, fields.Selector) {
		f.Message += " in place of " + cluster.Describe(a.Value[0].MatchExpressions...)
	}
	f.Fix = []manifest.Edit{manifest.Set(o, fields.Selector, pm.selector)}
	pm.add(f)
	pm.addTolerations(o, fields.Tolerations, nil, nil)
}

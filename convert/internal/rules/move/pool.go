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

// nodeConfigs have a nodeSelector for the nodes that they configure.
var nodeConfigs = []manifest.Kind{
	{Group: "nmstate.io", Name: "NodeNetworkConfigurationPolicy"},
	{Group: "performance.openshift.io", Name: "PerformanceProfile"},
	{Group: "sriovnetwork.openshift.io", Name: "SriovNetworkNodePolicy"},
}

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
				words = append(words, m.from.key)
			}
			if plan.selector != nil {
				words = append(words, "spec", "CheCluster")
			}
			tolerated := map[listID]bool{}
			move := visit(func(p *rule.Pass, o *manifest.Object) {
				(&poolMover{p, plan, tolerated}).move(o, readers.Read(p.Index, o))
			})
			for _, o := range documents(p, words...) {
				move.withValuesTexts(p, o)
			}
		},
	}
}

// A poolMover moves the pods of one document.
type poolMover struct {
	*rule.Pass
	poolPlan
	// tolerated has the lists of tolerations that have been seen to.
	tolerated map[listID]bool
}

func (pm *poolMover) move(o *manifest.Object, sets []*workload.PodSet) {
	sites := sitesOf(o, sets)
	if fields, ok := pm.workspaces(o); ok && pm.selector != nil {
		sites = slices.DeleteFunc(sites, func(s site) bool { return slices.Equal(s.At, fields.Selector) })
		pm.setWorkspaceSelector(o, fields)
	}
	var moved []site
	seen := map[*manifest.Node]bool{}
	for _, r := range rewriteAll(sites, pm.moves) {
		r.handle()
		pm.checkPlaceholders(r.site)
		f := rule.Finding{Object: o, At: r.At}
		// The key of an alias is on the line of its anchor.
		if all := slices.Concat(r.asked, r.avoided); all != nil && !seen[o.Get(r.At)] {
			f.At = r.keyAt(all[0].from.key)
		}
		seen[o.Get(r.At)] = true
		switch {
		case r.conflict == "" && r.edits == nil:
			continue
		case slices.Contains(nodeConfigs, o.Kind):
			f.Severity, f.Message = rule.Warning, "this configures the nodes that it selects and places no pods, so it is not moved"
			f.Advice = "if the new nodes need it too, copy it for them; edit it only if the old nodes can do without"
		case r.conflict != "":
			f.Severity, f.Message = rule.Error, "this cannot be rewritten: "+r.conflict
			f.Advice = "settle by hand which nodes these pods want, and run berth again"
		default:
			f.Message, f.Fix = r.describe(), r.edits
		}
		report(pm.Pass, f)
		if f.Fix != nil && r.asked != nil && r.Shape != workload.ShapeTopologyKey {
			moved = append(moved, r.site)
			pm.checkNodeDisks(r.site, sets)
		}
	}
	if pm.tolerations != nil {
		pm.tolerate(moved, sets)
	}
}

func (pm *poolMover) checkNodeDisks(s site, sets []*workload.PodSet) {
	if i := slices.IndexFunc(sets, func(pods *workload.PodSet) bool { return pods.OnNodeDisks && s.places(pods) }); i >= 0 {
		report(pm.Pass, rule.Finding{
			Severity: rule.Warning, Object: s.Object, At: s.At,
			Message: sets[i].Who + " keep their data on their nodes and stay tied to them, so those that run now cannot move",
			Advice:  "allow both pools until the operator has made new pods and you have removed the old ones",
		})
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
		isOpen := func(e expression) bool { return slices.ContainsFunc(e.Values, workload.IsPlaceholder) }
		for _, t := range s.terms() {
			if !m.from.bare && newTerm(t, 0).has(m.from.key, isOpen) {
				report(pm.Pass, rule.Finding{
					Severity: rule.Warning, Object: s.Object, At: s.keyAt(m.from.key),
					Message: fmt.Sprintf("the value of %s is filled in later, so berth cannot tell whether it is %s", m.from.key, rule.Shown(m.from.value)),
					Advice:  fmt.Sprintf("if it is, make it ask for %s by hand", m.to),
				})
			}
		}
	}
}

func (pm *poolMover) setWorkspaceSelector(o *manifest.Object, fields WorkspaceFields) {
	handle(o, fields.Selector)
	old := o.Get(fields.Selector)
	if old.Equal(manifest.NewNode(pm.selector)) {
		return
	}
	f := rule.Finding{Object: o, At: fields.Selector}
	if fields.Refusal != "" {
		f.Severity, f.Message, f.Advice = rule.Error, "the selector of workspaces cannot be set: "+fields.Refusal, fields.Advice
		report(pm.Pass, f)
		return
	}
	f.Message = "workspaces now ask for " + cluster.Describe(workload.SelectorTerm(pm.selector).MatchExpressions...)
	for _, a := range workload.SelectorAt("", o, fields.Selector) {
		f.Message += " in place of " + cluster.Describe(a.Value[0].MatchExpressions...)
	}
	f.Fix = []manifest.Edit{manifest.Set(o, fields.Selector, pm.selector)}
	report(pm.Pass, f)
	pm.addTolerations(o, fields.Tolerations, "")
}

package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/che"
	"github.com/berth/berth/convert/internal/crownlabs"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Table holds each node against each constraint of some pods.
type Table struct {
	Pods    string
	Columns []Column
	Rows    []Row
	// Stranded means that every node is excluded or, with no Nodes, that any would be.
	Stranded bool
}

// A Column is a constraint, with the place where it is written or would be.
type Column struct {
	Title, Text string
	Object      *manifest.Object
	At          manifest.Path
	// Open means that a part of it could not be judged.
	Open bool
}

// A Row has a cell for each column: what the node has that excludes it, or "".
type Row struct {
	Node  string
	Cells []string
}

// Explain returns a table for each distinct set of pods that o leads to, and
// what the rule has to say of them.
func Explain(index *rule.Index, o *manifest.Object) ([]Table, []rule.Finding) {
	w := newWorld(index)
	only := rule.Rule{ID: id, Run: func(p *rule.Pass) {
		noteUnapplied(p, o)
		judge{world: w, pass: p, alone: true}.checkPods(o)
	}}
	return w.tables(o), rule.Run(only, index, true)
}

// noteUnapplied names the settings that a reader may expect in the tables, but that play no part.
func noteUnapplied(p *rule.Pass, o *manifest.Object) {
	if len(o.File.Builds) > 0 {
		p.Report(rule.Finding{
			Object: o, Message: "this is the object as its file has it, before any kustomize patch",
			Advice: "to explain an overlay, pipe its build in and give - as the path",
		})
	}
	if own := (manifest.Path{"spec", "nodeSelector"}); o.Kind == crownlabs.Instance && !o.Get(own).IsEmpty() {
		if selector, known := crownlabs.Effective(p.Index, o); known && selector.Object != o {
			p.Report(rule.Finding{
				Object: o, At: own, Message: "CrownLabs ignores this selector, and so does this table",
				Advice: "it counts only if that of " + selector.Object.String() + " is {}",
			})
		}
	}
	if c, ok := che.AsCluster(o); ok {
		for _, e := range o.Get(c.Layout.Properties).Entries() {
			if strings.HasPrefix(e.Key, "CHE_WORKSPACE_POD_") {
				p.Report(rule.Finding{
					Object: o, At: c.Layout.Properties.Key(e.Key), Message: "Che ignores " + e.Key + ", and so does this table",
					Advice: "berth check judges the CheCluster as it would be after the migration",
				})
			}
		}
	}
}

func (w *world) tables(o *manifest.Object) (tables []Table) {
	for _, out := range w.outcomesOf(o) {
		shown, stranded := w.columnsOf(out)
		t := Table{Pods: out.subject(), Stranded: stranded}
		for _, c := range shown {
			column := Column{c.title, c.describe(), c.object, c.at, c.open}
			if c.source == fromCordon {
				column.Object, column.At = out.cluster.nodes[out.cluster.cordoned.first()], manifest.Path{"spec", "unschedulable"}
			}
			t.Columns = append(t.Columns, column)
		}
		if out.cluster != nil {
			t.Rows = out.cluster.rows(shown)
		}
		tables = append(tables, t)
	}
	return tables
}

// columnsOf returns the constraints to show, and whether they leave no node.
func (w *world) columnsOf(out *outcome) (shown []*constraint, stranded bool) {
	if r := w.refusalOf(out.pods); r != nil {
		return []*constraint{{source: fromSelector, title: "API server", object: r.object, at: r.at, text: "refuses the pod: " + r.cause}}, true
	}
	anyNode := []term{{}}
	shown = slices.DeleteFunc(slices.Clone(out.all), out.isMoot)
	for _, m := range out.mounts {
		if lack := m.lack(); lack != "" {
			shown = append(shown, &constraint{source: fromVolume, title: m.name, object: out.object, at: m.at, terms: anyNode, text: lack, open: true})
		}
	}
	for _, s := range out.spreads {
		shown = append(shown, &constraint{source: fromSelector, title: "anti-affinity", object: out.object, at: s.At, terms: anyNode, text: "one pod for each " + s.Key})
	}
	return shown, out.stranded
}

// isMoot reports whether c is about cordons or taints that no node has.
func (o *outcome) isMoot(c *constraint) bool {
	switch c.source {
	case fromCordon:
		return o.cluster == nil || o.cluster.admitted(c).count() == len(o.cluster.nodes)
	case fromTaints:
		tolerates := c.at != nil && !c.object.Get(c.at).IsEmpty()
		return !tolerates && (o.cluster == nil || len(o.cluster.taints) == 0)
	}
	return false
}

// lack says what the input would need to have for the mount's limits to be known.
func (m *mount) lack() string {
	switch {
	case len(m.limits) > 0 || m.volume != nil || m.pool != nil || m.provisioned:
		return ""
	case m.bound || m.class != nil:
		return "its volume is not in the input"
	case m.shared && m.claim == nil:
		return "the claim is not in the input"
	}
	return "its class is not in the input"
}

func (c *cluster) rows(constraints []*constraint) []Row {
	rows := make([]Row, len(c.nodes))
	for i, node := range c.nodes {
		rows[i] = Row{node.Name, make([]string, len(constraints))}
	}
	for column, k := range constraints {
		requirements := k.requirements()
		for i := range c.all.without(c.admitted(k)).members() {
			rows[i].Cells[column] = cmp.Or(c.whyNot(i, k, requirements), "excluded")
		}
	}
	return rows
}

// requirements returns the distinct ones of k on labels, less those that only
// spell out when the scheduler skips a check.
func (k *constraint) requirements() (all []requirement) {
	seen := map[string]bool{}
	for _, t := range k.terms {
		for _, r := range t.MatchExpressions {
			if key := cacheKey(r); !seen[key] && (!k.respelt() || len(r.Values) > 0) {
				seen[key] = true
				all = append(all, r)
			}
		}
	}
	return all
}

// whyNot tells what about a node k excludes.
func (c *cluster) whyNot(node int, k *constraint, requirements []requirement) string {
	switch k.source {
	case fromCordon:
		return "cordoned"
	case fromTaints:
		return "has " + list(taintNames(c.taintsOn(node, k)))
	}
	var seen, has, lacks []string
	for _, r := range requirements {
		if slices.Contains(seen, r.Key) || c.matchLabel(r).has(node) {
			continue
		}
		seen = append(seen, r.Key)
		switch value, ok := c.label(node, r.Key); {
		case !ok:
			lacks = append(lacks, "lacks "+r.Key)
		case r.Key == corev1.LabelHostname || value == c.nodes[node].Name:
			has = append(has, "not this host") // the value would make every row differ
		default:
			has = append(has, "has "+r.Key+"="+shown(value))
		}
	}
	if slices.ContainsFunc(k.terms, func(t term) bool {
		return slices.ContainsFunc(t.MatchFields, func(r requirement) bool { return !c.matchField(r).has(node) })
	}) {
		has = append(has, "not this node")
	}
	reasons := slices.Concat(has, lacks)
	if k.respelt() {
		reasons = reasons[:min(len(reasons), 1)] // the others are the same zone under another key
	}
	return strings.Join(reasons, ", ")
}

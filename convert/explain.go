package convert

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/placement"
)

// An Explanation says what keeps the pods of one object off each node.
type Explanation struct {
	Object ObjectRef `json:"object"`
	// Nodes sums up Groups: a node is excluded if it is for all of them.
	Nodes  []NodeVerdict `json:"nodes"`
	Groups []PodVerdicts `json:"groups"`
	// Scheduler is its message, for an exported Pod that it could not place.
	Scheduler string `json:"scheduler,omitempty"`
	// Findings are the placement rule's on the object, and any input that cannot be read.
	Findings []Finding `json:"findings"`
}

// PodVerdicts are those for pods with equal constraints. An object has several if it
// holds several templates, or if some of its pods already have a volume.
type PodVerdicts struct {
	Name        string       `json:"name"`
	Constraints []Constraint `json:"constraints"`
	// Nodes is empty if the input has none.
	Nodes []NodeVerdict `json:"nodes"`
	// Stranded means that every node is excluded or, with no Nodes, that any would be.
	Stranded bool `json:"stranded"`
	// Doubt says why the pods are not Stranded, although every node is excluded.
	Doubt string `json:"doubt,omitempty"`
}

// A Constraint is one thing that keeps pods off nodes, and where it is written.
type Constraint struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	File        string `json:"file"`
	Line        int    `json:"line"`
	// Partial means that some of it, such as a placeholder, could not be checked.
	Partial bool `json:"partial"`
}

// A NodeVerdict says whether a node is excluded. One that is not may still lack room.
type NodeVerdict struct {
	Name     string `json:"name"`
	Excluded bool   `json:"excluded"`
	// Pool means that it is no Node, but a pool that makes them.
	Pool bool `json:"pool,omitempty"`
	// Reasons has a sentence for each constraint that excludes it.
	Reasons []string `json:"reasons"`
	// Cells has, for each of a group's Constraints, what about the node it
	// excludes, or "".
	Cells []string `json:"-"`
}

// Failed reports whether some of the object's pods have no node, or a finding is an error.
func (e *Explanation) Failed() bool {
	return e.Scheduler != "" || slices.ContainsFunc(e.Groups, func(g PodVerdicts) bool { return g.Stranded }) ||
		slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Severity == Error })
}

// Explain is ExplainIn with the default config.
func Explain(in Input, object ObjectRef) (*Explanation, error) {
	return ExplainIn(Config{}, in, object)
}

// ExplainIn holds the Nodes of the input against one object as it is deployed,
// with no fixes. Of cfg only the clusters count. The object's Kind may be in any
// case, plural or abbreviated as kubectl allows, and its Namespace may be empty
// if the name alone is clear. An error means that the input has not exactly one such object.
func ExplainIn(cfg Config, in Input, object ObjectRef) (*Explanation, error) {
	pl, err := look(cfg, in, false)
	if err != nil {
		return nil, err
	}
	found, err := findSubjects(pl.instances, object)
	if err != nil {
		if i := slices.IndexFunc(pl.findings, func(f rule.Finding) bool { return f.Severity == rule.Error }); i >= 0 {
			err = fmt.Errorf("%w\n%s:%d could not be read: %s", err, pl.findings[i].File.Name, pl.findings[i].Line, pl.findings[i].Message)
		}
		return nil, err
	}
	in.step("explaining")
	pl.findings = slices.DeleteFunc(pl.findings, func(f rule.Finding) bool {
		return f.Rule == overlay.RuleID && !slices.ContainsFunc(found, func(i instance) bool { return i.File.Listed && i.cluster == nil })
	})
	e := &Explanation{Object: refTo(found[0].Object)}
	e.Scheduler, _ = placement.SchedulerMessage(found[0].Object)
	var places [][]string // of each group
	for _, i := range found {
		for _, g := range pl.explain(i) {
			at := slices.IndexFunc(e.Groups, func(other PodVerdicts) bool { return len(found) > 1 && reflect.DeepEqual(g, other) })
			if at < 0 {
				at, e.Groups, places = len(e.Groups), append(e.Groups, g), append(places, nil)
			}
			places[at] = append(places[at], i.where)
		}
		if refTo(i.Object) != e.Object {
			e.Object = refTo(i.source)
		}
	}
	if len(e.Groups) == 0 {
		return nil, fmt.Errorf("%s does not itself decide where any pod runs", found[0].Object)
	}
	for at := range e.Groups {
		if len(places[at]) < len(found) {
			e.Groups[at].Name += " in " + rule.List(places[at])
		}
	}
	e.Findings, e.Nodes = inOrder(pl.exported(), nil), sumUp(e.Groups)
	return e, nil
}

// An instance is an object as one cluster gets it or, with no cluster, as its file has it.
type instance struct {
	*manifest.Object
	source  *manifest.Object
	cluster *deploy.Cluster
	where   string
}

// instances returns the objects that pass test, which is as for rule.Index.Where.
func (pl *pipeline) instances(test func(*manifest.Object) bool) (all []instance) {
	for _, c := range pl.checked {
		for _, rel := range c.Releases {
			for _, o := range manifest.WithWrapped(rel.Objects) {
				if !o.Partial && test(o) {
					all = append(all, instance{o, cmp.Or(rel.Source(o), o), c, cmp.Or(c.Name, rel.Name)})
				}
			}
		}
	}
	for _, o := range pl.index.Where(func(o *manifest.Object) bool { return !o.Partial && !o.File.Rendered && test(o) }) {
		isExportOf := func(c *deploy.Cluster) bool {
			return o.File.Role == manifest.Context && slices.Contains(o.File.Clusters, c.Name)
		}
		if i := slices.IndexFunc(pl.checked, isExportOf); i >= 0 {
			all = append(all, instance{o, o, pl.checked[i], pl.checked[i].Name})
		} else if o.File.Role == manifest.Subject || o.File.Role == manifest.Context && len(o.File.Clusters) == 0 {
			all = append(all, instance{Object: o, source: o})
		}
	}
	return all
}

// explain returns the groups of an instance, and reports its findings.
func (pl *pipeline) explain(i instance) (groups []PodVerdicts) {
	index, place := pl.index, func(o *manifest.Object, at manifest.Path) render.Place { return pl.place(i.cluster, o, at) }
	if i.cluster != nil {
		index = i.cluster.Index()
	}
	tables, findings := placement.Explain(index, readers, i.Object)
	isError := func(f rule.Finding) bool { return f.Severity == rule.Error }
	wasSure := slices.ContainsFunc(findings, isError)
	if i.cluster != nil {
		findings = pl.rendering.Check([]*deploy.Cluster{i.cluster}, func(*rule.Index) []rule.Finding { return findings })
	}
	pl.soften(findings)
	pl.findings = append(pl.findings, findings...)
	for _, t := range tables {
		g := exportTable(t, place)
		if g.Stranded && wasSure && !slices.ContainsFunc(findings, isError) {
			g.Stranded, g.Doubt = false, "a part of its build that berth cannot apply may change it"
		}
		groups = append(groups, g)
	}
	return groups
}

func exportTable(t placement.Table, place func(*manifest.Object, manifest.Path) render.Place) PodVerdicts {
	g := PodVerdicts{Name: t.Pods, Stranded: t.Unschedulable, Doubt: t.Doubt, Constraints: []Constraint{}, Nodes: []NodeVerdict{}}
	for _, c := range t.Columns {
		at := place(c.Object, c.At)
		g.Constraints = append(g.Constraints, Constraint{c.Title, c.Text, at.File.Name, at.Line, c.Unknown})
	}
	for _, row := range t.Rows {
		v := NodeVerdict{Name: row.Node, Pool: row.Pool, Cells: row.Cells, Reasons: []string{}}
		for i, c := range g.Constraints {
			if row.Cells[i] != "" {
				v.Reasons = append(v.Reasons, fmt.Sprintf("%s (%s) at %s:%d: %s", c.Name, c.Description, c.File, c.Line, row.Cells[i]))
			}
		}
		v.Excluded = len(v.Reasons) > 0
		g.Nodes = append(g.Nodes, v)
	}
	return g
}

// sumUp goes by the names of the nodes, as the groups may be of several clusters.
func sumUp(groups []PodVerdicts) []NodeVerdict {
	if len(groups) == 1 {
		return groups[0].Nodes
	}
	nodes, positions := []NodeVerdict{}, map[string]int{}
	for _, g := range groups {
		for _, v := range g.Nodes {
			at, seen := positions[v.Name]
			if !seen {
				at, positions[v.Name] = len(nodes), len(nodes)
				nodes = append(nodes, NodeVerdict{Name: v.Name, Pool: v.Pool, Excluded: true})
			}
			nodes[at].Excluded = nodes[at].Excluded && v.Excluded
			for _, reason := range v.Reasons {
				nodes[at].Reasons = append(nodes[at].Reasons, g.Name+": "+reason)
			}
		}
	}
	for i := range nodes {
		if !nodes[i].Excluded {
			nodes[i].Reasons = []string{}
		}
	}
	return nodes
}

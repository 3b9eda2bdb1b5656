package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/placement"
	"github.com/berth/berth/convert/internal/workload"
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
	// Partial means that some of it, such as a placeholder, could not be judged.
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

// Explain holds the Nodes of the input against one object as it stands, with
// no fixes. The object's Kind may be in any case, plural or abbreviated as
// kubectl allows, and its Namespace may be empty if the name alone is clear.
// An error means that the input has not exactly one such object.
func Explain(in Input, object ObjectRef) (*Explanation, error) {
	a := &attempt{in: in}
	a.read()
	index := rule.NewIndex(a.files)
	a.repo.Inform(index)
	o, err := findSubject(index, object)
	if err != nil {
		if i := slices.IndexFunc(a.findings, func(f rule.Finding) bool { return f.Severity == rule.Error }); i >= 0 {
			err = fmt.Errorf("%w\n%s:%d could not be read: %s", err, a.findings[i].File.Name, a.findings[i].Line, a.findings[i].Message)
		}
		return nil, err
	}
	in.step("explaining")
	tables, findings := placement.Explain(index, readers, o)
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s does not itself decide where any pod runs", o)
	}
	a.noteOverlays(o)
	a.findings = append(a.findings, findings...)
	e := &Explanation{Object: refTo(o), Findings: a.exported()}
	for _, t := range tables {
		e.Groups = append(e.Groups, exportTable(t))
	}
	e.Nodes = sumUp(e.Groups)
	e.Scheduler, _ = placement.SchedulerMessage(o)
	return e, nil
}

// noteOverlays says so if what is deployed of o may differ from what is explained.
func (a *attempt) noteOverlays(o *manifest.Object) {
	var changes []string
	if len(o.File.Builds) > 0 {
		changes = append(changes, "any kustomize patch")
	}
	for _, d := range a.repo.AlterersOf(o.File) {
		changes = append(changes, fmt.Sprintf("the changes of %s (%s)", d, d.File.Name))
	}
	if changes != nil {
		a.report(rule.Finding{
			Rule: "placement", Object: o, Message: "this is the object as its file has it, before " + rule.List(changes),
			Advice: "berth check judges what is deployed; to explain that, pipe its build in and give - as the path",
		})
	}
}

func exportTable(t placement.Table) PodVerdicts {
	g := PodVerdicts{Name: t.Pods, Stranded: t.Unschedulable, Doubt: t.Doubt, Constraints: []Constraint{}, Nodes: []NodeVerdict{}}
	for _, c := range t.Columns {
		g.Constraints = append(g.Constraints, Constraint{c.Title, c.Text, c.Object.File.Name, c.Object.Line(c.At), c.Unknown})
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

func sumUp(groups []PodVerdicts) []NodeVerdict {
	if len(groups) == 1 {
		return groups[0].Nodes
	}
	nodes := make([]NodeVerdict, len(groups[0].Nodes))
	for i := range nodes {
		nodes[i] = NodeVerdict{Name: groups[0].Nodes[i].Name, Pool: groups[0].Nodes[i].Pool, Reasons: []string{}}
		if slices.ContainsFunc(groups, func(g PodVerdicts) bool { return !g.Nodes[i].Excluded }) {
			continue
		}
		nodes[i].Excluded = true
		for _, g := range groups {
			for _, reason := range g.Nodes[i].Reasons {
				nodes[i].Reasons = append(nodes[i].Reasons, g.Name+": "+reason)
			}
		}
	}
	return nodes
}

var shortKinds = map[string]string{
	"po": "pod", "rc": "replicationcontroller", "deploy": "deployment", "sts": "statefulset",
	"ds": "daemonset", "rs": "replicaset", "cj": "cronjob", "ns": "namespace", "dw": "devworkspace",
	"dc": "deploymentconfig", "isvc": "inferenceservice", "ksvc": "service", "ro": "rollout", "vm": "virtualmachine", "vmi": "virtualmachineinstance", "wf": "workflow",
}

// findKinds reads a kind as kubectl does, as in "deploy", "Deployments" or "deployment.apps".
func findKinds(typed string) ([]manifest.Kind, error) {
	name, group, _ := strings.Cut(strings.ToLower(typed), ".")
	name = cmp.Or(shortKinds[name], name)
	var kinds []manifest.Kind
	var names []string
	for _, k := range readers.Kinds() {
		if own := strings.ToLower(k.Name); slices.Contains([]string{own, own + "s", own + "es"}, name) {
			kinds = append(kinds, k)
		} else if k != manifest.Bare && !slices.Contains(names, k.Name) {
			names = append(names, k.Name)
		}
	}
	if kinds == nil {
		return nil, oneOf("kind", typed, names...)
	}
	first := kinds[0]
	if kinds = slices.DeleteFunc(kinds, func(k manifest.Kind) bool { return !mayBeInGroup(k, group) }); len(kinds) == 0 {
		return nil, fmt.Errorf("kind: berth does not know the pods of %q; it knows %s", typed, kindName(first))
	}
	return kinds, nil
}

var leadingVersion = regexp.MustCompile(`^v[0-9]\w*(\.|$)`)

// mayBeInGroup allows a version before the group, and the start of its name. Only
// an operator's kind must match, as others use such names as Cluster too.
func mayBeInGroup(k manifest.Kind, typed string) bool {
	return strings.HasPrefix(k.Group, leadingVersion.ReplaceAllString(typed, "")) || !slices.Contains(workload.Operators.Kinds, k)
}

func kindName(k manifest.Kind) string { return strings.TrimSuffix(k.Name+"."+k.Group, ".") }

// namesake returns an object that has the kind's name and that name, in whatever group.
func namesake(index *rule.Index, kind manifest.Kind, name string) *manifest.Object {
	for _, o := range index.Where(func(o *manifest.Object) bool { return o.Kind.Name == kind.Name && o.Kind != kind }) {
		if o.Name == name {
			return o
		}
	}
	return nil
}

func findSubject(index *rule.Index, ref ObjectRef) (*manifest.Object, error) {
	kinds, err := findKinds(cmp.Or(ref.Kind, " "))
	if err != nil {
		return nil, err
	}
	var names, places []string
	var found []*manifest.Object
	for _, o := range index.All(kinds...) {
		if ref.Namespace != "" && cmp.Or(o.Namespace, "default") != ref.Namespace && o.Kind != rule.Namespace {
			if o.Name == ref.Name {
				places = append(places, cmp.Or(o.Namespace, "default"))
			}
		} else if names = append(names, o.Name); o.Name == ref.Name {
			found = append(found, o)
		}
	}
	// What is about to be applied counts before what --with says is there.
	if given := slices.DeleteFunc(slices.Clone(found), func(o *manifest.Object) bool { return o.File.Role != manifest.Subject }); len(given) > 0 {
		found = given
	}
	missing := fmt.Sprintf("the input has no %s %q", kinds[0].Name, ref.Name)
	other := namesake(index, kinds[0], ref.Name)
	switch near := rule.Nearest(ref.Name, names); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, ambiguous(found)
	case places != nil:
		return nil, fmt.Errorf("%s in namespace %q; there is one in %q", missing, ref.Namespace, places[0])
	case other != nil:
		return nil, fmt.Errorf("%s has apiVersion %s; berth knows the pods of %s only", other, other.APIVersion, kindName(kinds[0]))
	case near != "":
		return nil, fmt.Errorf("%s; did you mean %q?", missing, near)
	case names != nil:
		return nil, fmt.Errorf("%s; it has %q", missing, names[:min(len(names), 10)])
	}
	return nil, errors.New(missing)
}

func ambiguous(found []*manifest.Object) error {
	cure := "give only the file or folder of the one you mean"
	var lines []string
	for _, o := range found {
		if o.Namespace != found[0].Namespace {
			cure = "pick a namespace with -n"
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s", o.File.Name, o.Line(nil), o))
	}
	return fmt.Errorf("%d objects have that name; %s\n%s", len(found), cure, strings.Join(lines[:min(len(lines), 10)], "\n"))
}

package placement

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A Table holds each node against each constraint of some pods.
type Table struct {
	Pods    string
	Columns []Column
	Rows    []Row
	// Unschedulable means that every node is excluded or, with no Nodes, that any would be.
	Unschedulable bool
	// Doubt says why the pods are not Unschedulable, although every row is excluded.
	Doubt string
}

// A Column is a constraint, with the place where it is written or would be.
type Column struct {
	Title, Text string
	Object      *manifest.Object
	At          manifest.Path
	// Unknown means that a part of it could not be checked.
	Unknown bool
}

// A Row has a cell for each column: what the node has that excludes it, or "".
type Row struct {
	Node  string
	Pool  bool
	Cells []string
}

// Explain returns a table for each distinct set of pods that o leads to, and
// what the rule has to say of them.
func Explain(index *rule.Index, readers workload.Readers, o *manifest.Object) (tables []Table, findings []rule.Finding) {
	s := newClusterState(index, readers)
	only := rule.Rule{ID: id, Run: func(p *rule.Pass) {
		for _, fits := range s.FitsOf(o) {
			for _, note := range fits[0].Notes {
				p.Report(note)
			}
			checker{clusterState: s, pass: p, alone: true}.checkPods(fits)
			for _, f := range fits {
				tables = append(tables, s.table(f))
			}
		}
	}}
	findings = rule.Run(only, index, true)
	return tables, findings
}

func (s *clusterState) table(f *schedule.Fit) Table {
	t := Table{Pods: f.Subject(), Unschedulable: f.Unschedulable}
	if c := s.Candidates(f.Object); c != nil {
		for i := range c.Len() {
			t.Rows = append(t.Rows, Row{Node: c.Name(i), Pool: c.Pool(i) != nil})
		}
	}
	if faults := s.faultsOf(f.PodSet); faults != nil {
		t.Unschedulable = true
		for _, fault := range faults {
			column := Column{Title: "invalid value", Text: fault.Message, Object: fault.Object, At: fault.At}
			if text, refused := strings.CutPrefix(fault.Message, "the API server "); refused {
				column.Title, column.Text = "API server", text
			}
			t.add(column, slices.Repeat([]string{"excluded"}, len(t.Rows)))
		}
		return t
	}
	for _, c := range f.Columns() {
		t.add(Column{c.Title, c.Text, c.Object, c.At, c.Unknown}, c.Cells)
	}
	if f.Unschedulable {
		t.Doubt = f.Diagnose().Doubt
		t.Unschedulable = t.Doubt == ""
	}
	return t
}

// add appends a column. Without cells it excludes no node.
func (t *Table) add(column Column, cells []string) {
	t.Columns = append(t.Columns, column)
	if cells == nil {
		cells = make([]string, len(t.Rows))
	}
	for i := range t.Rows {
		t.Rows[i].Cells = append(t.Rows[i].Cells, cells[i])
	}
}

package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/testfiles"
)

func TestReference(t *testing.T) {
	rows := slices.Clone(operators)
	slices.SortStableFunc(rows, func(a, b operator) int { return cmp.Compare(a.kind.Group, b.kind.Group) })
	var b strings.Builder
	for i, row := range rows {
		if row.kind.Group == "" { // an older spelling of another row
			continue
		}
		if i == 0 || row.kind.Group != rows[i-1].kind.Group {
			fmt.Fprintf(&b, "\n## %s\n\n| Pods | Placement | Claims | Notes |\n|---|---|---|---|\n", row.kind.Group)
		}
		s := scope{root: manifest.ParsePath(cmp.Or(row.root, "spec"))}
		s.at = s.path(cmp.Or(row.each, "spec"))
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", strings.TrimSuffix(row.kind.Name+": "+row.part, ": "), row.placesCell(s), row.claimsCell(s), row.notesCell())
	}
	testfiles.Reference(t, "operators.md", b.String())
}

func pathCell(s scope, written string) string {
	return "`" + strings.ReplaceAll(s.path(written).String(), `["[]"]`, "[]") + "`"
}

func (row *operator) placesCell(s scope) string {
	var cells []string
	if row.kind == M3DBCluster { // amendM3DB reads it
		cells = append(cells, pathCell(s, "nodeAffinityTerms"))
	}
	for _, l := range row.layers {
		cell := pathCell(s, l.at)
		switch {
		case l.selector == "" && l.affinity == "":
			cell = pathCell(s, l.tolerations)
		case strings.HasPrefix(l.at, "parent."):
			cell += " of its " + row.parent.Name
		case l.selector != "" && !l.isTemplate && !slices.Equal(s.path(l.selector), s.path(l.at).Key("nodeSelector")):
			cell += ", with the selector in " + pathCell(s, l.selector)
		}
		if l.inherit != 0 {
			cell += ", merged with the one above"
		}
		cells = append(cells, cell)
	}
	return strings.Join(cells, "<br>")
}

func (row *operator) claimsCell(part scope) string {
	var cells []string
	if row.kind == M3DBCluster { // amendM3DB reads it
		cells = append(cells, pathCell(part, "storageClassName"))
	}
	for _, claim := range row.claims {
		s := part
		s.at = part.path(cmp.Or(claim.each, "."))
		cells = append(cells, pathCell(s, cmp.Or(claim.class, claim.template, claim.spec)))
	}
	return strings.Join(cells, "<br>")
}

func (row *operator) notesCell() string {
	var notes []string
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	note(row.inherit&mergesSelector != 0, "Selectors merge by label.")
	note(row.inherit&(mergesAffinity|patchesAffinity) != 0, "An affinity with no node terms inherits them.")
	note(row.inherit&joinsFirstTerms != 0, "A node must meet both affinities.")
	note(row.inherit&addsTerms != 0, "The terms of all places are alternatives.")
	note(row.inherit&addsTolerations != 0, "Tolerations add up.")
	note(row.inherit&replacesWhole != 0, "Only the first place that is written counts.")
	note(row.apart != nil, "The operator may allow only one pod on a node.")
	note(row.needsLabel != "", "A node needs the rack's label.")
	note(row.agentLabel != "", "A node needs `"+row.agentLabel+"`, once any has it.")
	note(row.defaultTolerations != "", "Default tolerations come from "+row.defaultTolerations+".")
	note(row.doubt != "", "A miss is only a warning where "+row.doubt+".")
	return strings.Join(notes, " ")
}

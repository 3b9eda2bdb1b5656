package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/testfiles"
)

func TestReference(t *testing.T) {
	var b strings.Builder
	b.WriteString("\n## Node labels\n\n| Old | Status | New | `--modernize` |\n|---|---|---|---|\n")
	for _, r := range cluster.RenamedLabels {
		successor, edit := "`"+r.New+"`", "If the Nodes show the new label"
		switch {
		case r.New == "":
			successor, edit = "none", "No"
		case r.Safe:
			edit = "Unless the Nodes lack the new label"
		case r.New == cluster.LabelKarpenterNodePool:
			edit += ", or a NodePool has that name"
		case r.Anyones:
			edit = "Reported and replaced only if the Nodes show the new label"
		}
		fmt.Fprintf(&b, "| `%s` | It %s | %s | %s |\n", r.Old, r.Fate, successor, edit)
	}
	b.WriteString("\n## Taints\n\n| Old | Status | New |\n|---|---|---|\n")
	for _, r := range cluster.RenamedTaints {
		fmt.Fprintf(&b, "| `%s` | It %s | `%s` |\n", r.Old, r.Fate, r.New)
	}
	testfiles.Reference(t, "deprecations.md", b.String())
}

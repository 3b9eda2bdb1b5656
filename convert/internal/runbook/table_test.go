package runbook

import (
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
)

// RulesOfRows is for the test that may import the list of rules.
func RulesOfRows() (ids []string) {
	for _, s := range systems {
		for _, r := range s.rows {
			ids = append(ids, r.rules...)
		}
	}
	return ids
}

func TestAChangeWithoutARowIsLeftToAPerson(t *testing.T) {
	class := compare.FieldChange{Rule: "zone-classes", Path: []string{"spec", "volumeClaimTemplates", "[0]", "spec", "storageClassName"}}
	for name, c := range map[string]struct {
		apiVersion string
		fields     []compare.FieldChange
		planned    bool
	}{
		"a row":         {"apps/v1", []compare.FieldChange{class}, true},
		"another group": {"apps.kruise.io/v1beta1", []compare.FieldChange{class}, false},
		"another rule":  {"apps/v1", []compare.FieldChange{{Rule: "other", Path: class.Path}}, false},
		"another field": {"apps/v1", []compare.FieldChange{class, {Rule: class.Rule, Path: []string{"spec", "x", "volumeClaimTemplates"}}}, false},
	} {
		f := &manifest.File{Name: "db.yaml", Data: []byte("{apiVersion: " + c.apiVersion + ", kind: StatefulSet, metadata: {name: db}}")}
		manifest.Read(f)
		o := manifest.Load(f.Objects())[0]
		page := Markdown(Upgrade{Edited: []*manifest.File{f}, Changes: []compare.Change{{Object: o, Before: o.Root, Fields: c.fields}}})
		deletes := strings.Contains(page, "\n  remake ")
		handsOver := strings.Contains(page, "No step applies StatefulSet `db`: berth does not know")
		if deletes != c.planned || handsOver == c.planned {
			t.Errorf("%s:\n%s", name, page)
		}
	}
}

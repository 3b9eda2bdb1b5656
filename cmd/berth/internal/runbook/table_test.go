package runbook

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

func TestRowsNameRulesThatExist(t *testing.T) {
	for _, s := range systems {
		for _, r := range s.rows {
			for _, id := range r.rules {
				if !slices.ContainsFunc(convert.Rules(), func(known convert.Rule) bool { return known.ID == id }) {
					t.Errorf("the row for %s names the rule %q", r.kind, id)
				}
			}
		}
	}
}

func TestAChangeWithoutARowIsLeftToAPerson(t *testing.T) {
	class := convert.FieldChange{Rule: "zone-classes", Path: []string{"spec", "volumeClaimTemplates", "[0]", "spec", "storageClassName"}}
	for name, c := range map[string]struct {
		apiVersion string
		fields     []convert.FieldChange
		planned    bool
	}{
		"a row":         {"apps/v1", []convert.FieldChange{class}, true},
		"another group": {"apps.kruise.io/v1beta1", []convert.FieldChange{class}, false},
		"another rule":  {"apps/v1", []convert.FieldChange{{Rule: "other", Path: class.Path}}, false},
		"another field": {"apps/v1", []convert.FieldChange{class, {Rule: class.Rule, Path: []string{"spec", "x", "volumeClaimTemplates"}}}, false},
	} {
		var page strings.Builder
		err := Write(&page, Upgrade{
			Result: &convert.Result{Files: []convert.Output{{Name: "db.yaml", Changed: true}}},
			Changes: []convert.Change{{
				Object: convert.ObjectRef{APIVersion: c.apiVersion, Kind: "StatefulSet", Name: "db"},
				File:   "db.yaml", JSON: []byte("{}"), Fields: c.fields,
			}},
		})
		deletes := strings.Contains(page.String(), "\n  remake ")
		handsOver := strings.Contains(page.String(), "No step applies StatefulSet `db`: berth does not know")
		if err != nil || deletes != c.planned || handsOver == c.planned {
			t.Errorf("%s: %v\n%s", name, err, &page)
		}
	}
}

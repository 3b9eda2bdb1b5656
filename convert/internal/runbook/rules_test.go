package runbook_test

import (
	"slices"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/runbook"
)

func TestRowsNameRulesThatExist(t *testing.T) {
	for _, id := range runbook.RulesOfRows() {
		if !slices.ContainsFunc(convert.Rules(), func(known convert.Rule) bool { return known.ID == id }) {
			t.Errorf("a row names the rule %q", id)
		}
	}
}

package convert

import (
	"github.com/berth/berth/convert/internal/che"
	"github.com/berth/berth/convert/internal/crownlabs"
	"github.com/berth/berth/convert/internal/fluid"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/storage"
)

// rules returns every rule, in the order in which they run.
func rules(c Config) []rule.Rule {
	return []rule.Rule{
		// che-v2

		che.Properties(che.PropertyOptions{Prefer: c.Prefer, KeepLegacy: c.KeepLegacy, Release: c.cheMinor()}),

		che.WorkspaceStorage(c.storageOptions()),

		che.NamespaceAnnotations(c.AnnotateNamespaces),

		storage.ZoneClasses(c.zoneOptions()),

		fluid.Affinity(fluid.Mode(c.FluidAffinity)),

		crownlabs.TemplateSelector(c.templateOptions()),

		// schema

		// placement

		che.Leftovers(c.cheMinor()),

		// overlays
	}
}

// A Rule describes one of berth's rules.
type Rule struct {
	ID string
	// Default says what the rule does with no flag.
	Default string
	// Doc says in one line what it is for.
	Doc string
}

// Rules lists the rules in the order in which they run.
func Rules() (list []Rule) {
	for _, r := range rules(Config{}) {
		list = append(list, Rule{r.ID, r.Default, r.Doc})
	}
	return list
}

func ruleIDs() (ids []string) {
	for _, r := range Rules() {
		ids = append(ids, r.ID)
	}
	return ids
}

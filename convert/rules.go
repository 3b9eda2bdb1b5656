package convert

import (
	"slices"

	"github.com/berth/berth/convert/internal/overlay"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/conversion"
	"github.com/berth/berth/convert/internal/rules/che/devworkspace"
	"github.com/berth/berth/convert/internal/rules/che/leftovers"
	"github.com/berth/berth/convert/internal/rules/che/namespaces"
	"github.com/berth/berth/convert/internal/rules/che/properties"
	"github.com/berth/berth/convert/internal/rules/che/workspacestorage"
	"github.com/berth/berth/convert/internal/rules/crownlabs"
	"github.com/berth/berth/convert/internal/rules/fluid"
	"github.com/berth/berth/convert/internal/rules/ineffective"
	"github.com/berth/berth/convert/internal/rules/move"
	"github.com/berth/berth/convert/internal/rules/placement"
	"github.com/berth/berth/convert/internal/rules/storage"
	"github.com/berth/berth/convert/internal/rules/validate"
	"github.com/berth/berth/convert/internal/workload"
)

// readers find the pods of every kind that makes any.
var readers = workload.Readers{workload.BuiltIn, workload.Operators, che.Pods, namespaces.Pods, devworkspace.Pods, crownlabs.Pods, fluid.Pods}

// fixingRules run first, in this order.
func fixingRules(c Config) []rule.Rule {
	forChe := c.To+c.Prefer+c.WorkspaceStorage != "" || c.KeepLegacy || c.AnnotateNamespaces
	return slices.Concat([]rule.Rule{
		c.byDefault(conversion.Rule(conversion.Options{Convert: c.To == "v2", Platform: c.Platform, Flavor: c.Flavor, Prefer: c.Prefer, NewStrategy: c.WorkspaceStorage, Release: c.cheRelease()}), forChe),
		c.byDefault(properties.Rule(properties.Options{Prefer: c.Prefer, KeepLegacy: c.KeepLegacy, Release: c.cheRelease()}), forChe),
		workspacestorage.Rule(c.storageOptions()),
	}, moveRules(c), []rule.Rule{
		namespaces.Rule(c.AnnotateNamespaces),
		c.byDefault(storage.ZoneClasses(c.zoneOptions(), readers), len(c.SplitClasses)+len(c.WaitForConsumers)+len(c.Zones) > 0 || c.ZoneKey != ""),
		fluid.Affinity(fluid.Mode(c.FluidAffinity), readers),
		crownlabs.TemplateSelector(c.templateOptions()),
	})
}

// moveRules are those whose fixes are also worked out on what is rendered.
func moveRules(c Config) []rule.Rule {
	return []rule.Rule{
		move.Deprecated(c.deprecatedOptions(), readers),
		move.DeprecatedLabels(c.deprecatedOptions(), readers),
		move.Taints(c.poolOptions(), readers),
		move.Layers(c.poolOptions(), readers),
		move.Pool(c.poolOptions(), readers),
		move.Class(c.ReplaceClasses, c.scope(), readers),
	}
}

// checkingRules run once all fixes are made.
func checkingRules(c Config, repo *overlay.Repo, charts func() []rule.Chart) []rule.Rule {
	return []rule.Rule{
		validate.Schema(c.schemaOptions()),
		move.PoolFit(c.poolOptions(), readers),
		move.PoolReview(c.poolOptions(), readers),
		move.LiveTemplates(),
		move.ClassReview(c.ReplaceClasses, readers),
		placement.Rule(readers),
		ineffective.Rule(readers),
		ineffective.Values(charts),
		devworkspace.Rule(),
		move.DeprecatedReview(c.deprecatedOptions(), readers),
		leftovers.Rule(c.cheRelease()),
		overlay.Proof(repo),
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
	for _, r := range append(fixingRules(Config{}), checkingRules(Config{}, nil, nil)...) {
		if r.Doc != "" { // a later part of a rule has none
			list = append(list, Rule{r.ID, r.Default, r.Doc})
		}
	}
	return list
}

func ruleIDs() (ids []string) {
	for _, r := range Rules() {
		ids = append(ids, r.ID)
	}
	return ids
}

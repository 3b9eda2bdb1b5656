package conversion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

func userRoles(c *plan, f *field, value *manifest.Node) {
	asList(",")(c, f, value)
	if roles := splitItems(value.Text(), ","); len(roles) > 0 {
		c.warn(f.from, fmt.Sprintf("every user will get %s in their own namespace; the v1 operator of 7.42 bound it only in Che's namespace", strings.Join(roles, ", ")),
			fmt.Sprintf("check that users should have these rights, or delete %s", f.to))
	}
}

func namespaceTemplate(c *plan, f *field, value *manifest.Node) {
	template, ok := c.text(f, value)
	switch {
	case !ok:
	case che.NamesUser(template) || isVariable(value) || c.Prefer == "legacy" && che.NamesUser(c.v1Property(legacy.NamespaceProperty)):
		c.move(f)
	default:
		c.fail(f.from, fmt.Sprintf("v2 needs a namespace for each user, but the template %q has neither <username> nor <userid>", template),
			"choose one such as <username>-che; existing workspaces and their volumes stay in the old namespace")
	}
}

func storageStrategy(c *plan, f *field, value *manifest.Node) {
	switch strategy := value.Text(); {
	case strategy == "unique" && c.NewStrategy != "":
		c.move(f) // for workspace-storage to replace
	case strategy == "unique":
		c.fail(f.from, `v2 has no storage strategy "unique", which gave each volume its own claim`,
			"choose another, with --workspace-storage or in the file; the nearest is per-workspace")
	case strategy == che.Ephemeral && c.release().MayPrecede(che.EphemeralRelease):
		c.fail(f.from, fmt.Sprintf("the storage strategy %s needs Che 7.%d, and %s", strategy, che.EphemeralRelease, c.release().Source()),
			"convert for a later release, or choose another strategy")
	case isVariable(value) || slices.Contains([]string{"common", che.PerUser, che.PerWorkspace, che.Ephemeral}, strategy):
		c.move(f)
	default:
		c.failValue(f, value, "a storage strategy", "use common, per-user, per-workspace or ephemeral")
	}
}

// sharedClaim converts a claim setting that once served every strategy. own
// is the later field for per-workspace claims, and to is its place in v2.
func sharedClaim(own, to manifest.Path) converter {
	return func(c *plan, f *field, value *manifest.Node) {
		strategy := c.Get(che.V1.PVCStrategy).Text()
		if strategy == "" || c.Prefer == "legacy" {
			strategy = cmp.Or(c.v1Property(legacy.StrategyProperty), strategy)
		}
		switch {
		case c.release().MayPrecede(che.ClaimBlocksRelease):
			f = &field{from: f.from, to: che.EarlyClaim.Key(to[len(to)-1])}
		case !c.Get(own).IsEmpty():
		case strategy == che.PerWorkspace:
			c.report(rule.Info, f.from, fmt.Sprintf("%s goes to %s, as the strategy is per-workspace; Che has ignored it under that strategy since 7.53", f.from, to), "")
			f = &field{from: f.from, to: to}
		case strategy == "" && c.MayBePartial():
			c.warn(f.from, fmt.Sprintf("the storage strategy may be set elsewhere, and %s goes to the settings of the default, per-user", f.from),
				fmt.Sprintf("if the strategy is per-workspace, move it to %s", to))
		case variable.MatchString(strategy):
			c.warn(f.from, fmt.Sprintf("the storage strategy is a placeholder, so %s goes to the per-user settings", f.from),
				fmt.Sprintf("if the strategy is per-workspace, move it to %s", to))
		}
		asText(c, f, value)
	}
}

func runningLimit(c *plan, f *field, value *manifest.Node) {
	if c.release().MayPrecede(che.Since(f.to)) {
		asText(c, &field{from: f.from, to: che.Spec("components.devWorkspace.runningLimit")}, value)
		return
	}
	asInteger(c, f, value)
}

// securityContext gives an id to the server and the dashboard.
func securityContext(c *plan, f *field, value *manifest.Node) {
	before := len(c.edits)
	if asInteger(c, f, value); len(c.edits) == before {
		return
	}
	name, id := f.to[len(f.to)-1], c.edits[before].Value
	if id == nil {
		id = value
	}
	c.set(f, che.Spec("components.dashboard.deployment.securityContext."+name), id)

	// One warning does for both ids, and OpenShift chooses its own.
	if c.Platform == onOpenShift || name == "fsGroup" && c.hasV1("k8s.securityContextRunAsUser") {
		return
	}
	c.warn(f.from, "the user and group ids now cover only the server and the dashboard; in v1 they covered workspace pods too, which now run as 1234 on Kubernetes",
		"to keep them for workspaces, set runAsUser and fsGroup in spec.devEnvironments.security.podSecurityContext (Che 7.73 or later)")
}

package che

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

func v2UserRoles(c *v2Plan, f *v2Field, value *manifest.Node) {
	v2List(",")(c, f, value)
	if roles := v2Split(value.Text(), ","); len(roles) > 0 {
		c.warn(f.from, fmt.Sprintf("every user will get %s in their own namespace; the v1 operator of 7.42 bound it only in Che's namespace", strings.Join(roles, ", ")),
			fmt.Sprintf("check that users should have these rights, or delete %s", f.to))
	}
}

func v2NamespaceTemplate(c *v2Plan, f *v2Field, value *manifest.Node) {
	template, ok := c.text(f, value)
	switch {
	case !ok:
	case namesUser(template) || v2IsVariable(value) || c.Prefer == "legacy" && namesUser(c.v1Property(namespaceProperty)):
		c.move(f)
	default:
		c.fail(f.from, fmt.Sprintf("v2 needs a namespace for each user, but the template %q has neither <username> nor <userid>", template),
			"choose one such as <username>-che; existing workspaces and their volumes stay in the old namespace")
	}
}

func v2Strategy(c *v2Plan, f *v2Field, value *manifest.Node) {
	switch strategy := value.Text(); {
	case strategy == "unique" && c.NewStrategy != "":
		c.move(f) // for workspace-storage to replace
	case strategy == "unique":
		c.fail(f.from, `v2 has no storage strategy "unique", which gave each volume its own claim`,
			"choose another, with --workspace-storage or in the file; the nearest is per-workspace")
	case strategy == Ephemeral && c.Release < ephemeralRelease:
		c.fail(f.from, fmt.Sprintf("the storage strategy %s needs Che 7.%d, and --che-release is 7.%d", strategy, ephemeralRelease, c.Release),
			"convert for a later release, or choose another strategy")
	case v2IsVariable(value) || slices.Contains([]string{"common", PerUser, PerWorkspace, Ephemeral}, strategy):
		c.move(f)
	default:
		c.failValue(f, value, "a storage strategy", "use common, per-user, per-workspace or ephemeral")
	}
}

var v2EarlyClaim = underSpec("devEnvironments.storage.pvc")

// RetiredFields returns the fields that v2 had in Che 7.N and has lost since.
// N is 0 for the newest release.
func RetiredFields(release int) (paths []manifest.Path) {
	for _, f := range []struct {
		path  manifest.Path
		until int
	}{
		{underSpec("components.dashboard.headerMessage.warning"), 51},
		{v2EarlyClaim, claimBlocksRelease - 1},
		{underSpec("components.devWorkspace.deployment"), 53},
		{underSpec("components.database"), 67},
	} {
		if release != 0 && release <= f.until {
			paths = append(paths, f.path)
		}
	}
	return paths
}

// v2SharedClaim converts a claim setting that once served every strategy. own
// is the later field for per-workspace claims, and to is its place in v2.
func v2SharedClaim(own, to manifest.Path) v2Converter {
	return func(c *v2Plan, f *v2Field, value *manifest.Node) {
		strategy := c.Get(V1.PVCStrategy).Text()
		if strategy == "" || c.Prefer == "legacy" {
			strategy = cmp.Or(c.v1Property(strategyProperty), strategy)
		}
		switch {
		case c.Release < claimBlocksRelease:
			f = &v2Field{from: f.from, to: v2EarlyClaim.Key(to[len(to)-1])}
		case !c.Get(own).IsEmpty():
		case strategy == PerWorkspace:
			c.report(rule.Info, f.from, fmt.Sprintf("%s goes to %s, as the strategy is per-workspace; Che has ignored it under that strategy since 7.53", f.from, to), "")
			f = &v2Field{from: f.from, to: to}
		case v2Variable.MatchString(strategy):
			c.warn(f.from, fmt.Sprintf("the storage strategy is a placeholder, so %s goes to the per-user settings", f.from),
				fmt.Sprintf("if the strategy is per-workspace, move it to %s", to))
		}
		v2Text(c, f, value)
	}
}

func v2RunningLimit(c *v2Plan, f *v2Field, value *manifest.Node) {
	const numberSince = 60
	if c.Release < numberSince {
		v2Text(c, &v2Field{from: f.from, to: underSpec("components.devWorkspace.runningLimit")}, value)
		return
	}
	v2Integer(c, f, value)
}

// v2SecurityContext gives an id to the server and the dashboard.
func v2SecurityContext(c *v2Plan, f *v2Field, value *manifest.Node) {
	before := len(c.edits)
	if v2Integer(c, f, value); len(c.edits) == before {
		return
	}
	name, id := f.to[len(f.to)-1], c.edits[before].Value
	if id == nil {
		id = value
	}
	c.set(f, underSpec("components.dashboard.deployment.securityContext."+name), id)

	// One warning does for both ids, and OpenShift chooses its own.
	if c.Platform == onOpenShift || name == "fsGroup" && c.hasV1("k8s.securityContextRunAsUser") {
		return
	}
	c.warn(f.from, "the user and group ids now cover only the server and the dashboard; in v1 they covered workspace pods too, which now run as 1234 on Kubernetes",
		"to keep them for workspaces, set runAsUser and fsGroup in spec.devEnvironments.security.podSecurityContext (Che 7.73 or later)")
}

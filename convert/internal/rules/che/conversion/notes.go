package conversion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// dropAdvice says what to do about the fields that each block loses.
var dropAdvice = map[string]string{
	"server":       "check that you can do without; the operator now serves Che over TLS from one host (spec.networking)",
	"database":     "Che no longer has a database; back up the old one before you remove it",
	"auth":         "the operator no longer runs Keycloak; on Kubernetes, spec.networking.auth must name an OIDC provider of your own",
	"storage":      "check that you can do without; v2 has neither a database volume nor jobs that prepare claims",
	"k8s":          "check that you can do without; v2 always serves Che from one host, through its gateway",
	"devWorkspace": "v2 runs DevWorkspaces only, and the DevWorkspace Operator is installed and configured on its own",
}

var platformNames = map[string]string{onKubernetes: "Kubernetes", onOpenShift: "OpenShift"}

// reportDropped makes one finding of the fields that a block has lost. It
// names no value, as some are passwords.
func (c *plan) reportDropped(block string) {
	var at manifest.Path
	var gone, foreign, causes []string
	severity, advice := rule.Info, ""
	for _, f := range c.dropped {
		value, name := c.Get(f.from), f.from[2:].String()
		switch {
		case isBlank(value):
			continue
		case f.platform != "":
			foreign = append(foreign, name)
		case slices.Contains(f.harmless, strings.Trim(string(value.JSON()), `"`)):
			c.needless = append(c.needless, f.from[1:].String())
			continue
		default:
			gone = append(gone, name)
			severity, advice = rule.Warning, dropAdvice[block]
		}
		if at == nil {
			at = f.from
		}
	}
	if c.dropped = nil; at == nil {
		return
	}
	if gone != nil {
		causes = append(causes, "v2 has no place for "+strings.Join(gone, ", "))
	}
	if foreign != nil {
		causes = append(causes, fmt.Sprintf("on %s Che does not read %s", platformNames[c.Platform], strings.Join(foreign, ", ")))
	}
	c.report(severity, at, fmt.Sprintf("dropped from spec.%s: %s", block, strings.Join(causes, "; ")), advice)
}

// keepMetricsOff writes v1's default, as v2's is the opposite.
func (c *plan) keepMetricsOff() {
	switch {
	case c.hasV1("metrics.enable"):
	case c.MayBePatch():
		c.warn(manifest.Path{"spec"}, "v2 has metrics on by default, and v1 had them off; berth leaves them unset, as the task may merge this into a CheCluster that has them on",
			"if the task creates the CheCluster, set spec.components.metrics.enable: false to keep them off")
	default:
		c.edits = append(c.edits, manifest.Set(c.Object, che.Spec("components.metrics.enable"), false))
	}
}

// newDefaults are the other defaults that differ. Those whose v1 field or
// property is set do not apply.
var newDefaults = []struct {
	since                   int
	v1Field, property, text string
}{
	{0, "server.workspaceNamespaceDefault", legacy.NamespaceProperty, "workspaces go to the namespace <username>-che (defaultNamespace.template)"},
	{59, "", "", "a workspace start times out after 5 minutes, not 8 (startTimeoutSeconds)"},
	{92, "", "", "a workspace that fits no node waits for that timeout (ignoredUnrecoverableEvents)"},
	{117, "", "", "home folders persist (persistUserHome)"},
}

func (c *plan) noteDefaults() {
	var texts []string
	for _, d := range newDefaults {
		if !c.release().MayPrecede(d.since) && !c.hasV1(d.v1Field) && (d.property == "" || c.v1Property(d.property) == "") {
			texts = append(texts, d.text)
		}
	}
	if texts != nil {
		c.report(rule.Info, manifest.Path{"spec"}, "v2 has other defaults: "+strings.Join(texts, "; "), "to change one, set that field in spec.devEnvironments")
	}
}

// v1Property returns the value that the server gets for a property, or "".
func (c *plan) v1Property(name string) string {
	own := legacy.Select(legacy.SettingsOf(c.Cluster), name)
	if len(own) == 0 {
		return ""
	}
	setting, _ := own.InForce()
	if text := strings.TrimSpace(setting.Value.Text()); text != "NULL" {
		return text
	}
	return ""
}

// noteDeprecation tells a check of each v1 object. A migration that was not
// asked for v2 says nothing of it.
func noteDeprecation(p *rule.Pass, named che.Release) {
	if !p.ChecksAll() || named.MayPrecede(che.V1Deprecated) {
		return
	}
	for _, o := range p.Objects(che.ClusterKinds...) {
		if c, ok := che.AsCluster(o); ok && !c.IsV2() {
			p.Report(rule.Finding{
				Object: o, At: manifest.Path{"apiVersion"},
				Message: fmt.Sprintf("CheCluster v1 is deprecated since Che 7.%d, but still served", che.V1Deprecated),
				Advice:  "berth migrate --to v2 converts it",
			})
		}
	}
}

package leftovers

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// A chartValue is a value of the Helm chart that installed Che up to 7.49, with
// the property that the chart made of it.
type chartValue struct {
	path     string
	property string
	// common marks a key that other charts have too.
	common bool
}

var chartValues = []chartValue{
	{"che.workspace.podNodeSelector", "che.workspace.pod.node_selector", false},
	{"cheWorkspacePodTolerations", "che.workspace.pod.tolerations_json", false},
	{"che.limits.userWorkspacesRunCount", "che.limits.user.workspaces.run.count", false},
	{"global.workspaceIdleTimeout", "che.limits.workspace.idle.timeout", false},
	{"global.cheWorkspacesNamespace", legacy.NamespaceProperty, false},
	{"global.cheWorkspacesPVCStrategy", legacy.StrategyProperty, false},
	{"global.cheWorkspacePVCStorageClassName", "che.infra.kubernetes.pvc.storage_class_name", false},
	{"global.cheWorkspaceServiceAccount", "che.infra.kubernetes.service_account_name", false},
	{"global.pvcClaim", "che.infra.kubernetes.pvc.quantity", true},
	{"global.securityContext.runAsUser", "che.infra.kubernetes.pod.security_context.run_as_user", true},
	{"global.securityContext.fsGroup", "che.infra.kubernetes.pod.security_context.fs_group", true},
	{"global.metricsEnabled", "che.metrics.enabled", true},
	{"global.ingressDomain", "che.infra.kubernetes.ingress.domain", true},
	{"che.logLevel", "che.log.level", true},
}

// nameStems start every variable, dotted name and telling key of the chart.
var nameStems = []string{"CHE_", "che.", "cheWorkspace", "cheImage", "podNodeSelector", "userWorkspacesRunCount", "workspaceIdleTimeout"}

// isChartKey reports whether a key suggests the chart's values.
func isChartKey(key string) bool {
	return key == "cheImage" || slices.ContainsFunc(chartValues, func(v chartValue) bool { return !v.common && endsInSteps(v.path, key) })
}

func endsInSteps(dotted, steps string) bool {
	rest, ok := strings.CutSuffix(dotted, steps)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}

// chartMention returns the mention for a value at path, if that is one of the
// chart's. The values may lie inside a HelmRelease or a parent chart's values.
func chartMention(path manifest.Path, value *manifest.Node, line int) (mention, bool) {
	for _, v := range chartValues {
		// The chart sets nothing for an empty value.
		if !strings.HasSuffix(v.path, path[len(path)-1]) || !endsInSteps(strings.Join(path, "."), v.path) || value != nil && value.IsEmpty() {
			continue
		}
		m := mention{name: v.path, property: legacy.WithField(legacy.EnvName(v.property)), line: line, common: v.common}
		if m.take(value); value.IsList() || value.IsMap() {
			m.value, m.readable = string(value.JSON()), true
		}
		return m, true
	}
	return mention{}, false
}

const lastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration"

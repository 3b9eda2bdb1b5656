package conversion_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/testfiles"
)

// A departure is where berth's result differs from that of the operator's
// converter, by a fault that testdata/v1-to-v2/README.md describes.
type departure struct {
	fault, platform string
	// want maps a path below spec to its JSON, or to "" if nothing is left there.
	want map[string]string
}

func nginxAnnotations() map[string]string {
	const nginx = "networking.annotations.nginx.ingress.kubernetes.io/"
	return map[string]string{
		nginx + "proxy-read-timeout": `"3600"`, nginx + "proxy-connect-timeout": `"3600"`, nginx + "ssl-redirect": `"true"`,
		nginx + "proxy-buffer-size": `"16k"`, "networking.annotations.nginx.org/websocket-services": `"che-gateway"`,
	}
}

var departures = map[string][]departure{
	"sample-7.121.0": {{"F14", "", map[string]string{"components.pluginRegistry.externalPluginRegistries": ""}}},
	"networking": {
		{"F9", "kubernetes", nginxAnnotations()},
		{"F15", "", map[string]string{
			"gitServices.github":    `[{"endpoint":"https://github.example.com","secretName":"github-oauth"}]`,
			"gitServices.gitlab":    `[{"endpoint":"https://gitlab.example.com","secretName":"gitlab-oauth"}]`,
			"gitServices.bitbucket": `[{"endpoint":"https://bitbucket.example.com","secretName":"bitbucket-oauth"}]`,
		}},
	},
	"legacy-properties": {
		{"F1", "", map[string]string{"devEnvironments.user.clusterRoles": `["workspace-extra"]`}},
		{"F4", "", map[string]string{
			"components.cheServer.extraProperties":                "",
			"devEnvironments.nodeSelector.disktype":               `"ssd"`,
			"devEnvironments.nodeSelector.pool":                   `"che"`,
			"devEnvironments.tolerations":                         `[{"effect":"NoSchedule","key":"dedicated","operator":"Equal","value":"che"}]`,
			"devEnvironments.secondsOfInactivityBeforeIdling":     "3600",
			"devEnvironments.maxNumberOfRunningWorkspacesPerUser": "2",
			"devEnvironments.defaultNamespace.template":           `"ws-<username>"`,
		}},
		{"F5", "", map[string]string{
			"devEnvironments.storage.perUserStrategyPvcConfig":                   "",
			"devEnvironments.storage.perWorkspaceStrategyPvcConfig.claimSize":    `"15Gi"`,
			"devEnvironments.storage.perWorkspaceStrategyPvcConfig.storageClass": `"fast"`,
		}},
		{"F9", "kubernetes", map[string]string{"networking.annotations": ""}},
	},
	"faults": {
		{"F1", "", map[string]string{"devEnvironments.user.clusterRoles": `["user-one","user-two"]`}},
		{"F2", "", map[string]string{"components.cheServer.deployment.containers": `[{"image":"registry.example.com/che/server:7.121.0","name":"che",` +
			`"resources":{"limits":{"cpu":"500m","memory":"2Gi"},"request":{"cpu":"0"}}}]`}},
		{"F6", "", map[string]string{"devEnvironments.storage.pvcStrategy": ""}},
		{"F7", "", map[string]string{"devEnvironments.defaultNamespace.template": ""}},
		{"F8", "", map[string]string{"components.devfileRegistry.externalDevfileRegistries": `[{"url":"https://old-devfiles.example.com"}]`}},
		{"F10", "kubernetes", map[string]string{"networking.labels. b": "", "networking.labels.b": `"2"`}},
		{"F10", "openshift", map[string]string{"networking.labels. e": "", "networking.labels.e": `"6"`}},
		{"F11", "", map[string]string{
			"components.cheServer.clusterRoles":        `["server-one","server-two"]`,
			"components.cheServer.proxy.nonProxyHosts": `["a.example.com","b.example.com"]`,
		}},
		{"F14", "", map[string]string{"components.pluginRegistry.externalPluginRegistries": ""}},
	},
}

// reportedFaults are the faults that leave the result as it is, and are reported.
var reportedFaults = []struct{ fault, name, platform, field string }{
	{"F3", "legacy-properties", "", "spec.server.cheImageTag"},
	{"F12", "components", "kubernetes", "spec.k8s.securityContextRunAsUser"},
	{"F13", "networking", "kubernetes", "spec.k8s.tlsSecretName"},
}

func TestEqualsUpstreamButForItsFaults(t *testing.T) {
	t.Run("our inputs", func(t *testing.T) { compareWithRecorded(t, testfiles.Own("v1-to-v2"), "*") })
	t.Run("upstream's samples", func(t *testing.T) { compareWithRecorded(t, testfiles.Upstream(t, "v1-to-v2"), "sample-*") })
}

func compareWithRecorded(t *testing.T, recorded, names string) {
	inputs, _ := filepath.Glob(filepath.Join(recorded, names+".v1.yaml"))
	if len(inputs) == 0 {
		t.Fatalf("%s has no recorded conversion", recorded)
	}
	for _, input := range inputs {
		name := strings.TrimSuffix(filepath.Base(input), ".v1.yaml")
		for _, platform := range []string{"kubernetes", "openshift"} {
			t.Run(name+"/"+platform, func(t *testing.T) {
				cfg, v1 := convert.Config{To: "v2", Platform: platform}, testfiles.Read(t, input)
				if name == "faults" {
					v1 = withoutRefusedFields(t, cfg, v1)
				}
				res := run(t, cfg, v1)
				if res.Summary.Errors > 0 {
					t.Fatal(res.Findings)
				}
				want := flatten(t, testfiles.Read(t, filepath.Join(recorded, name+"."+platform+".v2.yaml")))
				maps.DeleteFunc(want, isF17)
				for _, d := range departures[name] {
					if d.platform == "" || d.platform == platform {
						d.apply(t, want)
					}
				}
				mustEqual(t, flatten(t, string(res.Files[0].Data)), want)

				for _, w := range reportedFaults {
					if w.name == name && (w.platform == "" || w.platform == platform) && !slices.Contains(fieldsWith(res, convert.Warning), w.field) {
						t.Errorf("%s: no warning at %s", w.fault, w.field)
					}
				}
			})
		}
	}
}

// isF17 reports whether upstream wrote a zero value that berth leaves out.
func isF17(path, value string) bool {
	return value == "{}" || value == "null" || strings.HasPrefix(path, "status.") && value == `""` ||
		path == "spec.components.imagePuller.enable" && value == "false"
}

func (d departure) apply(t *testing.T, upstream map[string]string) {
	for path, value := range d.want {
		before, path := maps.Clone(upstream), "spec."+path
		maps.DeleteFunc(upstream, func(p, _ string) bool { return strings.HasPrefix(p+".", path+".") })
		if value != "" {
			upstream[path] = value
		}
		if maps.Equal(before, upstream) {
			t.Errorf("%s: upstream has no fault at %s", d.fault, path)
		}
	}
}

// withoutRefusedFields checks that F6 and F7 are errors, and takes their fields out.
func withoutRefusedFields(t *testing.T, cfg convert.Config, v1 string) string {
	res := run(t, cfg, v1)
	if got, want := fieldsWith(res, convert.Error), []string{"spec.server.workspaceNamespaceDefault", "spec.storage.pvcStrategy"}; !slices.Equal(got, want) || res.Changed() {
		t.Errorf("F6 and F7: errors at %v, want %v and no change", got, want)
	}
	return strings.NewReplacer("workspaceNamespaceDefault: shared-workspaces", "", "pvcStrategy: unique", "").Replace(v1)
}

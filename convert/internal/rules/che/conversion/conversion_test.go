package conversion_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/schemas"
)

func run(t *testing.T, cfg convert.Config, text string) *convert.Result {
	t.Helper()
	res, err := convert.Run(cfg, convert.Input{Files: []convert.File{{Name: "che.yaml", Data: []byte(text)}}})
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// fieldsWith returns the fields at which the rule has findings of one severity.
func fieldsWith(res *convert.Result, severity convert.Severity) (fields []string) {
	for _, f := range res.Findings {
		if f.Rule == "che-v2" && f.Severity == severity {
			fields = append(fields, f.Field)
		}
	}
	return fields
}

// flatten returns the JSON of each list, scalar and empty map under its path.
func flatten(t *testing.T, text string) map[string]string {
	t.Helper()
	var root any
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	flat := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		members, _ := value.(map[string]any)
		for key, member := range members {
			walk(path+"."+key, member)
		}
		if len(members) == 0 {
			data, _ := json.Marshal(value)
			flat[path[1:]] = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(data))
		}
	}
	walk("", root)
	return flat
}

func mustEqual(t *testing.T, got, want map[string]string) {
	t.Helper()
	for path, value := range got {
		if value != want[path] {
			t.Errorf("%s is %s, want %s", path, value, cmp.Or(want[path], "nothing"))
		}
	}
	for path, value := range want {
		if got[path] == "" {
			t.Errorf("%s is missing, want %s", path, value)
		}
	}
}

// patch is a chectl patch, to which the conversion adds no default.
func patch(version, spec string) string {
	return fmt.Sprintf("apiVersion: org.eclipse.che/%s\nkind: CheCluster\nspec:\n  %s\n", version, strings.ReplaceAll(spec, "; ", "\n  "))
}

func TestConversions(t *testing.T) {
	image := func(name string) string {
		return `components: {cheServer: {deployment: {containers: [{name: che, image: "` + name + `"}]}}}`
	}
	const annotations = `nginx.ingress.kubernetes.io/proxy-read-timeout: "3600", nginx.ingress.kubernetes.io/proxy-connect-timeout: "3600", ` +
		`nginx.ingress.kubernetes.io/proxy-buffer-size: 16k, nginx.org/websocket-services: che-gateway, nginx.ingress.kubernetes.io/ssl-redirect: `
	kubernetes := convert.Config{Platform: "kubernetes"}
	for _, c := range []struct {
		name   string
		cfg    convert.Config
		v1, v2 string
		// warn and fail list the last step of each field with a warning or an error.
		warn, fail string
	}{
		{name: "F2 port is no tag", v1: `server: {cheImage: "r:5000/che"}`, v2: image("r:5000/che:7.121.0"), warn: "cheImage"},
		{name: "F2 release", cfg: convert.Config{CheRelease: "7.60"}, v1: `server: {cheImage: che}`, v2: image("che:7.60.0"), warn: "cheImage"},
		{
			name: "Dev Spaces names the container", cfg: convert.Config{CheRelease: "3.5"}, v1: `server: {cheImage: "che:1"}`,
			v2: `components: {cheServer: {deployment: {containers: [{name: devspaces, image: "che:1"}]}}}`,
		},
		{name: "F2 tagged", v1: `server: {cheImage: "che:1"}`, v2: image("che:1")},
		{name: "F2 two tags", v1: `server: {cheImageTag: "2", cheImage: "che:1"}`, v2: image("che:1"), warn: "cheImageTag"},
		{name: "F2 digest as tag", v1: `server: {cheImageTag: abc, cheImage: che@sha256}`, v2: image("che@sha256:abc")},
		{name: "F2 no digest", v1: `server: {cheImage: che@sha256}`, fail: "cheImage"},
		{name: "F2 unquoted tag", v1: `server: {cheImage: "${IMAGE:=che}", cheImageTag: 7.40}`, v2: image("${IMAGE:=che}:7.40"), warn: "apiVersion cheImage"},
		{name: "F3", v1: `server: {cheImageTag: "7.41", cheHost: h}`, v2: `networking: {hostname: h}`, warn: "apiVersion cheImageTag"},
		{
			name: "F5 own field wins", v1: `storage: {pvcStrategy: per-workspace, pvcClaimSize: 1Gi, workspacePVCStorageClassName: a, perWorkspaceStrategyPvcClaimSize: 2Gi}`,
			v2: `devEnvironments: {storage: {pvcStrategy: per-workspace, perUserStrategyPvcConfig: {claimSize: 1Gi}, perWorkspaceStrategyPvcConfig: {claimSize: 2Gi, storageClass: a}}}`,
		},
		{
			name: "F5 strategy from a property", v1: `server: {customCheProperties: {CHE_INFRA_OPENSHIFT_PVC_STRATEGY: per-workspace}}; storage: {pvcClaimSize: 1Gi}`,
			v2: `devEnvironments: {storage: {pvcStrategy: per-workspace, perWorkspaceStrategyPvcConfig: {claimSize: 1Gi}}}`,
		},
		{name: "F6 unknown strategy", v1: `storage: {pvcStrategy: Common}`, fail: "pvcStrategy"},
		{name: "F7 workspace id", v1: `server: {workspaceNamespaceDefault: ws-<workspaceid>}`, fail: "workspaceNamespaceDefault"},
		{name: "F7 placeholder", v1: `server: {workspaceNamespaceDefault: $TEMPLATE}`, v2: `devEnvironments: {defaultNamespace: {template: $TEMPLATE}}`},
		{
			name: "F8 no duplicate", v1: `server: {externalDevfileRegistries: [{url: a}, {url: b}], devfileRegistryUrl: b}`,
			v2: `components: {devfileRegistry: {externalDevfileRegistries: [{url: b}, {url: a}]}}`,
		},
		{
			name: "F9 class alone", cfg: kubernetes, v1: `k8s: {ingressClass: traefik}`,
			v2: `networking: {annotations: {kubernetes.io/ingress.class: traefik, ` + annotations + `"true"}}`,
		},
		{
			name: "F9 class before annotations", cfg: kubernetes, v1: `k8s: {ingressClass: traefik}; server: {cheServerIngress: {annotations: {a: b}}}`,
			v2: `networking: {annotations: {a: b, kubernetes.io/ingress.class: traefik, ` + annotations + `"true"}}`,
		},
		{
			name: "F9 custom ones win", cfg: kubernetes,
			v1: `k8s: {ingressClass: traefik}; server: {cheServerIngress: {annotations: {kubernetes.io/ingress.class: own, nginx.ingress.kubernetes.io/ssl-redirect: "false"}}}`,
			v2: `networking: {annotations: {kubernetes.io/ingress.class: own, ` + annotations + `"false"}}`,
		},
		{
			name: "F10", cfg: kubernetes, v1: `server: {cheServerIngress: {labels: "a=1, on = no,a=2,c=${C:=x}"}}`,
			v2: `networking: {labels: {a: "2", "on": "no", c: "${C:=x}"}}`, warn: "labels",
		},
		{name: "F10 placeholder", cfg: kubernetes, v1: `server: {cheServerIngress: {labels: "${LABELS}"}}`, fail: "labels"},
		{
			name: "F12 on OpenShift", cfg: convert.Config{Platform: "openshift"}, v1: `k8s: {securityContextFsGroup: "0"}`,
			v2: `components: {cheServer: {deployment: {securityContext: {fsGroup: 0}}}, dashboard: {deployment: {securityContext: {fsGroup: 0}}}}`,
		},
		{name: "F14 URL without its flag", v1: `server: {pluginRegistryUrl: u, cheHost: h}`, v2: `networking: {hostname: h}`, warn: "pluginRegistryUrl"},
		{name: "F16", v1: `server: {dashboardCpuLimit: 1 core, serverMemoryLimit: 1e999999999}`, fail: "dashboardCpuLimit serverMemoryLimit"},
		{
			name: "F17 what stays", v1: `server: {openVSXRegistryURL: "", allowAutoProvisionUserNamespace: false, externalPluginRegistry: false}; ` +
				`devWorkspace: {secondsOfRunBeforeIdling: 0}; imagePuller: {enable: true, spec: {images: ""}}; gitServices: {github: []}; auth:`,
			v2: `components: {pluginRegistry: {openVSXURL: ""}, imagePuller: {enable: true}}; devEnvironments: {secondsOfRunBeforeIdling: 0, defaultNamespace: {autoProvision: false}}`,
		},
		{
			name: "types as people type them", v1: `server: {proxyPort: 3128, cheDebug: true}; devWorkspace: {runningLimit: 3}`,
			v2: `components: {cheServer: {debug: true, proxy: {port: "3128"}}}; devEnvironments: {maxNumberOfRunningWorkspacesPerUser: 3}`,
		},
		{
			name: "placeholder for a number", v1: `devWorkspace: {runningLimit: "${N}"}`,
			v2: `devEnvironments: {maxNumberOfRunningWorkspacesPerUser: "${N}"}`, warn: "runningLimit",
		},
		{
			name: "proxy secret wins", v1: `server: {proxyUser: u, proxyPassword: p, proxySecret: s}`,
			v2: `components: {cheServer: {proxy: {credentialsSecretName: s}}}`, warn: "proxyUser",
		},
		{name: "no platform, one result", v1: `k8s: {ingressClass: nginx, ingressDomain: d}; server: {cheServerRoute: {domain: d}}`, v2: `networking: {domain: d}`},
		{name: "no platform, two results", v1: `k8s: {ingressClass: nginx, tlsSecretName: t}`, fail: "tlsSecretName"},
		{name: "no platform, a route", v1: `server: {cheServerRoute: {domain: d}}`, fail: "domain"},
		{name: "before v2", cfg: convert.Config{CheRelease: "7.49"}, v1: `server: {cheHost: h}`, fail: "apiVersion"},
		{name: "field too new", cfg: convert.Config{CheRelease: "7.65"}, v1: `server: {cheWorkspaceClusterRole: r}`, fail: "cheWorkspaceClusterRole"},
		{name: "unknown fields", v1: `devEnvironments: {}; server: {cheServerRoute: {host: h}}`, fail: "devEnvironments host"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.cfg.To = "v2"
			res := run(t, c.cfg, patch("v1", c.v1))
			for severity, want := range map[convert.Severity]string{convert.Warning: c.warn, convert.Error: c.fail} {
				var got []string
				for _, field := range fieldsWith(res, severity) {
					got = append(got, field[strings.LastIndexByte(field, '.')+1:])
				}
				if !slices.Equal(got, strings.Fields(want)) {
					t.Errorf("%ss at %v, want %q: %v", severity, got, want, res.Findings)
				}
			}
			want := patch("v2", c.v2)
			if c.fail != "" {
				want = patch("v1", c.v1)
			}
			mustEqual(t, flatten(t, string(res.Files[0].Data)), flatten(t, want))
		})
	}
}

func TestMetricsKeepTheirState(t *testing.T) {
	for spec, want := range map[string]string{
		"":                      "false",
		"spec:":                 "false",
		"spec: {metrics: null}": "false",
		`spec: {server: {customCheProperties: {CHE_METRICS_ENABLED: "true"}}}`: "true",
	} {
		const head = "kind: CheCluster\nmetadata: {name: che}\napiVersion: org.eclipse.che/"
		res := run(t, convert.Config{To: "v2"}, head+"v1\n"+spec)
		mustEqual(t, flatten(t, string(res.Files[0].Data)), flatten(t, head+"v2\nspec: {components: {metrics: {enable: "+want+"}}}"))
	}
}

func TestKnowsAPatchByItsFields(t *testing.T) {
	for spec, want := range map[string]bool{
		"{server: {proxyURL: u}}": true, "{imagePuller: {enable: true}}": true,
		"{server: {host: h}}": false, "{metrics: {enable: true}}": false, "{gitServices: {github: []}, networking: {domain: d}}": false,
	} {
		if res := run(t, convert.Config{To: "v2"}, "spec: "+spec); res.Changed() != want || res.Summary.Errors > 0 {
			t.Errorf("%s: changed is %v: %v", spec, res.Changed(), res.Findings)
		}
	}
}

// Whatever a field holds, it is refused or the result is clean v2.
func TestTakesEveryFieldWithAnyValue(t *testing.T) {
	type schema struct{ Properties map[string]json.RawMessage }
	members := func(data []byte) map[string]json.RawMessage {
		var s schema
		if err := json.Unmarshal(data, &s); err != nil || len(s.Properties) == 0 {
			t.Fatal("no properties", err)
		}
		return s.Properties
	}
	for block, data := range members(members(schemas.For("org.eclipse.che/v1", "CheCluster"))["spec"]) {
		for field := range members(data) {
			for _, value := range []string{"null", `""`, "true", "7", "a-secret", "[a-secret]", "{}", "[[]]"} {
				spec := fmt.Sprintf("%s:\n    %s: %s", block, field, value)
				res := run(t, convert.Config{To: "v2", Platform: "kubernetes"}, patch("v1", spec))
				said := fmt.Sprint(res.Findings)
				isSecret := strings.HasSuffix(field, "Password") && field != "updateAdminPassword" || field == "oAuthSecret"
				switch out := string(res.Files[0].Data); {
				case strings.Contains(said, "not a field of") || strings.Contains(said, "no field") || strings.Contains(said, "cannot edit"):
					t.Errorf("%s: %s", spec, said)
				case isSecret && strings.Contains(said, "a-secret"):
					t.Errorf("%s: the secret is in %s", spec, said)
				case res.Summary.Errors == 0 && !strings.Contains(out, "che/v2"):
					t.Errorf("%s is not converted:\n%s", spec, out)
				case res.Summary.Errors == 0 && strings.Contains(value, "a-secret") && !strings.Contains(out, "a-secret") && len(res.Findings) < 2:
					t.Errorf("%s is lost without a word", spec)
				}
			}
		}
	}
}

func TestTakesAValueThatTheSameRunReplaces(t *testing.T) {
	const fixed = `server: {workspaceNamespaceDefault: shared, customCheProperties: {CHE_INFRA_KUBERNETES_NAMESPACE_DEFAULT: ws-<username>}}`
	for _, c := range []struct {
		cfg    convert.Config
		v1, v2 string // v2 is "" for a refusal
	}{
		{convert.Config{WorkspaceStorage: "per-workspace"}, `storage: {pvcStrategy: unique, pvcClaimSize: 1Gi}`,
			`devEnvironments: {storage: {pvcStrategy: per-workspace, perWorkspaceStrategyPvcConfig: {claimSize: 1Gi}}}`},
		{convert.Config{WorkspaceStorage: "per-user", Disable: []string{"workspace-storage"}}, `storage: {pvcStrategy: unique}`, ""},
		{convert.Config{Prefer: "legacy"}, fixed, `devEnvironments: {defaultNamespace: {template: ws-<username>}}`},
		{convert.Config{Prefer: "typed"}, fixed, ""},
	} {
		c.cfg.To = "v2"
		res := run(t, c.cfg, patch("v1", c.v1))
		if refused := res.Summary.Errors > 0; refused != (c.v2 == "") {
			t.Errorf("%s: refused is %v: %v", c.v1, refused, res.Findings)
		} else if !refused {
			mustEqual(t, flatten(t, string(res.Files[0].Data)), flatten(t, patch("v2", c.v2)))
		}
	}
}

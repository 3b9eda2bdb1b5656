package properties_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

// v1With returns a v1 object with an idle timeout, whose field came with 7.51.
func v1With(name, server, spec, status string) []byte {
	return fmt.Appendf(nil, `apiVersion: org.eclipse.che/v1
kind: CheCluster
metadata: {name: %s}
spec:
  server:
    customCheProperties: {CHE_LIMITS_WORKSPACE_IDLE_TIMEOUT: "60000"}
    %s
  %s
status: {%s}
`, name, server, spec, status)
}

func TestSignsOfAnOldRelease(t *testing.T) {
	const left, moved = "berth leaves what that reads", "take effect"
	for _, c := range []struct{ name, server, spec, status, says string }{
		{server: "cheFlavor: codeready", says: left},
		{server: "cheFlavor: codeready", spec: "devWorkspace: {enable: true}", says: left},
		{server: "cheImageTag: '7.40'", says: "the 7.40 in spec.server.cheImageTag shows Che 7.40"},
		{server: "cheImageTag: 2.15-12", says: "CodeReady Workspaces 2.15"},
		{server: "cheImageTag: 6.19.0", says: left},
		{server: "cheImage: 'r:5000/che-server:7.42.0@sha256:00'", says: left},
		{server: "cheImage: registry.redhat.io/codeready-workspaces/server-rhel8", says: left},
		{server: "pluginRegistryImage: 'quay.io/crw/pluginregistry-rhel8:latest'", says: left},
		{server: "dashboardImage: 'quay.io/eclipse/che-dashboard:7.36.1'", says: left},
		{server: "airGapContainerRegistryOrganization: codeready-workspaces", says: left},
		{spec: "auth: {identityProviderImage: 'quay.io/eclipse/che-keycloak:7.30.0'}", says: left},
		{server: "cheImageTag: nightly", says: "cheImageTag: nightly shows the old"},
		{server: "cheImage: 'eclipse/che-server:nightly'", says: left},
		{server: "pluginRegistryImage: 'quay.io/eclipse/che-plugin-registry:nightly'", says: left},
		{spec: "auth: {identityProviderImage: 'quay.io/eclipse/che-keycloak:next'}", says: "Che's own Keycloak"},
		{spec: "auth: {identityProviderImage: 'example.com/sso74-rhel8:7.4'}", says: "the field spec.auth.identityProviderImage shows the old"},
		{spec: "auth: {externalIdentityProvider: false}", says: left},
		{spec: "auth: {identityProviderRealm: ''}", says: left},
		{server: "allowUserDefinedWorkspaceNamespaces: true", says: left},
		{spec: "storage: {preCreateSubPaths: true}\n  devWorkspace: {enable: true}", says: left},
		{spec: "devWorkspace: {enable: false}", says: left},
		{spec: "devWorkspace: {enable: no}", says: left},
		{status: "cheVersion: 7.42.0", says: left},
		{status: "cheVersion: '2.9'", says: left},
		{status: "keycloakProvisioned: true", says: left},
		{name: "codeready-workspaces", says: left},
		{server: "cheImageTag: 7.30.0", status: "cheVersion: 7.60.0", says: left},
		{server: "cheImageTag: 7.46.0", says: "needs Che 7.51, and the 7.46 in"},
		{status: "cheVersion: 3.0.1", says: "Dev Spaces 3.0 (Che 7.46)"},

		{server: "cheImageTag: next", says: moved},
		{server: "cheImageTag: 7.60.1", says: moved},
		{server: "cheImageTag: nightly", status: "cheVersion: 7.60.0", says: moved},
		{server: "pluginRegistryImage: 'example.com/my-plugins:nightly'", says: moved},
		{server: "pluginRegistryImage: 'example.com/my-plugins:2.1'", says: moved},
		{spec: "auth: {identityProviderURL: 'https://sso.example.com'}", says: moved},
		{spec: "auth: {identityProviderRealm: che}", status: "cheVersion: 7.60.0", says: moved},
		{spec: "auth: {identityProviderRealm: che}", server: "cheFlavor: devspaces", says: moved},
		{spec: "auth: {identityProviderRealm: che}", server: "workspaceDefaultEditor: code", says: moved},
		{spec: "devWorkspace: {enable: false}", status: "cheVersion: 7.60.0", says: moved},
		{spec: "devWorkspace: {enable: false, runningLimit: '2'}", says: moved},
		{name: "codeready-workspaces", server: "cheFlavor: devspaces", says: moved},
	} {
		t.Run(c.name+c.server+c.spec+c.status, func(t *testing.T) {
			file := convert.File{Name: "che.yaml", Data: v1With(cmp.Or(c.name, "che"), c.server, c.spec, c.status)}
			result := runOnFiles(t, convert.Config{}, file)
			findings := propertyFindings(result)
			if len(findings) != 1 || !strings.Contains(findings[0].Message, c.says) ||
				findings[0].Severity != convert.Warning || result.Changed() != (c.says == moved) {
				t.Errorf("changed is %v, want %q: %+v", result.Changed(), c.says, findings)
			}
			for _, cfg := range []convert.Config{cheRelease("7.60"), cheRelease("3.5"), {To: "v2"}} {
				out := string(runOnFiles(t, cfg, file).Files[0].Data)
				if !strings.Contains(out, "secondsOfInactivityBeforeIdling: 60") || strings.Count(out, "enable: true") > strings.Count(c.spec, "enable: true") {
					t.Errorf("%+v gives:\n%s", cfg, out)
				}
			}
		})
	}
}

func TestV1FixesNameTheirRelease(t *testing.T) {
	for _, c := range []struct {
		cfg    convert.Config
		server string
		want   bool
	}{{want: true}, {cfg: cheRelease("7.60")}, {cfg: convert.Config{To: "v2"}}, {server: "cheImageTag: 7.60.0"}} {
		result := runOnFiles(t, c.cfg, convert.File{Name: "che.yaml", Data: v1With("che", c.server, "", "")})
		if strings.Contains(fmt.Sprint(result.Findings), assumption) != c.want {
			t.Errorf("%+v: %+v", c, result.Findings)
		}
	}
}

func TestReleasesChooseTheField(t *testing.T) {
	const effect = "warning take effect"
	image := func(tag string) string { return "deployment: {containers: [{image: 'che-server:" + tag + "'}]}" }
	checkPropertyCases(t, []propertyCase{
		{name: "Dev Spaces", cfg: cheRelease("3.4"), props: `RUNNING: "2"`, want: `components: {devWorkspace: {runningLimit: "2"}}`, says: saying(effect)},
		{name: "Dev Spaces beyond the table", cfg: cheRelease("3.30"), props: `K_PVC_ACCESS__MODE: ReadWriteMany`, says: saying("warning give its Che release")},
		{name: "CodeReady", v1: true, cfg: cheRelease("2.15"), props: `IDLE: "0", CHE_FACTORY_DEFAULT__EDITOR: e`, says: saying("warning CodeReady Workspaces 2.15 (Che 7.42)")},
		{name: "7.0 is not the newest", v1: true, cfg: cheRelease("7.0"), props: `IDLE: "0"`, says: saying("warning needs Che 7.51")},
		{name: "image of v2", rest: `components: {cheServer: {extraProperties: { K_PVC_QUANTITY: 5Gi}, ` + image("7.51.0") + `}}`,
			want: `components: {cheServer: {` + image("7.51.0") + `}}, DE: {storage: {pvc: {claimSize: 5Gi}}}`, says: saying(effect)},
		{name: "dead for us, live for the old engine", v1: true, props: `CHE_WORKSPACE_AUTO__START: "true"`, rest: `devWorkspace: {enable: false}`},
	})
}

func TestAPatchGetsNoEnable(t *testing.T) {
	propertyCase{want: `devWorkspace: {runningLimit: "2"}`, says: saying("warning must have enable")}.
		check(t, []byte(longNames.Replace(`spec: {server: {customCheProperties: {RUNNING: "2"}}}`)))
}

func TestAVariableThatAnotherNamesStays(t *testing.T) {
	server := func(properties, env string) string {
		return "components: {cheServer: {extraProperties: {" + properties + "}, deployment: {containers: [{image: i, env: [" + env + "]}]}}}"
	}
	const inEnv, other, refers = `{name: SELECTOR, value: a=b}, `, `{name: B, value: b}`, "warning refers to it"
	checkPropertyCases(t, []propertyCase{
		{name: "env to env", rest: server(`A: a`, inEnv+`{name: B, value: "x $(SELECTOR)"}`), says: saying("warning env[1].value refers to it")},
		{name: "env to map", rest: server(`SELECTOR: a=b`, `{name: B, value: "$(SELECTOR)"}`), says: saying(refers)},
		{name: "placeholder of Che", rest: server(`SELECTOR: a=b, CHE_MINE: "${SELECTOR}"`, other), says: saying(refers)},
		{name: "shell", rest: server(`JAVA_OPTS: -Dx=$SELECTOR`, inEnv+other), says: saying(refers)},
		{name: "generated ConfigMap", rest: server(`SELECTOR: a=b`, `{name: B, valueFrom: {configMapKeyRef: {name: che, key: SELECTOR}}}`), says: saying(refers)},
		{name: "no value", rest: server(`SELECTOR: "", A: "${SELECTOR}"`, other), says: saying(refers)},
		{name: "dead", rest: server(`CHE_DATABASE: d, A: "${CHE_DATABASE}"`, other)},
		{name: "strategy", rest: server(` K_PVC_STRATEGY: per-workspace, K_PVC_QUANTITY: 1Gi, A: "${CHE_INFRA_KUBERNETES_PVC_STRATEGY}"`, other), says: saying(refers, "warning not known")},
		{name: "from a value that Che fills in", props: `CHE_LOG_LEVEL: INFO, SELECTOR: "a=${CHE_LOG_LEVEL}"`, says: saying(refers, "warning only in a property")},
		{name: "filled in from the env", rest: server(`SELECTOR: "a=${B}"`, other), says: saying("warning Che fills in ${B} from this CheCluster")},
		{name: "escaped, or another name", rest: server(`SELECTOR: a=b, A: $(SELECTOR_2)`, `{name: B, value: $$(SELECTOR)}`),
			want: server(`A: $(SELECTOR_2)`, `{name: B, value: $$(SELECTOR)}`) + `, DE: {nodeSelector: {a: b}}`, says: saying("warning take effect")},
		{name: "keep legacy", cfg: keepLegacy, props: `SELECTOR: a=b, A: "${SELECTOR}"`,
			want: `components: {cheServer: {extraProperties: {SELECTOR: a=b, A: "${SELECTOR}"}}}, DE: {nodeSelector: {a: b}}`, says: saying("warning take effect")},
	})
}

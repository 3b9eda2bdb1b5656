package properties_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/manifest"
)

// A propertyCase gives specs as flow YAML, in which SELECTOR, TOLERATIONS and
// K_ are short for the long names.
type propertyCase struct {
	name string
	v1   bool
	cfg  convert.Config
	// props is the property map, and rest the other members of spec. With no
	// props, rest is all of it.
	props, rest string
	// want is the spec afterwards, or "" if nothing may change.
	want string
	// says has, for each finding, its severity and then a part of its text.
	says []string
}

var longNames = strings.NewReplacer(
	"SELECTOR", "CHE_WORKSPACE_POD_NODE__SELECTOR", "TOLERATIONS", "CHE_WORKSPACE_POD_TOLERATIONS__JSON",
	" AUTH_", " CHE_INFRA_KUBERNETES_ADVANCED__AUTHORIZATION_", " K_", " CHE_INFRA_KUBERNETES_",
	"IDLE", "CHE_LIMITS_WORKSPACE_IDLE_TIMEOUT", "RUNNING", "CHE_LIMITS_USER_WORKSPACES_RUN_COUNT", "MODE:", "MODE:", "DE:", "devEnvironments:")

func (c propertyCase) input() string {
	version, holder := "v2", "components: {cheServer: {extraProperties: { %s}}}, "
	if c.v1 {
		version, holder = "v1", "server: {customCheProperties: { %s}}, "
	}
	spec := c.rest
	if c.props != "" {
		spec = strings.TrimSuffix(fmt.Sprintf(holder, c.props)+c.rest, ", ")
	}
	return fmt.Sprintf("apiVersion: org.eclipse.che/%s\nkind: CheCluster\nmetadata: {name: che}\nspec: {%s}\n", version, longNames.Replace(spec))
}

func runOnFiles(t *testing.T, cfg convert.Config, files ...convert.File) *convert.Result {
	t.Helper()
	result, err := convert.Run(cfg, convert.Input{Files: files})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func firstObject(t *testing.T, data []byte) *manifest.Node {
	t.Helper()
	f := &manifest.File{Data: data}
	if manifest.Read(f); len(f.Objects()) == 0 {
		t.Fatalf("no object in:\n%s", data)
	}
	return f.Objects()[0].Root
}

// assumption is in the note that TestV1FixesNameTheirRelease looks for.
const assumption = "the fixes assume the newest"

func propertyFindings(result *convert.Result) []convert.Finding {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(f convert.Finding) bool {
		return strings.Contains(f.Message, assumption) || f.Rule != "che-properties" && f.Rule != "leftovers" && f.Severity != convert.Error
	})
}

func (c propertyCase) check(t *testing.T, input []byte) {
	t.Helper()
	result := runOnFiles(t, c.cfg, convert.File{Name: "che.yaml", Data: input})
	findings, out := propertyFindings(result), result.Files[0]
	if len(findings) != len(c.says) {
		t.Errorf("got %d findings, want %d: %+v", len(findings), len(c.says), findings)
	}
	for _, want := range c.says {
		severity, part, _ := strings.Cut(want, " ")
		if !slices.ContainsFunc(findings, func(f convert.Finding) bool {
			return string(f.Severity) == severity && strings.Contains(fmt.Sprintf("%s\n%s [%s]", f.Message, f.Advice, f.Rule), part)
		}) {
			t.Errorf("no %s says %q: %+v", severity, part, findings)
		}
	}
	if c.want == "" {
		if out.Changed {
			t.Errorf("changed to:\n%s", out.Data)
		}
		return
	}
	want := firstObject(t, []byte("{"+longNames.Replace(c.want)+"}"))
	if got := firstObject(t, out.Data).Get("spec"); !got.Equal(want) {
		t.Errorf("spec is\n%s, want\n%s", got.JSON(), want.JSON())
	}
	if again := runOnFiles(t, c.cfg, convert.File{Name: "che.yaml", Data: out.Data}); again.Summary.Fixes+again.Summary.Errors > 0 {
		t.Errorf("a second run is not at rest: %+v", again.Findings)
	}
}

func checkPropertyCases(t *testing.T, cases []propertyCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.check(t, []byte(c.input())) })
	}
}

func saying(findings ...string) []string { return findings }

var (
	preferTyped  = convert.Config{Prefer: "typed"}
	preferLegacy = convert.Config{Prefer: "legacy"}
	keepLegacy   = convert.Config{KeepLegacy: true}
)

func cheRelease(r string) convert.Config { return convert.Config{CheRelease: r} }

func TestPlacementProperties(t *testing.T) {
	checkPropertyCases(t, []propertyCase{
		{name: "JSON selector", props: `SELECTOR: '{"a":"yes"}'`, want: `DE: {nodeSelector: {a: "yes"}}`, says: saying("warning will take effect")},
		{name: "NULL and empty", props: `SELECTOR: "NULL", TOLERATIONS: ""`, want: " ", says: saying("info no value", "info no value")},
		{name: "NULL and empty without quotes", props: `SELECTOR: NULL, TOLERATIONS: , CHE_LOG_LEVEL: NULL`, want: " ", says: saying("info no value", "info no value", "info no value")},
		{name: "NULL leaves the field", props: `SELECTOR: "NULL"`, rest: `DE: {nodeSelector: {a: b}}`, want: `DE: {nodeSelector: {a: b}}`, says: saying("info no value")},
		{name: "empty field", props: `SELECTOR: a=b`, rest: `DE: {nodeSelector: {}}`, want: `DE: {nodeSelector: {a: b}}`, says: saying("warning will take effect")},
		{name: "same meaning", props: `TOLERATIONS: '[{"key":"a"},{"key":"b"}]'`, rest: `DE: {tolerations: [{key: b, operator: Equal}, {key: a}]}`,
			want: `DE: {tolerations: [{key: b, operator: Equal}, {key: a}]}`, says: saying("info only repeats")},
		{name: "conflict", props: `SELECTOR: a=b`, rest: `DE: {nodeSelector: {a: c}}`, says: saying("error gives {a: b}, but spec.devEnvironments.nodeSelector is {a: c}")},
		{name: "prefer typed", cfg: preferTyped, props: `SELECTOR: a=b`, rest: `DE: {nodeSelector: {c: d}}`, want: `DE: {nodeSelector: {c: d}}`, says: saying("info yields")},
		{name: "prefer legacy", cfg: preferLegacy, props: `SELECTOR: a=b`, rest: `DE: {nodeSelector: {c: d}}`, want: `DE: {nodeSelector: {a: b}}`, says: saying("warning in place of {c: d}")},
		{name: "keep legacy", v1: true, cfg: keepLegacy, props: `SELECTOR: a=b, TOLERATIONS: "NULL"`,
			want: `server: {customCheProperties: {SELECTOR: a=b, TOLERATIONS: "NULL"}, workspacePodNodeSelector: {a: b}}`, says: saying("warning will take effect")},
		{name: "invalid label", props: `SELECTOR: a=b c`, says: saying("error not a valid label value")},
		{name: "refused toleration", props: `TOLERATIONS: '[{"value":"v"}]'`, says: saying("error empty key")},
		{name: "map for a string", props: `SELECTOR: {a: b}`, says: saying("error is a map")},
		{name: "placeholder inside", props: `SELECTOR: "a=${A}"`, want: `DE: {nodeSelector: {a: "${A}"}}`, says: saying("warning no longer fills in ${A}")},
		{name: "placeholder for all", props: `SELECTOR: "${A}", TOLERATIONS: "[]"`, want: `components: {cheServer: {extraProperties: {SELECTOR: "${A}"}}}`, says: saying("warning [leftovers]", "info no value")},
		{name: "placeholder for an item", props: `SELECTOR: "a=b,${MORE}", TOLERATIONS: '[${T}]'`, says: saying("warning [leftovers]", "warning [leftovers]")},
		{name: "placeholder in broken JSON", props: `TOLERATIONS: '[{"key":"${K}"'`, says: saying("error broken JSON")},
		{name: "leftovers disabled", cfg: convert.Config{Disable: []string{"leftovers"}}, props: `SELECTOR: "${A}"`},
		{name: "quoted template", props: `CHE_METRICS_ENABLED: "{{ metrics }}", IDLE: $TIMEOUT`, says: saying("warning [leftovers]", "warning [leftovers]")},
		{name: "deletion", props: `TOLERATIONS: null`, want: `DE: {tolerations: null}`, says: saying("info becomes a null")},
		{name: "deletion beside its field", props: `SELECTOR: null`, rest: `DE: {nodeSelector: {a: b}}`, want: `DE: {nodeSelector: {a: b}}`, says: saying("info is given")},
		{name: "fallback release", v1: true, cfg: cheRelease("7.45"), props: `SELECTOR: a=b`, want: `server: {workspacePodNodeSelector: {a: b}}`, says: saying("info becomes")},
		{name: "release too old", v1: true, cfg: cheRelease("7.42"), props: `SELECTOR: a=b`, says: saying("warning needs Che 7.43")},
		{name: "v1 fields in v2", rest: `server: {workspacePodNodeSelector: {a: b}, workspacePodTolerations: []}`, want: `DE: {nodeSelector: {a: b}}`, says: saying("warning a v1 field", "info it is empty")},
		{name: "v1 names in v2 blocks", rest: `components: {cheServer: {workspacePodNodeSelector: {a: b}}}, DE: {workspacePodTolerations: [{key: a}]}`,
			want: `DE: {nodeSelector: {a: b}, tolerations: [{key: a}]}`, says: saying("warning a v1 field", "warning a v1 field")},
		{name: "v1 field twice", rest: `server: {workspacePodNodeSelector: {a: b}}, DE: {workspacePodNodeSelector: {a: b}}`,
			want: `DE: {nodeSelector: {a: b}}`, says: saying("warning a v1 field", "info it is removed")},
		{name: "v1 fields that disagree", rest: `server: {workspacePodNodeSelector: {a: b}}, DE: {workspacePodNodeSelector: {a: c}}`,
			says: saying("warning a v1 field", "error is {a: b}")},
		{name: "v1 field against v2", rest: `server: {workspacePodNodeSelector: {a: b}}, DE: {nodeSelector: {a: c}}`, says: saying("error is {a: c}")},
		{name: "v1 field against a property", props: `SELECTOR: a=c`, rest: `server: {workspacePodNodeSelector: {a: b}}`, says: saying("warning a v1 field", "error is {a: b}")},
		{name: "v1 field loses to a property", cfg: preferLegacy, props: `SELECTOR: c=d`, rest: `server: {workspacePodNodeSelector: {a: b}}`,
			want: `DE: {nodeSelector: {c: d}}`, says: saying("warning a v1 field", "warning in place of")},
		{name: "invalid v1 field", rest: `server: {workspacePodTolerations: [{key: a, operator: In}]}`, says: saying("error neither Equal nor Exists")},
		{name: "v1 map in v2", rest: `server: {customCheProperties: {SELECTOR: a=b}}`, says: saying("warning wrong place")},
	})
}

func TestPropertyPrecedence(t *testing.T) {
	server := func(members string) string { return "components: {cheServer: {" + members + "}}" }
	containers := func(list string) string { return "deployment: {containers: [" + list + "]}" }
	const selected = `DE: {nodeSelector: {a: b}}`
	checkPropertyCases(t, []propertyCase{
		{name: "env beats the map", v1: true, rest: `server: {customCheProperties: {SELECTOR: broken}, cheServerEnv: [{name: SELECTOR, value: a=x}, {name: SELECTOR, value: a=b}]}`,
			want: `server: {workspacePodNodeSelector: {a: b}}`, says: saying("warning overrode")},
		{name: "NULL hides the map", rest: server(`extraProperties: {SELECTOR: a=b}, ` + containers(`{env: [{name: SELECTOR, value: "NULL"}]}`)), want: " ", says: saying("info overrode")},
		{name: "bare container goes", rest: server(containers(`{name: che, env: [{name: SELECTOR, value: a=b}, {name: TOLERATIONS}]}`)), want: selected, says: saying("warning take effect", "info no value")},
		{name: "useful container stays", rest: server(containers(`{name: che, image: i, env: [{name: SELECTOR, value: a=b}]}`)),
			want: server(containers(`{name: che, image: i}`)) + ", " + selected, says: saying("warning take effect")},
		{name: "second container is not promoted", rest: server(containers(`{env: [{name: SELECTOR, value: a=b}]}, {env: [{name: SELECTOR, value: a=x}]}`)),
			want: server(containers(`{}, {env: [{name: SELECTOR, value: a=x}]}`)) + ", " + selected, says: saying("warning take effect", "warning wrong place")},
		{name: "valueFrom", rest: server(`extraProperties: {SELECTOR: a=b}, ` + containers(`{env: [{name: SELECTOR, valueFrom: {configMapKeyRef: {name: m, key: k}}}]}`)), says: saying("warning valueFrom")},
		{name: "variable reference", rest: server(containers(`{env: [{name: SELECTOR, value: "a=$(POOL)"}]}`)), says: saying("warning [leftovers]")},
		{name: "alias", props: `CHE_WORKSPACE_AGENT_DEV_INACTIVE__STOP__TIMEOUT__MS: "60000", IDLE: "60000"`, want: `DE: {secondsOfInactivityBeforeIdling: 60}`, says: saying("warning take effect")},
		{name: "alias differs", props: `CHE_INFRA_OPENSHIFT_PVC_QUANTITY: 1Gi, K_PVC_QUANTITY: 2Gi`, says: saying("error name one property")},
		{name: "lower case", props: `CHE_workspace_pod_node__selector: a=b`, want: selected, says: saying("warning take effect")},
		{name: "misspelt", props: `CHE_log_level: DEBUG, che.limits.workspace.idle.timeout: "1", CHE_WORKSPACE_AUTO_START: "true", CHE_OIDC_USERNAME_CLAIM: email`,
			says: saying("warning spelt CHE_LOG_LEVEL", "warning spelt CHE_LIMITS_WORKSPACE_IDLE_TIMEOUT", "warning no longer reads", "warning spelt CHE_OIDC_USERNAME__CLAIM")},
		{name: "left alone", props: `K_CLUSTER__ROLE__NAME: r, K_NAMESPACE_LABELS: a=b, CHE_OIDC_USERNAME__CLAIM: email, CHE_OF_MY_OWN: x, CHE_KEYCLOAK_USERNAME__CLAIM: email`},
		{name: "dead", props: `CHE_KEYCLOAK_ADMIN__PASSWORD: x, CHE_INFRA_OPENSHIFT_PVC_NAME: x`, says: saying("warning PASSWORD is dead", "warning NAME is dead")},
		{name: "key twice", props: `SELECTOR: a=b, SELECTOR: a=c`, cfg: keepLegacy, says: saying("error written twice")},
		{name: "map twice", rest: server(`extraProperties: {SELECTOR: a=b}, extraProperties: {X: "y"}`), says: saying("error is written twice")},
		{name: "harmless duplicate", rest: server(`extraProperties: {X: a}, extraProperties: {X: b}`)},
		{name: "anchor", rest: server(`extraProperties: &p {SELECTOR: a=b}`) + ", networking: {labels: *p}", says: saying("warning take effect", "error anchor")},
		{name: "wrong types", rest: server(`extraProperties: [a], ` + containers(`{env: [7, null, {name: [x]}]}`))},
	})
}

func TestPropertyValues(t *testing.T) {
	const effect = "warning take effect"
	storage := func(members string) string { return "DE: {storage: {" + members + "}}" }
	lists := func(members string) string { return "networking: {auth: {advancedAuthorization: {" + members + "}}}" }
	checkPropertyCases(t, []propertyCase{
		{name: "idle off", props: `IDLE: "0"`, want: `DE: {secondsOfInactivityBeforeIdling: -1}`, says: saying(effect)},
		{name: "idle under a minute", props: `IDLE: "1800"`, want: `DE: {secondsOfInactivityBeforeIdling: -1}`, says: saying("warning whole minutes")},
		{name: "idle unquoted, in a new block", v1: true, props: `IDLE: 900000, RUNNING: 3`,
			want: `devWorkspace: {enable: false, secondsOfInactivityBeforeIdling: 900, runningLimit: "3"}`, says: saying(effect, effect)},
		{name: "not a number", props: `IDLE: 30m`, says: saying("error not a whole number")},
		{name: "no equivalent", props: `IDLE: "9999999999999", CHE_LIMITS_WORKSPACE_RUN_TIMEOUT: "500", RUNNING: "0", K_PVC_STRATEGY: unique, K_NAMESPACE_DEFAULT: che`,
			says: saying("warning 9999999999999 ms", "warning 500 ms", "warning express 0", "warning per-workspace", "warning <username>")},
		{name: "only in v2", v1: true, props: `CHE_LIMITS_USER_WORKSPACES_COUNT: "3", K_USER__CLUSTER__ROLES: r`, says: saying("warning --to v2", "warning user.clusterRoles")},
		{name: "older running limit", cfg: cheRelease("7.59"), props: `RUNNING: "2"`, want: `components: {devWorkspace: {runningLimit: "2"}}`, says: saying(effect)},
		{name: "older running limit in use", rest: `components: {cheServer: {extraProperties: {RUNNING: "2"}}, devWorkspace: {runningLimit: "5"}}`, says: saying(`error runningLimit is "5"`)},
		{name: "strategy of the property", props: `K_PVC_QUANTITY: 5Gi, K_PVC_STRATEGY: per-workspace, K_PVC_STORAGE__CLASS__NAME: ""`,
			want: storage(`pvcStrategy: per-workspace, perWorkspaceStrategyPvcConfig: {claimSize: 5Gi}`), says: saying(effect, effect, "info no value")},
		{name: "strategy of the field", cfg: preferTyped, props: `K_PVC_QUANTITY: 5Gi, K_PVC_STRATEGY: per-workspace`, rest: storage(`pvcStrategy: common`),
			want: storage(`pvcStrategy: common, perUserStrategyPvcConfig: {claimSize: 5Gi}`), says: saying(effect, "info yields")},
		{name: "synonyms", props: `K_PVC_QUANTITY: 1024Mi, K_PVC_STRATEGY: common`, rest: storage(`pvcStrategy: per-user, perUserStrategyPvcConfig: {claimSize: 1Gi}`),
			want: storage(`pvcStrategy: per-user, perUserStrategyPvcConfig: {claimSize: 1Gi}`), says: saying("info repeats", "info repeats")},
		{name: "strategy unknown", props: `K_PVC_QUANTITY: 5Gi, K_PVC_STRATEGY: "${S}"`, says: saying("warning [leftovers]", "warning not known")},
		{name: "ephemeral", props: `K_PVC_QUANTITY: 5Gi`, rest: storage(`pvcStrategy: ephemeral`), says: saying("warning ephemeral")},
		{name: "early v2 storage", cfg: cheRelease("7.51"), props: `K_PVC_QUANTITY: 5Gi`, want: storage(`pvc: {claimSize: 5Gi}`), says: saying(effect)},
		{name: "early v1 storage", v1: true, cfg: cheRelease("7.52"), props: `K_PVC_QUANTITY: 5Gi`, rest: `storage: {pvcStrategy: per-workspace, pvcClaimSize: ''}`,
			want: `storage: {pvcStrategy: per-workspace, pvcClaimSize: 5Gi}`, says: saying(effect)},
		{name: "bad storage", props: `K_PVC_QUANTITY: 1GB, K_PVC_ACCESS__MODE: RWO`, says: saying("error quantity", "error access mode")},
		{name: "booleans", props: `CHE_DEBUG_SERVER: "True", CHE_METRICS_ENABLED: "True"`, want: `components: {cheServer: {debug: false}, metrics: {enable: true}}`, says: saying(`warning "True" as false`, "info becomes")},
		{name: "live conflict", v1: true, rest: `server: {cheLogLevel: INFO, customCheProperties: {CHE_LOG_LEVEL: DEBUG}}`, says: saying("error the property is the one in force")},
		{name: "roles", props: `K_USER__CLUSTER__ROLES: "b, a,"`, rest: `DE: {user: {clusterRoles: [a, c]}}`, want: `DE: {user: {clusterRoles: [a, c, b]}}`, says: saying("info becomes")},
		{name: "host equal", props: `CHE_HOST: h`, rest: `networking: {hostname: h}`, want: `networking: {hostname: h}`, says: saying("info repeats")},
		{name: "host not equal", cfg: preferLegacy, props: `CHE_HOST: h, CHE_KEYCLOAK_AUTH__SERVER__URL: u`, rest: `networking: {hostname: i}`, says: saying("warning differs", "warning not set")},
		{name: "authorization", props: `AUTH_DELIMITER: ";", AUTH_ALLOW__GROUPS: "cn=a,o=b; c", AUTH_DENY__USERS: d, AUTH_DENY__GROUPS: "NULL"`,
			want: lists(`allowGroups: ["cn=a,o=b", c], denyUsers: [d]`), says: saying("info allowGroups", "info denyUsers", "info no value")},
		{name: "authorization held back", props: `AUTH_ALLOW__USERS: a, AUTH_DENY__USERS: "${DENIED}"`, says: saying("warning together or not at all", "warning [leftovers]")},
		{name: "authorization overwritten", props: `AUTH_ALLOW__USERS: a`, rest: lists(`allowGroups: [g]`), says: saying("error is empty")},
		{name: "two ways to say no timeout", props: `IDLE: "0"`, rest: `DE: {secondsOfInactivityBeforeIdling: 0}`,
			want: `DE: {secondsOfInactivityBeforeIdling: 0}`, says: saying("info only repeats")},
		{name: "strategy takes a typed class along", v1: true, props: `K_PVC_STRATEGY: per-workspace`, rest: `storage: {workspacePVCStorageClassName: fast}`,
			want: `storage: {perWorkspaceStrategyPVCStorageClassName: fast, pvcStrategy: per-workspace}`,
			says: saying("warning workspacePVCStorageClassName moves to spec.storage.perWorkspaceStrategyPVCStorageClassName")},
		{name: "strategy takes a whole block along", props: `K_PVC_STRATEGY: per-workspace`,
			rest: `DE: {storage: {perUserStrategyPvcConfig: {claimSize: 9Gi, storageClass: fast, storageAccessMode: [ReadWriteMany]}}}`,
			want: `DE: {storage: {pvcStrategy: per-workspace, perWorkspaceStrategyPvcConfig: {claimSize: 9Gi, storageClass: fast, storageAccessMode: [ReadWriteMany]}}}`,
			says: saying("warning moves to")},
		{name: "an access mode stays with its class", props: `K_PVC_STRATEGY: per-workspace, K_PVC_STORAGE__CLASS__NAME: disk`,
			rest: `DE: {storage: {perUserStrategyPvcConfig: {claimSize: 9Gi, storageClass: nfs, storageAccessMode: [ReadWriteMany]}}}`,
			want: `DE: {storage: {pvcStrategy: per-workspace, perUserStrategyPvcConfig: {storageClass: nfs, storageAccessMode: [ReadWriteMany]},
				perWorkspaceStrategyPvcConfig: {claimSize: 9Gi, storageClass: disk}}}`,
			says: saying("warning stays behind", "warning take effect")},
		{name: "the workspaces' user is not the server's", v1: true, props: `K_POD_SECURITY__CONTEXT_RUN__AS__USER: "1000"`, says: saying("warning v1 has no field")},
		{name: "authorization deleted", props: `AUTH_ALLOW__USERS: null`, says: saying("warning which names")},
		{name: "suggestions", props: `K_WORKSPACE__START__TIMEOUT__MIN: "9", K_SERVICE__ACCOUNT__NAME: sa, CHE_FACTORY_DEFAULT__EDITOR: eclipse/che-theia/latest`,
			says: saying("warning startTimeoutSeconds: 540", "info keep the property", "warning its id over) [")},
	})
}

func TestPropertiesOfAConvertedCluster(t *testing.T) {
	// The conversion writes metrics.enable: false, which is not the author's word.
	c := propertyCase{v1: true, props: `CHE_METRICS_ENABLED: "true", CHE_LIMITS_USER_WORKSPACES_COUNT: "3"`}
	result := runOnFiles(t, convert.Config{To: "v2"}, convert.File{Name: "che.yaml", Data: []byte(c.input())})
	want := firstObject(t, []byte(`{components: {metrics: {enable: true}}, devEnvironments: {maxNumberOfWorkspacesPerUser: 3}}`))
	if got := firstObject(t, result.Files[0].Data).Get("spec"); !got.Equal(want) {
		t.Errorf("spec is %s; findings: %+v", got.JSON(), result.Findings)
	}
}

func TestSelectorKeepsItsOrder(t *testing.T) {
	for _, text := range []string{`zone=b, z=zone,b=c`, `{"zone": "b", "z":"zone","b":"c"}`} {
		c := propertyCase{props: "SELECTOR: '" + text + "'"}
		out := runOnFiles(t, convert.Config{}, convert.File{Name: "che.yaml", Data: []byte(c.input())}).Files[0].Data
		if got := string(firstObject(t, out).Get("spec", "devEnvironments", "nodeSelector").JSON()); got != `{"zone":"b","z":"zone","b":"c"}` {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestNoPasswordReachesAFinding(t *testing.T) {
	const url = "https://me:hunter2@example.com"
	names := []string{"CHE_WORKSPACE_HTTP__PROXY", "CHE_OIDC_AUTH__SERVER__URL", "CHE_WORKSPACE_DEVFILE__REGISTRY__URL", "CHE_FACTORY_DEFAULT__EDITOR", "CHE_KEYCLOAK_ADMIN__PASSWORD"}
	c := propertyCase{props: strings.Join(names, ": '"+url+"', ") + ": hunter2"}
	result := runOnFiles(t, convert.Config{},
		convert.File{Name: "che.yaml", Data: []byte(c.input())}, convert.File{Name: "che.env", Data: []byte(strings.Join(names, "="+url+"\n"))})
	if text := fmt.Sprint(result.Findings); len(propertyFindings(result)) != 9 || strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

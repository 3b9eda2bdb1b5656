package main

import (
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-jsonnet/formatter"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/generators"
)

// dice make input that no golden case has, the same on each run.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(5, 5))} }

// pick chooses among words separated by "|".
func (d dice) pick(words string) string {
	all := strings.Split(words, "|")
	return all[d.IntN(len(all))]
}

// mostly picks a usual word, and now and then an odd one.
func (d dice) mostly(usual, odd string) string {
	if d.IntN(12) == 0 {
		return d.pick(odd)
	}
	return d.pick(usual)
}

func (d dice) list(least, most int, separator string, item func() string) string {
	items := make([]string, least+d.IntN(most-least+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func (d dice) selector() string {
	key := func() string {
		return d.mostly("a|b|pool|example.com/c|B_1", "|A.com/x|a/b/c|-a|é|${K}|a..b/c|"+strings.Repeat("k", 64))
	}
	value := func() string {
		return d.mostly("x|yes|1.20||${V:=a,b}|p-${<&>}", "a b|a=b|x-|${}|$V|${a{b}|${\u2028\u007f\t}")
	}
	if d.IntN(3) == 0 {
		return "{" + d.list(0, 3, d.mostly(",| , ", ",,| "), func() string {
			return toJSON(key()) + ":" + d.mostly(toJSON(value()), `null|1|true|{}|'x'|"\u0078"|"\x"`)
		}) + d.mostly("}|}\n", "|,}|}}")
	}
	return d.list(0, 3, d.pick(",|, |,,"), func() string { return d.mostly(key()+d.pick("=| = ")+value(), `NULL|a|"a=b"|${ALL}`) }) + d.pick("|,|\n")
}

func (d dice) tolerations() string {
	one := func() string {
		return "{" + d.mostly(`"key":"k"|"key":"k","value":"v"|"operator":"Exists"|"value":null, "key":"${K}","operator":"Equal"`,
			`|"Key":"k"|"key":"a b"|"key":"k","key":"j"|"key":"k","key":"k"|"operator":"Exists","value":"v"|"key":"k","operator":"In"|"key":"k","value":1|key:"k"`) +
			d.mostly(`|,"effect":"NoSchedule"|,"effect":"NoExecute","tolerationSeconds":`+d.mostly(`0|-5|"30"|" 30 "|null|""|4000000000000`, `1.0|1e2|030|+1|"30s"|true|${S}|"030"`),
				`,"effect":"x"|,"tolerationSeconds":1|,"effect":"${E}"|,`) + "}"
	}
	return d.mostly("["+d.list(0, 2, ",\n", one)+"]", `|NULL|null|[null]|[]x|[|`+one()+`|"[]"|[${T}]`)
}

func (d dice) terms(least int) string {
	expression := func() string {
		return "{key: " + d.mostly("a|b|c", "d|e|f|'${K}'|'${L}'|'a b'") + ", operator: " + d.mostly(
			"In, values: [x]|In, values: [z, x]|In, values: ['3', z]|NotIn, values: [x]|Exists|DoesNotExist|Gt, values: ['2']|Lt, values: ['4']",
			strings.Repeat("In, values: ['${V}']|Lt, values: ['0']|NotIn, values: ['3']|", 3)+"In|Gt, values: [big]|Exists, value: x") + "}"
	}
	return "[" + d.list(least, 3, ", ", func() string {
		return "{matchExpressions: [" + d.list(1, 2, ", ", expression) + "]" + d.pick("|||, matchFields: [{key: metadata.name, operator: In, values: [n1]}]") + "}"
	}) + "]"
}

func TestLibraryReadsTextAsGoDoes(t *testing.T) {
	d := newDice()
	var calls []call
	for range 120 {
		calls = append(calls, namespaceCall(d.mostly("team|a-${B}", "A|a.b|"), d.selector(), ""), namespaceCall("team", "", d.tolerations()))
	}
	verify(t, calls...)
}

func TestLibraryMigratesAsGoDoes(t *testing.T) {
	d := newDice()
	var calls []call
	for range 120 {
		setting := func(format string) func() string {
			return func() string {
				name, value := d.mostly("NODE__SELECTOR", "node__selector|NODE_SELECTOR"), d.mostly("a=x|NULL|"+d.selector(), "$(X)|{{ x }}")
				if d.IntN(2) == 0 {
					name, value = "TOLERATIONS__JSON", d.tolerations()
				}
				return strings.NewReplacer("NAME", "CHE_WORKSPACE_POD_"+name, "VALUE", d.mostly(toJSON(value), "null")).Replace(format)
			}
		}
		properties := "{" + d.list(0, 2, ", ", setting("NAME: VALUE")) + "}"
		env := "[" + d.pick("|{name: OTHER}, ") + d.list(0, 2, ", ", setting(d.mostly("{name: NAME, value: VALUE}", "{name: NAME, valueFrom: {secretKeyRef: {}}}"))) + "]"
		selector := d.pick("{}|null|{a: x}")
		misplaced := func() string {
			return d.pick("||workspacePodNodeSelector: " + d.mostly("{a: x}, ", "{b: z}, |{}, |a=x, ") + "|workspacePodTolerations: [{key: k}], ")
		}
		spec := "v1, spec: {server: {customCheProperties: " + properties + ", cheServerEnv: " + env + ", workspacePodNodeSelector: " + selector + "}}"
		if d.IntN(2) == 0 {
			spec = "v2, spec: {" + d.pick("|devEnvironments: {"+misplaced()+"nodeSelector: "+selector+"}, ") + d.mostly("", "server: {"+misplaced()+"}, ") +
				"components: {cheServer: {" + misplaced() + "extraProperties: " + properties + ", deployment: {containers: [{" + d.pick("|name: che, |image: i, ") + "env: " + env + "}" + d.pick("|, {name: b}") + "]}}}}"
		}
		calls = append(calls, cheCall(objectsIn("{kind: CheCluster, metadata: {name: che}, apiVersion: org.eclipse.che/" + spec + "}")[0], d.pick("||typed|legacy")))
	}
	verify(t, calls...)
}

func TestLibraryLeavesPropertiesAsGoDoes(t *testing.T) {
	d := newDice()
	var calls []call
	for range 100 {
		server := d.pick("||cheFlavor: codeready, |cheFlavor: devspaces, |cheImageTag: 7.42.0, |cheImageTag: 7.4, |cheImageTag: 7.43.1, |cheImageTag: 2.15-3, |cheImageTag: next, |" +
			"cheImage: 'r:5000/che:3.4', |cheImage: r/crw/server, |dashboardImage: 'r/che-dashboard:7.30.0', |dashboardImage: 'r/mine:2.1', |" +
			"cheImageTag: nightly, |dashboardImage: 'r/che-dashboard:nightly', |dashboardImage: 'r/mine:nightly', |dashboardImage: r/che-keycloak, ")
		block := d.mostly("", "devWorkspace: {enable: false}, |devWorkspace: {enable: false, runningLimit: '2'}, |devWorkspace: {enable: true}, |devWorkspace: {enable: false, env: null}, ")
		status := d.mostly("", "cheVersion: 7.60.0|cheVersion: 6.19.0|keycloakProvisioned: true")
		other := d.mostly("x", "$(NAME)|$$(NAME)|${NAME}|-Dx=$NAME|$(NAME_2)")
		text := "{kind: CheCluster, apiVersion: org.eclipse.che/v1, metadata: {name: " + d.mostly("che", "codeready-workspaces") + "}, status: {" + status + "}, " +
			"spec: {" + block + "server: {" + server + "customCheProperties: {NAME: '" + d.mostly("a=b", "a=${OTHER}|a=${ELSE}") + "', OTHER: '" + other + "'}}}}"
		calls = append(calls, cheCall(objectsIn(strings.ReplaceAll(text, "NAME", "CHE_WORKSPACE_POD_NODE__SELECTOR"))[0], ""))
	}
	verify(t, calls...)
}

// Each field of v1 may be a sign of the old engine, or outweigh one.
func TestLibraryTellsTheEngineAsGoDoes(t *testing.T) {
	var schema struct {
		Properties map[string]struct {
			Properties map[string]struct{ Properties object }
		}
	}
	must(t, json.Unmarshal([]byte(readTree(t, filepath.Join(repoRoot, "schemas"))["checluster-v1.json"]), &schema))
	var calls []call
	for block, fields := range schema.Properties["spec"].Properties {
		for name := range fields.Properties {
			for _, sign := range []string{"", ", auth: {openShiftoAuth: true}"} {
				cluster := objectsIn("{apiVersion: org.eclipse.che/v1, kind: CheCluster, metadata: {name: che}, " +
					"spec: {server: {customCheProperties: {CHE_WORKSPACE_POD_NODE__SELECTOR: a=b}}" + sign + "}}")[0]
				var empty any = object{}
				if name == "cheServerEnv" {
					empty = []any{}
				}
				must(t, unstructured.SetNestedField(cluster, empty, "spec", block, name))
				calls = append(calls, cheCall(cluster, ""))
			}
		}
	}
	if len(calls) < 200 {
		t.Fatalf("the schema gave only %d calls", len(calls))
	}
	verify(t, calls...)
}

func TestLibraryMergesAffinityAsGoDoes(t *testing.T) {
	d := newDice()
	var calls []call
	for range 80 {
		affinity := d.pick("|affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " + d.terms(1) + "}}}, ")
		tolerations := func() string {
			return "tolerations: [" + d.list(0, 2, ", ", func() string {
				return d.pick("{operator: Exists}|{key: k, operator: Exists, effect: NoSchedule}|{key: k, value: v}|{key: k, value: v, effect: NoSchedule}")
			}) + "]"
		}
		pod := "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {" + affinity + d.pick("||nodeSelector: {a: x}, ") + tolerations() +
			", volumes: [{persistentVolumeClaim: {claimName: d}}]}}"
		dataset := "{apiVersion: data.fluid.io/v1alpha1, kind: Dataset, metadata: {name: d}, spec: {" + tolerations() +
			", nodeAffinity: {required: {nodeSelectorTerms: " + d.mostly(d.terms(1), "[]|[{}]") + "}}}}"
		calls = append(calls, fluidCall(objectsIn(pod)[0], objectsIn(dataset)[0]))
	}
	verify(t, calls...)
}

func TestLibrarySplitsClassesAsGoDoes(t *testing.T) {
	known, err := evaluate("std.objectFields((import 'berth/internal/provisioners.libsonnet').known)")
	must(t, err)
	names := []string{"example.com/disk"}
	for _, name := range known.([]any) {
		names = append(names, name.(string))
	}

	d := newDice()
	var calls []call
	for _, provisioner := range names {
		for i := range 2 + 4*len(generators.LookupProvisioner(provisioner).ZoneKeys) {
			term := func() string {
				return "{matchLabelExpressions: [" + d.pick("|{key: disk, values: [ssd]}, ") + "{key: " +
					d.mostly("topology.kubernetes.io/zone|failure-domain.beta.kubernetes.io/zone|topology.gke.io/zone", "rack|topology.kubernetes.io/region|topology.k8s.aws/zone-id") + ", values: " + d.mostly("[a, b]|[b, C_1]", "[a_b, a-b]|['a b']|[b-dc1]|[use1-az1]|[c]") + "}]}"
			}
			class := "{apiVersion: storage.k8s.io/" + []string{"v1", "v1beta1"}[i%2] + ", kind: StorageClass, provisioner: " + provisioner +
				", metadata: {name: ssd, uid: u, " + d.mostly("", "namespace: db, ") + "labels: {a: b}, annotations: {storageclass.kubernetes.io/is-default-class: 'true'" + d.pick("|, note: kept") + "}}" +
				", parameters: {" + d.pick("|type: fast|Zones: 'a, b'|availability: a|availability: nova|volumeTopology: zonal|zoneId: 'a,b', type: fast|replication-type: Regional-PD|skuName: Premium_ZRS|type: cloud_regional_disk_auto") + "}" +
				d.pick("|, volumeBindingMode: WaitForFirstConsumer") + ", allowedTopologies: [" + d.list(0, min(i, 2), ", ", term) + "]}"
			cluster := "{apiVersion: operator.m3db.io/v1alpha1, kind: M3DBCluster, metadata: {name: m}, spec: {dataDirVolumeClaimTemplate: {spec: {" + d.pick("|storageClassName: ssd") +
				"}}, isolationGroups: [{name: g, nodeAffinityTerms: [{key: topology.kubernetes.io/zone, values: [b]}]}, {name: h" +
				d.pick("|, storageClassName: other|, nodeAffinityTerms: [{key: topology.kubernetes.io/zone, values: ['$(Z)']}]|, nodeAffinityTerms: [{key: topology.gke.io/zone, values: [a]}]") + "}]}}"
			cfg := convert.Config{Zones: []string{"b", "a"}, ZoneKey: d.mostly("", "rack|example.com/zone|topology.kubernetes.io/zone|topology.kubernetes.io/region|topology.k8s.aws/zone-id")}
			calls = append(calls, storageCalls(objectsIn(class)[0], objectsIn(cluster), cfg)...)
		}
	}
	for _, expression := range []string{"{key: topology.kubernetes.io/zone, values: ['1']}", "{key: topology.kubernetes.io/zone}", "{values: [a]}", "{key: '', values: [a]}"} {
		class := "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: disk.csi.azure.com, metadata: {name: ssd}, allowedTopologies: [{matchLabelExpressions: [" + expression + "]}]}"
		calls = append(calls, storageCalls(objectsIn(class)[0], nil, convert.Config{Zones: []string{"a"}})...)
	}
	verify(t, calls...)
}

func TestLibraryMixins(t *testing.T) {
	const che = `{ pool:: 'a', metadata: { name: $.pool }, spec: { note:: 'hidden', devEnvironments: { nodeSelector: { a: $.pool }, tolerations: [{ key: 'old' }] },
		components: { cheServer: { extraProperties: { CHE_WORKSPACE_POD_NODE__SELECTOR: 'NULL' } } } } }`
	var calls []call
	for expression, want := range map[string]string{
		"berth.che.v1.withNodeSelector({ a: 'b' }) + berth.che.v1.withTolerations({ key: 'k' })":                    "{server: {workspacePodNodeSelector: {a: b}, workspacePodTolerations: [{key: k}]}}",
		"berth.che.v1.withNodeSelectorMixin('a=b') + berth.che.v1.withTolerationsMixin([])":                         "{server: {workspacePodNodeSelector: {a: b}, workspacePodTolerations: []}}",
		"berth.che.migrate(che) + berth.che.v2.withNodeSelector({}) + berth.che.v2.withTolerations([{ key: 'k' }])": "{devEnvironments: {nodeSelector: {}, tolerations: [{key: k}]}}",
		"berth.che.migrate(che) + berth.che.v2.withNodeSelectorMixin({ b: 'c' }) + berth.che.v2.withTolerationsMixin({ key: 'k' }) + " +
			"{ pool:: 'late', spec+: { components+: { note: $.spec.note } } }": "{components: {note: hidden}, devEnvironments: {nodeSelector: {a: late, b: c}, tolerations: [{key: old}, {key: k}]}}",
		"{ spec: { environmentList: [{ nodeSelector: { a: 'b' } }] } } + berth.crownlabs.withNodeSelector(' any ')": "{environmentList: [{nodeSelector: {}}]}",
		"berth.crownlabs.withNodeSelector({})": "{nodeSelector: {}}",
	} {
		calls = append(calls, call{expression: "local che = " + che + "; (" + expression + ").spec", want: objectsIn(want)[0]})
	}
	verify(t, calls...)
}

func TestLibraryErrorsNameTheValue(t *testing.T) {
	const legacy = "berth.che.migrate({ spec: { server: { workspacePodNodeSelector: { a: 'c' }, customCheProperties: "
	for expression, want := range map[string]string{
		legacy + "{ CHE_WORKSPACE_POD_TOLERATIONS__JSON: '[{\"key\":\"k\",}]' } } } })": "CHE_WORKSPACE_POD_TOLERATIONS__JSON: broken JSON at `[{\"key\":\"k\",}",
		legacy + "{ CHE_WORKSPACE_POD_NODE__SELECTOR: 'a=b' } } } })":                   `it gives {"a": "b"}, but spec.server.workspacePodNodeSelector is {"a": "c"}`,
		legacy + "[] } } })": "spec.server.customCheProperties: must be of type object",
		"{ apiVersion: 'org.eclipse.che/v1' } + berth.che.v2.withNodeSelector('a=b')":                                                                      `che.v2: this mixin is for org.eclipse.che/v2, but the object is "org.eclipse.che/v1"`,
		"berth.che.v1.withTolerationsMixin([]) + { apiVersion: 'org.eclipse.che/v2' }":                                                                     "che.v1: this mixin is for",
		"berth.che.v1.withTolerations([]) + berth.che.v2.withTolerations([])":                                                                              "this mixin is for",
		"{ spec: { server: {} } } + berth.che.v2.withNodeSelectorMixin('a=b')":                                                                             "che.v2: this mixin is for",
		"berth.che.migrate({ spec: { server: { customCheProperties: { CHE_WORKSPACE_POD_NODE__SELECTOR: 'a=b' } } } } + berth.che.v2.withTolerations([]))": "che.v2: this mixin is for",
		"{ kind: 'Deployment' } + berth.che.v2.withNodeSelector('a=b')":                                                                                    "must be a CheCluster, not Deployment",
		"{ kind: 'Instance' } + berth.crownlabs.withNodeSelector('a=b')":                                                                                   "must be a Template, not Instance",
		"{ apiVersion: 'template.openshift.io/v1' } + berth.crownlabs.withNodeSelector('a=b')":                                                             "not of crownlabs.polito.it",
		"berth.che.migrate([])":                                  "cheCluster: must be a CheCluster, not array",
		"berth.che.v2.withNodeSelector({ gpu: true })":           `nodeSelector: the value of "gpu" is true, which is not a string`,
		"berth.che.v2.withTolerations([{ key: 'k' }, { k: 1 }])": `tolerations: toleration 2: unknown field "k"`,
		"berth.namespace.annotations(tolerations={ key: 'k', effect: 'NoExecute', tolerationSeconds: '9007199254740993' })":      "cannot hold exactly",
		"berth.storage.perZone({ kind: 'StorageClass', metadata: { name: 'a' } }, 'b')":                                          `zones: "b" is not an array`,
		"berth.storage.rewireM3DB({ kind: 'StorageClass' }, {})":                                                                 "cluster: must be a M3DBCluster, not StorageClass",
		"berth.storage.perZone({ kind: 'StorageClass', metadata: { name: 'a' }, allowVolumeExpansion: 'yes' })":                  "allowVolumeExpansion is not a boolean",
		"berth.crownlabs.withNodeSelector(null)":                                                                                 "selector: null selects nothing",
		"berth.crownlabs.withNodeSelector({}, 'env')":                                                                            `layout: "env" is neither`,
		"berth.fluid.requireAffinity({ kind: 'Service' }, {})":                                                                   `workload: its kind is "Service"`,
		"berth.fluid.requireAffinity({ kind: 'Pod' }, { kind: 'Dataset', spec: { mounts: [{ mountPoint: 'dataset://a/b' }] } })": "only refers to dataset://a/b",
	} {
		if _, err := evaluate(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

func TestLibraryIsFormattedAndSelfContained(t *testing.T) {
	library := generators.JsonnetLibrary()
	must(t, fs.WalkDir(library, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(library, name)
		must(t, err)
		formatted, err := formatter.Format(name, string(data), formatter.DefaultOptions())
		if formatted != string(data) {
			t.Errorf("%s needs jsonnetfmt", name)
		}
		if outside := regexp.MustCompile(`std\.(native|extVar|parseYaml)|import '\.\./`).Find(data); outside != nil {
			t.Errorf("%s uses %s", name, outside)
		}
		return err
	}))
}

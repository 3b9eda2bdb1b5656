package validate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/testfiles"
)

// check returns the rule's findings, each as "severity field: message; advice".
func findings(t *testing.T, cfg convert.Config, input string, with ...string) []string {
	t.Helper()
	in := convert.Input{Files: []convert.File{{Name: "in.yaml", Data: []byte(input)}}}
	for _, text := range with {
		in.With = append(in.With, convert.File{Name: "crd.yaml", Data: []byte(text)})
	}
	return checkInput(t, cfg, in)
}

func checkInput(t *testing.T, cfg convert.Config, in convert.Input) (found []string) {
	t.Helper()
	res, err := convert.Run(cfg, in)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range res.Findings {
		if f.Rule == "schema" || f.Rule == "syntax" {
			found = append(found, fmt.Sprintf("%s %s: %s; %s", f.Severity, f.Field, f.Message, f.Advice))
		}
	}
	return found
}

// expect takes each wanted finding as its start, then "...", then a later part.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w string) bool {
		start, part, _ := strings.Cut(w, "...")
		return strings.HasPrefix(g, start) && strings.Contains(g, part)
	}) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func upstream(t *testing.T, name string) string {
	t.Helper()
	return testfiles.Read(t, testfiles.Upstream(t, name))
}

var check = convert.Config{Check: true}

func object(apiVersion, kind, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: it}\n%s\n", apiVersion, kind, rest)
}

func TestBuiltIn(t *testing.T) {
	v1 := func(rest string) string { return object("org.eclipse.che/v1", "CheCluster", rest) }
	v2 := func(rest string) string { return object("org.eclipse.che/v2", "CheCluster", rest) }
	for _, c := range []struct{ name, input, want string }{
		{"nulls", v2("spec: {networking: null, devEnvironments: {nodeSelector: {a: null}}}"), ""},
		{"null item", v2("spec: {devEnvironments: {tolerations: [null]}}"), "error spec.devEnvironments.tolerations[0]"},
		{"placeholders", v2(`spec: {devEnvironments: {startTimeoutSeconds: "${M}0", nodeSelector: $S, imagePullPolicy: $(P)}}`), ""},
		{"YAML 1.1 boolean", v2("spec: {devEnvironments: {nodeSelector: {gpu: yes}}}"), "error spec.devEnvironments.nodeSelector.gpu...in quotes"},
		{"fraction", v2("spec: {devEnvironments: {startTimeoutSeconds: 1.5}}"), "error spec.devEnvironments.startTimeoutSeconds...whole number"},
		{"empty text for a number", v2(`spec: {devEnvironments: {startTimeoutSeconds: ""}}`), "error spec.devEnvironments.startTimeoutSeconds"},
		{"status", v2("spec: {}\nstatus: {postgresVersion: 13}"), ""},
		{"misspelt kind", object("storage.k8s.io/v1", "Storageclass", ""), "warning kind...did you mean StorageClass?"},
		{"somebody else's kind", object("v2", "pod", ""), ""},
		{"misspelt spec", v2("Spec: {}"), "warning Spec...did you mean spec?"},
		{"required", v1("spec: {devWorkspace: {runningLimit: '2'}}"), "error spec.devWorkspace...enable is missing"},
		{"required but misspelt", v1("spec: {devWorkspace: {enabled: true}}"), "warning spec.devWorkspace.enabled...did you mean enable?"},
		{"required in a patch", "apiVersion: org.eclipse.che/v1\nkind: CheCluster\nspec: {devWorkspace: {runningLimit: '2'}}", ""},
		{"patch with no kind", "spec: {devWorkspace: {runningLimit: 2}}", "error spec.devWorkspace.runningLimit"},
		{"somebody else's patch", "spec: {replicas: 2}", ""},
		{"another version", object("org.eclipse.che/v3", "CheCluster", "spec: {x: 1}"), ""},
		{"beyond placement", object("operator.m3db.io/v1alpha1", "M3DBCluster", "spec: {newInSomeRelease: 1}"), ""},
		{"near placement", object("operator.m3db.io/v1alpha1", "M3DBCluster", "spec: {isolationGroup: []}"), "warning spec.isolationGroup...isolationGroups?"},
		{"both layouts", object("crownlabs.polito.it/v1alpha2", "Template", "spec: {nodeSelector: {}, environmentList: [{nodeSelector: {a: 1}}]}"), "error spec.environmentList[0].nodeSelector.a"},
		{"config", object("berth/v1", "Migration", "spec: {cheRelease: 7.60, zones: 'a,b', splitClass: [a]}"), "warning spec.splitClass...splitClasses?"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, findings(t, check, c.input), slices.DeleteFunc([]string{c.want}, func(s string) bool { return s == "" })...)
		})
	}
}

func TestAWrongTypeDoesNotShowTheValue(t *testing.T) {
	got := findings(t, check, object("org.eclipse.che/v1", "CheCluster", "spec: {server: {proxyPassword: 424242}}"))
	if expect(t, got, "error spec.server.proxyPassword"); strings.Contains(fmt.Sprint(got), "424242") {
		t.Error(got)
	}
}

func TestMigrationChecksOnlyWhatItChanges(t *testing.T) {
	const typo = "spec: {server: {cheHots: h%s}}"
	expect(t, findings(t, convert.Config{}, object("org.eclipse.che/v1", "CheCluster", fmt.Sprintf(typo, ""))))
	changed := fmt.Sprintf(typo, ", customCheProperties: {CHE_LOG_LEVEL: DEBUG}")
	expect(t, findings(t, convert.Config{}, object("org.eclipse.che/v1", "CheCluster", changed)), "warning spec.server.cheHots")
}

func TestFieldsOfAnOlderRelease(t *testing.T) {
	input := object("org.eclipse.che/v2", "CheCluster", "spec: {components: {database: {externalDb: true}}}")
	expect(t, findings(t, convert.Config{Check: true, CheRelease: "7.67"}, input))
	expect(t, findings(t, convert.Config{Check: true, CheRelease: "7.68"}, input), "warning spec.components.database")
}

func widgetCRD(spec string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `spec: {group: example.com, names: {kind: Widget}, versions: [{name: v0, served: false},
  {name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: `+spec+`}}}}]}`)
}

func TestCRDKeywords(t *testing.T) {
	const choice = `{type: object, properties: {a: {type: integer}, b: {type: integer}}, oneOf: [{required: [a]}, {required: [b]}]}`
	for _, c := range []struct{ name, schema, good, bad, want string }{
		{"pruned", `{type: object}`, `{}`, `{a: 1}`, "warning spec.a"},
		{"preserved", `{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {name: {type: string}}}`, `{names: 1}`, `{name: 1}`, "error spec.name"},
		{"preserved by a list", `{type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object, properties: {a: {type: object}}}}`, `[{id: 1}]`, `[{a: {id: 1}}]`, "warning spec[0].a.id"},
		{"preserved by an outer list", `{type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: array, items: {type: object}}}`, `[[{id: 1}]]`, `[[1]]`, "error spec[0][0]"},
		{"preserved by a map's values", `{type: object, additionalProperties: {type: object, x-kubernetes-preserve-unknown-fields: true}}`, `{a: {id: 1}}`, `{a: 1}`, "error spec.a"},
		{"int or string", `{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: "%$"}`, `5`, `five`, "error spec...pattern"},
		{"embedded", `{type: object, x-kubernetes-embedded-resource: true}`, `{kind: A, metadata: {name: a}}`, `{data: 1}`, "warning spec.data"},
		{"defaulted", `{type: object, required: [a, b, b], properties: {a: {type: string, default: x}, b: {type: string}}}`, `{b: x}`, `{a: x}`, "error spec...spec.b is missing"},
		{"nullable", `{type: array, items: {type: string, nullable: true, enum: [a, a]}}`, `[null, a]`, `[b]`, "error spec[0]"},
		{"exclusive", `{type: number, minimum: 0, exclusiveMinimum: true}`, `0.5`, `0`, "error spec...> 0"},
		{"format", `{type: string, format: duration, maxLength: 5}`, `1h30m`, `1h30m5s`, "error spec...length"},
		{"one of", choice, `{a: 1, b: null}`, `{a: 1, b: 2}`, "error spec"},
		{"one of with a placeholder", choice, `{a: "${A}"}`, `{}`, "error spec"},
		{"list length", `{type: array, maxItems: 1, items: {type: integer}}`, `["${A}"]`, `[1, 2]`, "error spec...maximum 1"},
		{"reference", `{type: string, $ref: "other.json"}`, `a`, `1`, "error spec"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, findings(t, check, object("example.com/v1", "Widget", "spec: "+c.good), widgetCRD(c.schema)))
			expect(t, findings(t, check, object("example.com/v1", "Widget", "spec: "+c.bad), widgetCRD(c.schema)), c.want)
		})
	}
}

func TestCRDShapes(t *testing.T) {
	widget := object("example.com/v1", "Widget", "spec: {size: big, extra: 1}")
	const size = `{type: object, properties: {size: {type: integer}}}`
	expect(t, findings(t, check, widget+"---\n"+widgetCRD(size)), "error spec.size", "warning spec.extra")
	expect(t, findings(t, check, strings.Replace(widget, "/v1", "/v0", 1), widgetCRD(size)), "warning apiVersion...does not serve v0")
	expect(t, findings(t, check, widget+"---\n"+widget, widgetCRD(`{type: thing}`)), "warning ...cannot be used")
	expect(t, findings(t, check, widget, object("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition",
		`spec: {group: example.com, names: {kind: Widget}, version: v1, validation: {openAPIV3Schema: {properties: {spec: `+size+`}}}}`)), "error spec.size")
}

func TestAFoundCRDChecksOnlyPlacement(t *testing.T) {
	crd := convert.File{Name: "crd.yaml", Found: true, Data: []byte(widgetCRD(`{type: object, required: [name], properties: {name: {type: string},
  size: {type: integer}, nodeSelector: {type: object, additionalProperties: {type: string}}, tolerations: {type: array}}}`))}
	beside := func(crd convert.File, text string, with ...convert.File) []string {
		return checkInput(t, check, convert.Input{Files: []convert.File{crd, {Name: "in.yaml", Data: []byte(text)}}, With: with})
	}
	widget := object("example.com/v1", "Widget", "spec: {size: big, extra: 1, nodeSelector: {gpu: true}, toleration: [], pod: {affinity: {}}}")
	placement := []string{"error spec.nodeSelector.gpu", "warning spec.toleration...tolerations?", "warning spec.pod"}
	expect(t, beside(crd, widget), placement...)
	expect(t, beside(crd, strings.Replace(widget, "/v1", "/v0", 1)))
	expect(t, beside(convert.File{Name: "crd.yaml", Found: true, Data: []byte(widgetCRD(`{type: thing}`))}, widget))

	all := slices.Concat([]string{"error spec.size", "warning spec.extra"}, placement, []string{"error spec...spec.name is missing"})
	expect(t, beside(convert.File{Name: "crd.yaml", Data: crd.Data}, widget), all...)
	expect(t, beside(crd, widget, convert.File{Name: "live/crd.yaml", Found: true, Data: crd.Data}), all...)

	crd.Data = []byte(strings.NewReplacer("example.com", "org.eclipse.che", "Widget", "CheCluster").Replace(string(crd.Data)))
	expect(t, beside(crd, object("org.eclipse.che/v1", "CheCluster", "spec: {name: a, size: big}")), "error spec.size")
}

func TestRealCRDs(t *testing.T) {
	legacy := object("org.eclipse.che/v1", "CheCluster", "spec: {server: {customCheProperties: {CHE_WORKSPACE_POD_NODE__SELECTOR: a=b}}}")
	old, first, newest := upstream(t, "crds/checluster-7.42.0.yaml"), upstream(t, "crds/checluster-7.43.0.yaml"), upstream(t, "crds/checluster-7.121.0.yaml")
	expect(t, findings(t, convert.Config{}, legacy, old), "error spec.server.workspacePodNodeSelector...--che-release")
	expect(t, findings(t, convert.Config{}, legacy, first))
	expect(t, findings(t, convert.Config{To: "v2"}, legacy, first), "error apiVersion...does not serve v2")
	expect(t, findings(t, convert.Config{To: "v2"}, legacy, newest))

	m3db := upstream(t, "origins/m3db.yaml")
	expect(t, findings(t, convert.Config{}, m3db))
	expect(t, findings(t, convert.Config{}, m3db, upstream(t, "crds/m3dbcluster-v0.14.0.yaml")), "warning spec.dataDirVolumeClaimTemplate.metadata.name")
	expect(t, findings(t, check, upstream(t, "origins/fluid.yaml"), upstream(t, "crds/fluid-dataset-v1.0.8.yaml"), upstream(t, "crds/fluid-alluxioruntime-v1.0.8.yaml")))
	expect(t, findings(t, check, object("workspace.devfile.io/v1alpha2", "DevWorkspace", "spec: {started: true, template: {components: [{name: a, volume: {}}, {name: b}]}}"),
		upstream(t, "crds/devworkspace-v0.42.0.yaml")), "error spec.template.components[1]")
}

func TestReportedMistakes(t *testing.T) {
	expect(t, findings(t, check, testfiles.Read(t, testfiles.Own("reports/che-patch-misspelt-path/input.yaml"))),
		"warning spec.devEnvironment:...did you mean devEnvironments?", "warning spec.devEnvironment.storage.pvc...perUserStrategyPvcConfig")
	expect(t, findings(t, check, testfiles.Read(t, testfiles.Own("reports/che-v1-field-in-v2-list/input.yaml"))))
}

func TestPublicPatches(t *testing.T) {
	expect(t, findings(t, check, upstream(t, "public/che-v2-patch-wrong-case.yaml")), "warning spec.devEnvironments.StartTimeoutSeconds...did you mean startTimeoutSeconds?")
	expect(t, findings(t, check, upstream(t, "public/che-v2-patch-spec-only.yaml")))
}

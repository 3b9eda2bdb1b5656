package main

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	migrationConfig = "apiVersion: berth/v1\nkind: Migration\n"
	checkOnlyConfig = "apiVersion: berth/v1\nkind: Check\nmetadata: {name: gate}\n"
	bystander       = "# A comment\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\ndata:\n  text: >\n    folded\n      deeper\n"
	fromBuild       = "kustomize.config.k8s.io/id: x"
)

func legacyItem(selector, annotations string) string {
	return "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata:\n  name: che\n  annotations: {" + annotations + "}\n" +
		"spec:\n  components:\n    cheServer:\n      extraProperties:\n        CHE_WORKSPACE_POD_NODE__SELECTOR: " + selector + "\n"
}

func resultsIn(t *testing.T, answer string) []object {
	t.Helper()
	var list struct {
		APIVersion, Kind      string
		Items, FunctionConfig any
		Results               []object
	}
	must(t, yaml.UnmarshalStrict([]byte(answer), &list))
	return list.Results
}

func TestFunctionReadsAListInAnyStyle(t *testing.T) {
	block := resourceList("", bystander, legacyItem("a=b", ""))
	asJSON, err := yaml.YAMLToJSON([]byte(block))
	must(t, err)
	for name, list := range map[string]string{
		"block": block, "JSON": string(asJSON), "flow": "{kind: ResourceList, items: " + toJSON(objectsIn(block)) + "}",
		"CRLF": "\xef\xbb\xbf" + strings.ReplaceAll(block, "\n", "\r\n"), "unterminated": strings.TrimSuffix(block, "\n"),
		"markers": "---\n" + block + "---\n", "indented": " " + strings.ReplaceAll(block, "\n", "\n "),
		"old results first": "results:\n- message: old\n" + block, "old results last": block + "results:\n- message: old\n",
		"empty config": block + "functionConfig: {}\n",
	} {
		t.Run(name, func(t *testing.T) {
			out := berth(list).expect(t, exitDone, "1 fix")
			items := objectsIn(out.stdout)
			if len(items) != 2 || textAt(items[1], "spec", "devEnvironments", "nodeSelector", "a") != "b" || len(resultsIn(t, out.stdout)) != 1 {
				t.Fatal(out.stdout)
			}
			sameJSON(t, "the other item", items[0], objectsIn(bystander)[0])
			if again := berth(out.stdout, "fn").expect(t, exitDone, "0 fixes"); resultsIn(t, again.stdout) != nil {
				t.Error(again.stdout)
			}
		})
	}
	if list := resourceList(migrationConfig, bystander); berth(list).stdout != list {
		t.Error("a list with nothing to do came back changed")
	}
}

func TestFunctionKeepsTheFilesThatItDoesNotChange(t *testing.T) {
	const kept = "items:\n# About a\n- apiVersion: v1 # old\n  kind: ConfigMap\n  metadata:\n    name: a\n" +
		"    annotations: {config.kubernetes.io/path: a.yaml}\n  data:\n    text: |+\n      ends in a blank line\n\n"
	block := resourceList(migrationConfig, legacyItem("a=b", "config.kubernetes.io/path: che.yaml"))
	block = "results:\n- message: old\n" + strings.Replace(block, "items:\n", kept, 1)
	asJSON, err := yaml.YAMLToJSON([]byte(block))
	must(t, err)
	for _, list := range []string{block, string(asJSON)} {
		out := berth(list).expect(t, exitDone, "1 fix").stdout
		items := objectsIn(out)
		if len(items) != 2 || textAt(items[1], "spec", "devEnvironments", "nodeSelector", "a") != "b" || len(resultsIn(t, out)) != 1 ||
			!strings.Contains(out, "Migration") || list == block && !strings.Contains(out, kept) {
			t.Fatal(out)
		}
		sameJSON(t, "the other item", items[0], objectsIn(block)[0])
	}
}

func TestFunctionErrorKeepsEveryItem(t *testing.T) {
	good, bad := strings.Replace(legacyItem("a=b", ""), "name: che", "name: good", 1), legacyItem("a b", "config.kubernetes.io/path: che.yaml")
	list := resourceList(migrationConfig, good, bad)
	out := berth(list).expect(t, exitFindings, "che.yaml: error: CheCluster che: ")
	sameJSON(t, "the answer", objectsIn(out.stdout), objectsIn(list))

	got := resultsIn(t, out.stdout)[1]
	delete(got, "message")
	sameJSON(t, "the result", got, objectsIn(`{severity: error, tags: {rule: che-properties}, file: {path: che.yaml},
  resourceRef: {apiVersion: org.eclipse.che/v2, kind: CheCluster, name: che},
  field: {path: spec.components.cheServer.extraProperties.CHE_WORKSPACE_POD_NODE__SELECTOR}}`)[0])

	berth(resourceList(migrationConfig+"spec: {keepGoing: true}", good, bad)).expect(t, exitFindings, "devEnvironments:")
	strict := berth(resourceList(migrationConfig+"spec: {strict: true}", good)).expect(t, exitFindings)
	sameJSON(t, "the strict answer", objectsIn(strict.stdout), objectsIn(good))
}

func TestFunctionNamesOnlyTruePlaces(t *testing.T) {
	for annotations, want := range map[string]string{
		"": "<stdin>:14: ",
		"internal.config.kubernetes.io/path: a/che.yaml":                      "a/che.yaml: ",
		fromBuild + ", config.kubernetes.io/path: checluster_che.yaml":        "berth: ",
		fromBuild + ", config.kubernetes.io/origin: 'path: ../base/che.yaml'": "../base/che.yaml: ",
	} {
		if out := berth(resourceList("", legacyItem("a=b", annotations))); !strings.HasPrefix(out.stderr, want+"warning: ") {
			t.Errorf("with {%s}: %s", annotations, out.stderr)
		}
	}
}

func TestCheckReturnsItemsUnlessItIsAValidator(t *testing.T) {
	const both = "validators: [other.yaml]\ntransformers: "
	for _, c := range []struct {
		kustomization, annotations string
		items                      int
	}{
		{"", "", 0},
		{"", "config.kubernetes.io/path: che.yaml", 1},
		{"validators: [gate.yaml]\ntransformers: [other.yaml]", fromBuild, 0},
		{"transformers: [anything]", fromBuild, 1},
		{both + "[gate.yaml]", fromBuild, 1},
		{both + "[configs]", fromBuild, 1},
		{both + "[" + toJSON(checkOnlyConfig) + "]", fromBuild, 1},
	} {
		tree{
			"kustomization.yaml": c.kustomization, "gate.yaml": checkOnlyConfig, "other.yaml": strings.Replace(checkOnlyConfig, "gate", "other", 1),
			"configs/kustomization.yaml": "resources: [., ../gate.yaml]",
		}.enter(t)
		item := legacyItem("a=b", c.annotations)
		out := berth(resourceList(checkOnlyConfig, item)).expect(t, exitFindings, "1 fix")
		if got := objectsIn(out.stdout); len(got) != c.items {
			t.Errorf("%+v gives %s", c, out.stdout)
		} else if c.items > 0 {
			sameJSON(t, "the item", got, objectsIn(item))
		}
	}
}

// kpt refuses an answer in which two items have the same path and index.
func TestFunctionNumbersTheCopies(t *testing.T) {
	items := objectsIn(m3dbFixture(t))
	for i, o := range items {
		annotations := object{"internal.config.kubernetes.io/path": "all.yaml", "config.kubernetes.io/path": "all.yaml", "é": "é"}
		annotations["internal.config.kubernetes.io/index"], annotations["config.kubernetes.io/index"] = strconv.Itoa(i), strconv.Itoa(i)
		o["metadata"].(object)["annotations"] = annotations
	}
	oneLine := toJSON(object{"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items})
	block, err := yaml.JSONToYAML([]byte(oneLine))
	must(t, err)
	for _, list := range []string{string(block), oneLine, resourceList("", toJSON(items[0]), toJSON(items[1]))} {
		var got []string
		for _, o := range objectsIn(berth(list).expect(t, exitDone).stdout) {
			got = append(got, textAt(o, "metadata", "annotations", "internal.config.kubernetes.io/index")+
				textAt(o, "metadata", "annotations", "config.kubernetes.io/index"))
		}
		equal(t, strings.Join(got, " "), "00 22 33 44 11")
	}
}

// Under "kustomize fn run" and kpt the items are the files of a folder.
func TestFunctionMigratesAPatchWithItsBase(t *testing.T) {
	at := func(path string) string { return "config.kubernetes.io/path: " + path }
	base, patch := legacyItem("pool=test", at("base/che.yaml")), legacyItem("team=ide", at("prod/che.yaml"))
	inner := "resources: [che.yaml]\nmetadata: {annotations: {" + at("base/kustomization.yaml") + "}}"
	outer := "resources: [../base]\npatches: [{path: che.yaml}]\nmetadata: {annotations: {" + at("prod/kustomization.yaml") + "}}"
	items := objectsIn(berth(resourceList("", base, inner, patch, outer)).expect(t, exitDone, "base/che.yaml: warning").stdout)
	equal(t, toJSON(items[0]["spec"]), `{"devEnvironments":{"nodeSelector":{"pool":"test"}}}`)
	equal(t, toJSON(items[2]["spec"]), `{"devEnvironments":{"nodeSelector":{"$patch":"replace","team":"ide"}}}`)

	alone := resourceList("", patch, outer)
	sameJSON(t, "the answer", objectsIn(berth(alone).expect(t, exitFindings, "together with its base").stdout), objectsIn(alone))
}

func TestFunctionLooksForAnOuterPrefix(t *testing.T) {
	const names, prefixed = "configurations: [../names.yaml]\n", "resources: [../base]\nnamePrefix: p-\n"
	shipped := readTree(t, filepath.Join(repoRoot, "generators", "kustomize"))["name-reference.yaml"]
	var items []string
	for _, o := range objectsIn(m3dbFixture(t)) {
		o["metadata"].(object)["annotations"] = object{"kustomize.config.k8s.io/id": "x"}
		items = append(items, toJSON(o))
	}
	for name, c := range map[string]struct {
		base, overlay, top string
		want               string
	}{
		"no overlay":                   {want: "warning"},
		"its own prefix":               {base: "namePrefix: p-", want: "warning"},
		"a prefix on something else":   {overlay: "resources: [other.yaml]\nnamePrefix: p-", want: "warning"},
		"a prefix":                     {overlay: prefixed, want: "error"},
		"a suffix further out":         {overlay: "bases: [../base]", top: "resources: [../overlay]\nnameSuffix: -s", want: "error"},
		"a nameReference in the base":  {base: names, overlay: prefixed},
		"a nameReference further out":  {overlay: prefixed, top: "resources: [../overlay]\n" + names, want: "warning"},
		"one in an overlay of its own": {overlay: prefixed, top: "resources: [../base]\n" + names, want: "error"},
	} {
		t.Run(name, func(t *testing.T) {
			tree{"base/kustomization.yaml": c.base, "overlay/kustomization.yaml": c.overlay, "top/kustomization.yaml": c.top, "names.yaml": shipped}.enter(t)
			t.Chdir("base")
			out, got := berth(resourceList("", items...)), ""
			for _, r := range resultsIn(t, out.stdout) {
				if textAt(r, "tags", "rule") == "overlays" {
					got += textAt(r, "severity")
				}
			}
			equal(t, got, c.want)
			if refused := c.want == "error"; (out.code == exitFindings) != refused || (len(objectsIn(out.stdout)) == len(items)) != refused {
				t.Errorf("exit %d:\n%s", out.code, out.stdout)
			}
		})
	}
}

func TestFunctionRefusals(t *testing.T) {
	item := legacyItem("a=b", fromBuild)
	for list, want := range map[string]string{
		"":                                  "stdin is empty",
		bystander:                           "use `berth migrate -`",
		"- a":                               "not one ResourceList",
		"kind: ResourceList\nitems: [":      "not a ResourceList",
		"kind: ResourceList\nitems: {a: b}": "not a list",
		resourceList(migrationConfig+"spec: {splitClass: a}", item):     `berth: functionConfig: unknown field "splitClass"; did you mean "splitClasses"?`,
		resourceList(migrationConfig+"spec: {to: v3}", item):            `functionConfig: to: unknown value "v3"`,
		resourceList(migrationConfig+"spec: {cheRelease: 7.6}", item):   `put the release in quotes, as in "7.60"`,
		resourceList(migrationConfig+"spec: {with: [none.yaml]}", item): "functionConfig: with: cannot read none.yaml",
		resourceList("[a]", item):                                       "functionConfig: the config has no kind",
	} {
		berth(list).expect(t, exitCannotRun, want)
	}
	berth("", "fn", "file.yaml").expect(t, exitCannotRun, "takes no arguments")
	berth("kind: ResourceList\nitems: [3, null, {metadata: {annotations: [a]}}]").expect(t, exitDone)
	berth("kind: ResourceList\nitems: []").expect(t, exitDone, "items: []", "0 fixes")
}

func TestFunctionEditsInsideAnItem(t *testing.T) {
	template := object{
		"apiVersion": "template.openshift.io/v1", "kind": "Template", "metadata": object{"name": "all"},
		"objects": objectsIn(m3dbFixture(t)),
	}
	items := objectsIn(berth(resourceList("", toJSON(template))).expect(t, exitDone).stdout)
	equal(t, strconv.Itoa(len(items)), "1")
	equal(t, strconv.Itoa(len(items[0]["objects"].([]any))), "5") // with three copies of the class
}

package overlay_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

const (
	che      = "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata: {name: che}\nspec:\n"
	legacy   = che + "  components:\n    cheServer:\n      extraProperties:\n        CHE_WORKSPACE_POD_NODE__SELECTOR: "
	property = "/spec/components/cheServer/extraProperties/CHE_WORKSPACE_POD_NODE__SELECTOR"
)

func input(files map[string]string) (in convert.Input) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		in.Files = append(in.Files, convert.File{Name: name, Data: []byte(files[name])})
	}
	return in
}

// migrate runs on a base with a legacy selector, and an overlay of it. It returns the files afterwards, and the findings.
func migrate(t *testing.T, kustomization, step string) (res *convert.Result, files map[string]string, report string) {
	t.Helper()
	files = map[string]string{
		"base/kustomization.yaml": "resources: [che.yaml]\n", "base/che.yaml": legacy + "pool=ide,arch=amd64\n",
		"prod/kustomization.yaml": "resources: [../base]\n" + kustomization, "prod/step.yaml": step,
	}
	res, err := convert.Run(convert.Config{}, input(files))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range res.Files {
		files[f.Name] = string(f.Data)
	}
	for _, f := range res.Findings {
		report += fmt.Sprintf("%s:%d: %s: %s\n", f.File, f.Line, f.Severity, f.Message)
	}
	return res, files, report
}

// The property is one text and the field is a map, so a patch that replaced the whole selector must go on doing so.
func TestAPatchKeepsItsMeaning(t *testing.T) {
	const operation = "- {op: replace, path: " + property + ", value: pool=prod}"
	for name, c := range map[string]struct{ kustomization, step string }{
		"a merge patch":    {"patches: [{path: step.yaml}]", legacy + "pool=prod\n"},
		"a JSON patch":     {"patches: [{path: step.yaml, target: {kind: CheCluster}}]", operation},
		"an inline patch":  {"patches:\n- target: {kind: CheCluster}\n  patch: |\n    " + operation + "\n", ""},
		"after a renaming": {"namePrefix: p-\npatchesJson6902: [{path: step.yaml, target: {kind: CheCluster, name: che}}]", operation},
	} {
		res, files, report := migrate(t, c.kustomization, c.step)
		r, err := convert.Render(convert.Config{}, input(files))
		if err != nil || res.Summary.Errors > 0 || res.Summary.Overlays != 2 || len(r.Objects) != 1 {
			t.Fatalf("%s: %v, %+v\n%s", name, err, res.Summary, report)
		}
		if built := r.Objects[0].YAML; !strings.HasSuffix(built, "    nodeSelector:\n      pool: prod\n") || strings.Contains(built, "CHE_") {
			t.Errorf("%s: the overlay builds\n%s", name, built)
		}
	}
}

func TestABuildThatWouldChangeStopsTheMigration(t *testing.T) {
	for name, c := range map[string]struct{ kustomization, step string }{
		"a transformer undoes the fix": {"transformers: [step.yaml]", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, " +
			"target: {kind: CheCluster}, patch: '- {op: add, path: /spec/devEnvironments, value: {startTimeoutSeconds: 5}}'}"},
		"a replacement loses its target": {"replacements: [{path: step.yaml}]", "{sourceValue: pool=prod, targets: [{select: {kind: CheCluster}, " +
			"fieldPaths: [" + strings.ReplaceAll(property[1:], "/", ".") + "]}]}"},
	} {
		if res, _, report := migrate(t, c.kustomization, c.step); res.Changed() || !strings.Contains(report, "prod/kustomization.yaml:1: error") {
			t.Errorf("%s: changed is %t\n%s", name, res.Changed(), report)
		}
	}
}

func TestABuildThatIsNotComparedWholeIsNotProven(t *testing.T) {
	for _, kustomization := range []string{"bases: [https://git.example.invalid/base]", "namespce: prod"} {
		if res, _, report := migrate(t, kustomization, ""); res.Summary.Overlays != 1 || !strings.Contains(report, "prod/kustomization.yaml") {
			t.Errorf("with %s, %d are proven\n%s", kustomization, res.Summary.Overlays, report)
		}
	}
}

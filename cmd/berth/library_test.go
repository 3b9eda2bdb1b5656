package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-jsonnet"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/generators"
)

var jsonnetProgram = flag.String("jsonnet", "", "run the TestLibrary tests on this `program` instead of go-jsonnet")

var libraryPath = filepath.Join(repoRoot, "generators", "jsonnet")

var libraryVM = sync.OnceValue(func() *jsonnet.VM {
	vm := jsonnet.MakeVM()
	vm.Importer(&jsonnet.FileImporter{JPaths: []string{libraryPath}})
	vm.SetTraceOut(io.Discard)
	return vm
})

// evaluate runs an expression in which the library is "berth".
func evaluate(expression string) (value any, err error) {
	var text string
	code := "local berth = import 'berth/main.libsonnet';\n" + expression
	if *jsonnetProgram == "" {
		text, err = libraryVM().EvaluateAnonymousSnippet("test", code)
	} else {
		cmd := exec.Command(*jsonnetProgram, "-J", libraryPath, "-")
		cmd.Stdin = strings.NewReader(code)
		out, failure := cmd.Output()
		if text, err = string(out), failure; failure != nil {
			if exit, ok := errors.AsType[*exec.ExitError](failure); ok {
				err = errors.New(string(exit.Stderr))
			}
		}
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &value)
	}
	return value, err
}

// A call is an expression with what Go makes of the same input.
type call struct {
	expression string
	want       any
	refusal    error
}

func callOf(function string, args ...any) call {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = toJSON(arg)
	}
	return call{expression: "berth." + function + "(" + strings.Join(texts, ", ") + ")"}
}

func (c call) gives(want any, refusal error) call { return call{c.expression, want, refusal} }

// verify wants Go's value or, where Go refuses, an error in the library's own words.
func verify(t *testing.T, calls ...call) {
	t.Helper()
	var expressions []string
	var wants []any
	for _, c := range calls {
		if c.refusal == nil {
			expressions, wants = append(expressions, c.expression), append(wants, c.want)
		}
	}
	t.Logf("%d calls, of which Go refuses %d", len(calls), len(calls)-len(wants))
	// Starting a program is slow, so what should succeed is first tried in one go.
	allAgree := len(expressions) == 0
	if !allAgree {
		got, err := evaluate("[" + strings.Join(expressions, ",\n") + "]")
		allAgree = err == nil && toJSON(got) == toJSON(asJSON(wants))
	}
	for _, c := range calls {
		if c.refusal == nil && allAgree {
			continue
		}
		switch got, err := evaluate(c.expression); {
		case c.refusal == nil && err == nil:
			sameJSON(t, c.expression, got, asJSON(c.want))
		case c.refusal == nil || err == nil || !strings.Contains(err.Error(), "RUNTIME ERROR: berth: "):
			t.Errorf("%s\ngives %s, %v\nGo's error: %v", c.expression, toJSON(got), err, c.refusal)
		}
	}
}

func asJSON(value any) (plain any) {
	_ = json.Unmarshal([]byte(toJSON(value)), &plain) // it was just marshalled
	return plain
}

// onlyRule returns objects after one rule, or its first error.
func onlyRule(id string, cfg convert.Config, objects ...object) ([]object, error) {
	for _, r := range convert.Rules() {
		if r.ID != id {
			cfg.Disable = append(cfg.Disable, r.ID)
		}
	}
	list := toJSON(object{"apiVersion": "v1", "kind": "List", "items": objects})
	res, err := convert.Run(cfg, convert.Input{Files: []convert.File{{Name: "objects.json", Data: []byte(list)}}})
	if err != nil {
		return nil, err
	}
	for _, f := range res.Findings {
		if f.Severity == convert.Error {
			return nil, errors.New(f.Message)
		}
	}
	return objectsIn(string(res.Files[0].Data)), nil
}

func first(objects []object, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	return objects[0], nil
}

func cheCall(cluster object, prefer string) call {
	cluster = withPlacementOnly(cluster).(object)
	return callOf("che.migrate", cluster, orNull(prefer)).gives(first(onlyRule("che-properties", convert.Config{Prefer: prefer}, cluster)))
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// withPlacementOnly gives the properties outside the library's scope names that Go leaves alone too.
func withPlacementOnly(value any) any {
	rename := func(name string) string {
		if upper := strings.ToUpper(name); strings.HasPrefix(name, "CHE_") && !strings.Contains(upper, "SELECTOR") && !strings.Contains(upper, "TOLERATIONS") {
			return "OTHER_" + name
		}
		return name
	}
	switch v := value.(type) {
	case object:
		renamed := object{}
		for key, member := range v {
			if name, ok := member.(string); ok && key == "name" {
				member = rename(name)
			}
			renamed[rename(key)] = withPlacementOnly(member)
		}
		return renamed
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withPlacementOnly(item)
		}
		return items
	}
	return value
}

func storageCalls(class object, clusters []object, cfg convert.Config) []call {
	cfg = convert.Config{SplitClasses: []string{textAt(class, "metadata", "name")}, Zones: cfg.Zones, ZoneKey: cfg.ZoneKey}
	split, err := onlyRule("zone-classes", cfg, class)
	calls := []call{callOf("storage.perZone", class, cfg.Zones, orNull(cfg.ZoneKey)).gives(split[min(1, len(split)):], err)}
	for _, cluster := range clusters {
		c := callOf("storage.rewireM3DB", cluster, class, cfg.Zones, orNull(cfg.ZoneKey)).gives(first(onlyRule("zone-classes", cfg, cluster, class)))
		// A class that the cluster does not use is nothing to the library.
		if c.refusal == nil || err == nil || strings.Contains(toJSON(cluster), toJSON(cfg.SplitClasses[0])) {
			calls = append(calls, c)
		}
	}
	return calls
}

func templateCall(template object, selector, layout string) call {
	c := callOf("crownlabs.withNodeSelector", selector, orNull(layout))
	c.expression = toJSON(template) + " + " + c.expression
	return c.gives(first(onlyRule("template-selector", convert.Config{TemplateSelector: selector, CrownLabsLayout: layout}, template)))
}

func fluidCall(workload, dataset object) call {
	return callOf("fluid.requireAffinity", workload, dataset).gives(first(onlyRule("fluid-affinity", convert.Config{FluidAffinity: "required"}, workload, dataset)))
}

func namespaceCall(name, selector, tolerations string) call {
	c := callOf("namespace.new", name, selector, tolerations)
	var w generators.Workspaces
	var errs [3]error
	w.NodeSelector, errs[0] = generators.ParseNodeSelector(selector)
	w.Tolerations, errs[1] = generators.ParseTolerations(tolerations)
	namespace, err := w.Namespace(name)
	if errs[2] = err; err != nil {
		return c.gives(nil, err)
	}
	return c.gives(object{"apiVersion": "v1", "kind": "Namespace", "metadata": namespace.ObjectMeta}, errors.Join(errs[:]...))
}

// objectsByKind returns the objects of a case by "group/Kind". The library has
// no notion of ignored or owned objects, so those marks are taken off.
func objectsByKind(files tree) map[string][]object {
	byKind := map[string][]object{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, o := range objectsIn(files[name]) {
			unstructured.RemoveNestedField(o, "metadata", "annotations", "berth/ignore")
			unstructured.RemoveNestedField(o, "metadata", "ownerReferences")
			if group, _, _ := strings.Cut(textAt(o, "apiVersion"), "/"); o["sops"] == nil {
				byKind[group+"/"+textAt(o, "kind")] = append(byKind[group+"/"+textAt(o, "kind")], o)
			}
		}
	}
	return byKind
}

func mounts(workload, dataset object) bool {
	return textAt(workload, "metadata", "namespace") == textAt(dataset, "metadata", "namespace") &&
		strings.Contains(toJSON(workload), `"claimName":`+toJSON(textAt(dataset, "metadata", "name"))) &&
		!strings.Contains(toJSON(dataset), "dataset://")
}

// flagValue returns what follows a flag in a case's command.
func flagValue(command, name string) string {
	args := words(command)
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

// libraryCalls returns a call for each object of a case that the library can take.
func libraryCalls(c goldenCase) (calls []call) {
	objects := objectsByKind(c.all)
	for _, cluster := range slices.Concat(objects["org.eclipse.che/CheCluster"], objects["org.eclipse.che/"], objects["/CheCluster"], objects["/"]) {
		if textAt(cluster, "apiVersion") != "" || strings.Contains(toJSON(cluster["spec"]), "CHE_WORKSPACE_POD") {
			calls = append(calls, cheCall(cluster, c.config.Prefer))
		}
	}
	for _, class := range objects["storage.k8s.io/StorageClass"] {
		calls = append(calls, storageCalls(class, objects["operator.m3db.io/M3DBCluster"], c.config)...)
	}
	for _, template := range objects["crownlabs.polito.it/Template"] {
		for _, layout := range []string{"", "template", "environment"} {
			calls = append(calls, templateCall(template, cmp.Or(c.config.TemplateSelector, "any"), layout))
		}
	}
	for _, dataset := range objects["data.fluid.io/Dataset"] {
		for _, kind := range []string{"v1/Pod", "v1/ReplicationController", "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet", "batch/Job", "batch/CronJob"} {
			for _, workload := range objects[kind] {
				if mounts(workload, dataset) {
					calls = append(calls, fluidCall(workload, dataset))
				}
			}
		}
	}
	if command := c.all["command"]; c.command == "generate" {
		calls = append(calls, namespaceCall("team", flagValue(command, "--node-selector"), flagValue(command, "--tolerations")))
	}
	return calls
}

func TestLibraryAgreesOnTheGoldenCases(t *testing.T) {
	var expressions strings.Builder
	eachGoldenCase(t, func(t *testing.T, c goldenCase) {
		calls := libraryCalls(c)
		verify(t, calls...)
		for _, c := range calls {
			fmt.Fprintln(&expressions, c.expression)
		}
	})
	for _, function := range []string{"che.migrate", "storage.perZone", "storage.rewireM3DB", "crownlabs.withNodeSelector", "fluid.requireAffinity", "namespace.new"} {
		if !strings.Contains(expressions.String(), "berth."+function+"(") {
			t.Errorf("no case reached %s", function)
		}
	}
}

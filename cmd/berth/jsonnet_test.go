package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const legacyJsonnet = `{
  apiVersion: 'org.eclipse.che/v2', kind: 'CheCluster', metadata: { name: 'che' },
  spec: { components: { cheServer: { extraProperties: { CHE_WORKSPACE_POD_NODE__SELECTOR: 'pool=yes' } } } },
}`

func TestJsonnetShapes(t *testing.T) {
	for _, shape := range []string{"che", "[[che], null]", "{ apiVersion: 'v1', kind: 'List', items: [che] }", "{ ide: { cluster: che }, off: null }"} {
		tree{"main.jsonnet": "local che = " + legacyJsonnet + ";\n" + shape}.enter(t)
		out := berth("", "migrate", "main.jsonnet").expect(t, exitDone, "main.jsonnet:1: warning: CheCluster che")
		want := "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata:\n  name: che\nspec:\n  devEnvironments:\n    nodeSelector:\n      pool: \"yes\"\n"
		if out.stdout != want {
			t.Errorf("%s gives:\n%s", shape, out.stdout)
		}
	}
}

func TestJsonnetValuesSurviveAsYAML(t *testing.T) {
	const data = `{"0123":"1.20","big":4000000000000,"odd":"a\u0085b\u007f\n c","on":"1:30","small":0.1,"~":"null"}`
	tree{"main.jsonnet": `{ apiVersion: 'example.com/v1', kind: 'Thing', data: ` + data + ` }`}.enter(t)
	got := objectsIn(berth("", "migrate", "main.jsonnet").expect(t, exitDone).stdout)
	sameJSON(t, "the data", got[0]["data"], objectsIn(data)[0])
}

func TestJsonnetFlags(t *testing.T) {
	t.Setenv("TIER", "from-env")
	t.Setenv("JSONNET_PATH", "env")
	tree{
		"a/name.libsonnet": "'first'", "b/name.libsonnet": "'last'", "env/name.libsonnet": "'env'", "env/only.libsonnet": "'only'",
		"vendor/berth/main.libsonnet": "{ namespace: { new(name, selector): { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'vendored' } } } }",
		"main.jsonnet": `function(pool, n) (import 'berth/main.libsonnet').namespace.new(import 'name.libsonnet',
			std.join(',', [pool, 'tier=' + std.extVar('TIER'), 'sum=' + (n + std.extVar('m')), 'x=' + import 'only.libsonnet']))`,
	}.enter(t)
	args := words("migrate main.jsonnet -J a -J b --tla-str pool=a=1,b=2 --tla-code n=1 --ext-code m=2 --ext-str TIER")
	berth("", args...).expect(t, exitDone, "name: last", `{"a":"1","b":"2","sum":"3","tier":"from-env","x":"only"}`)
	berth("", append(args, "-J", "vendor")...).expect(t, exitDone, "name: vendored")
	berth("", append(args, "-V", "BERTH_UNSET")...).expect(t, exitCannotRun, "--ext-str BERTH_UNSET: there is no such environment variable")
}

func TestJsonnetRefusals(t *testing.T) {
	for code, want := range map[string]string{
		"\n\n{ a: }":                 "main.jsonnet:3:",
		"import 'nowhere.libsonnet'": "nowhere.libsonnet",
		"{ ide: [{ replicas: 3 }] }": "$.ide[0].replicas is not a Kubernetes object",
		"[]":                         "no Kubernetes object in the input",
		"\n(import 'berth/main.libsonnet').namespace.new('a', { a: 'b c' })": "at main.jsonnet:2:",
	} {
		tree{"main.jsonnet": code}.enter(t)
		if out := berth("", "migrate", "main.jsonnet").expect(t, exitCannotRun, want); out.stdout != "" {
			t.Errorf("%s printed %s", code, out.stdout)
		}
	}
}

func TestEndlessJsonnetIsOneLine(t *testing.T) {
	const recursion = "the recursion does not end"
	for name, c := range map[string]struct{ code, timeout, want string }{
		"tail call": {"local f(n) = if n == 0 then {} else f(n - 2) tailstrict; f(5)", "0", recursion},
		"call":      {"local f(n) = 1 + f(n); f(0)", "0", "(at main.jsonnet:1:"},
		"object":    {"local a = { b: a }; a", "0", recursion},
		"manifest":  {"local a = { b: a }; std.manifestJsonEx(a, '')", "0", recursion},
		"import":    {"import 'main.jsonnet'", "0", recursion},
		"memory":    {"std.range(0, 1e9)", "0", "memory"},
		"time":      {"local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(100)", "50ms", "raise --jsonnet-timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			tree{"main.jsonnet": c.code}.enter(t)
			out := berth("", "check", "--jsonnet-timeout", c.timeout, "main.jsonnet").expect(t, exitCannotRun, "berth: main.jsonnet: ", c.want)
			if strings.Count(out.stdout+out.stderr, "\n") != 1 {
				t.Errorf("got:\n%s%s", out.stdout, out.stderr)
			}
		})
	}
}

func TestJsonnetTracesAndReadsStdin(t *testing.T) {
	installBerth(t)
	tree{"main.jsonnet": "std.trace('here', std.parseYaml(importstr '/dev/stdin'))", "in.yaml": plainObject}.enter(t)
	equal(t, shell(t, "berth migrate main.jsonnet < in.yaml").expect(t, exitDone, "TRACE: main.jsonnet:1 here\n").stdout, plainObject)
}

func TestJsonnetThroughEachCommand(t *testing.T) {
	input := tree{
		"main.jsonnet": legacyJsonnet,
		"pod.jsonnet": `[{ apiVersion: 'v1', kind: 'Node', metadata: { name: 'only' } },
			{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec: { nodeSelector: { pool: std.extVar('pool') } } }]`,
	}
	dir := input.enter(t)
	berth("", "check", "main.jsonnet").expect(t, exitFindings, "main.jsonnet:1: ", "1 fix")
	berth("", "runbook", "main.jsonnet").expect(t, exitDone, "nodeSelector")
	berth("", "explain", "Pod/p", "pod.jsonnet", "-V", "pool=ide").expect(t, exitFindings, "only", "ide", "pod.jsonnet:1 ")
	berth("", "migrate", "--write", "main.jsonnet").expect(t, exitCannotRun, "--write cannot edit main.jsonnet")
	berth("", "migrate", "--write", ".")
	readTree(t, dir).mustEqual(t, input)
}

var namedBlock = regexp.MustCompile("(?s)```[a-z]+\n(?:#|//) ([a-z.]+)\n(.*?)```")

func TestLibraryExampleInTheDocs(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(repoRoot, "docs", "jsonnet.md"))
	must(t, err)
	blocks := tree{}
	for _, m := range namedBlock.FindAllStringSubmatch(string(page), -1) {
		blocks[m[1]] = m[2]
	}
	blocks.enter(t)
	if got := berth("", "migrate", "main.jsonnet").expect(t, exitDone, " 0 fixes").stdout; got != blocks["output"] {
		t.Error(difference(blocks["output"], got))
	}
	verify(t, call{expression: blocks["main.jsonnet"], want: objectsIn(blocks["output"])})

	names, err := evaluate(`local names(o, at) = std.flatMap(function(k) if std.isObject(o[k]) then names(o[k], at + k + '.') else [at + k], std.objectFieldsAll(o));
		names(berth, '')`)
	must(t, err)
	for _, name := range names.([]any) {
		if !strings.Contains(string(page), "`"+strings.Replace(name.(string), "che.v2", "che.v1", 1)+"(") {
			t.Errorf("the page does not list %s", name)
		}
	}
}

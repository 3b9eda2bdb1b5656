package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

// capped returns a shell command that the kernel ends if berth needs more than
// this much memory, or 20 seconds of processor time.
func capped(megabytes int, args string) string {
	return fmt.Sprintf("(ulimit -d %d; ulimit -t 20; exec berth %s)", megabytes<<10, args)
}

func TestOversizedInputIsRefused(t *testing.T) {
	installBerth(t)
	tree{"huge/export.yaml": plainObject, "data/web.yaml": plainObject, "data/dump.json": "[1,2,3", "data/server.log": "started\n"}.enter(t)
	for _, name := range []string{"huge/export.yaml", "data/dump.json", "data/server.log"} {
		must(t, os.Truncate(name, convert.MaxFileSize+1))
	}
	shell(t, capped(300, "migrate huge/export.yaml")).expect(t, exitCannotRun, "huge/export.yaml is larger than the limit of 512 MiB")
	shell(t, capped(300, "check huge")).expect(t, exitCannotRun, "512 MiB")
	shell(t, capped(300, "check --verbose data")).expect(t, exitDone, "1 object in 1 file")
	shell(t, "yes '# no end' | "+capped(900, "migrate -")).expect(t, exitCannotRun, "<stdin> is larger than the limit of 512 MiB")
}

func TestNestingAndAliasLimits(t *testing.T) {
	installBerth(t)
	nested := func(open, end string, n int) string { return strings.Repeat(open, n) + "1" + strings.Repeat(end, n) }
	inJSON := func(value string) string { return `{"apiVersion": "v1", "kind": "Thing", "x": ` + value + "}\n" }
	bomb := plainObject + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	const tooDeep = "more than 500 levels"
	for name, c := range map[string]struct{ input, refusal string }{
		"490 levels":              {plainObject + "x: " + nested("[", "]", 490), ""},
		"490 levels of JSON":      {inJSON(nested(`{"a":`, "}", 490)), ""},
		"a thousand aliases":      {plainObject + "a: &a {cpu: 1, memory: 1Gi}\nb: [" + strings.Repeat("*a, ", 1000) + "]", ""},
		"510 levels":              {plainObject + "x: " + nested("[", "]", 510), tooDeep},
		"510 levels of blocks":    {plainObject + "x:\n" + nested("- ", "", 510), tooDeep},
		"510 levels of JSON":      {inJSON(nested(`{"a":`, "}", 510)), tooDeep},
		"a million levels":        {plainObject + "x: " + nested("[", "]", 1e6), tooDeep},
		"a million in JSON":       {inJSON(nested("[", "]", 1e6)), tooDeep},
		"aliases of aliases":      {bomb, "alias"},
		"a large value, repeated": {plainObject + "a: &a " + strings.Repeat("x", 1e6) + "\nb: [" + strings.Repeat("*a, ", 5000) + "]", "alias"},
		"an alias of itself":      {plainObject + "a: &a [*a]", "alias"},
	} {
		t.Run(name, func(t *testing.T) {
			tree{"in.yaml": c.input}.enter(t)
			if out := shell(t, capped(400, "migrate in.yaml")); c.refusal == "" {
				equal(t, out.expect(t, exitDone).stdout, c.input)
			} else {
				equal(t, out.expect(t, exitFindings, "in.yaml:", c.refusal).stdout, "")
			}
		})
	}
}

func TestAffinityCrossProductLimit(t *testing.T) {
	installBerth(t)
	terms := func(key string) string {
		var b strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&b, "{matchExpressions: [{key: %s-%d, operator: Exists}]},", key, i)
		}
		return "{nodeSelectorTerms: [" + b.String() + "]}"
	}
	tree{"in.yaml": `apiVersion: data.fluid.io/v1alpha1
kind: Dataset
metadata: {name: data}
spec:
  nodeAffinity: {required: ` + terms("cache") + `}
---
apiVersion: v1
kind: Pod
metadata: {name: reader}
spec:
  containers: [{name: main, image: main}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ` + terms("rack") + `}}
`}.enter(t)
	equal(t, shell(t, capped(400, "migrate --fluid-affinity required in.yaml")).expect(t, exitFindings, "in.yaml:", "256 pairs").stdout, "")
}

package render

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestNoErrorShowsAValue(t *testing.T) {
	const (
		password  = "hunter2"
		secret    = "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData: {password: hunter2}\n"
		listed    = "resources: [s.yaml]\n"
		generated = "secretGenerator: [{name: keys, literals: [password=hunter2]}]\n"
		copied    = "replacements:\n- source: {kind: Secret, fieldPath: "
		intoWeb   = "  targets: [{select: {kind: Deployment}, fieldPaths: ["
		onSecret  = listed + "patches:\n- target: {kind: Secret}\n  patch: "
	)
	for _, c := range []struct{ kustomization, file, want string }{
		{"secretGenerator: [{name: keys, literals: [a=hunter2, hunter2]}]", "", "the secretGenerator keys in top/kustomization.yaml has a literal"},
		{"configMapGenerator: [{name: keys, literals: [a=hunter2, a=hunter2]}]", "", "a key twice"},
		{"secretGenerator: [{name: keys, envs: [s.yaml]}]", "a=hunter2\xe9\n", "not UTF-8"},
		{"secretGenerator: [{name: keys, files: [a=hunter2]}]", "", "a missing file of the secretGenerator keys"},
		{"secretGenerator: [{name: keys, files: [a=hunter2=s.yaml]}]", "", "a missing file"},
		{"secretGenerator: [{name: keys, literals: [a=b], password=hunter2}]", "", "an unknown field"},
		{"secretGenerator: [{name: keys, literals: [{password: hunter2}]}]", "", "cannot unmarshal"},
		{"secretGenerator: [{literals: [a=hunter2]}]", "", "does not build"},
		{"secretGenerator: [{name: keys, behavior: merge, literals: [a=hunter2]}]", "", "nothing to merge with"},
		{listed + generated, secret, "needs a behavior"},
		{"generators: [s.yaml]", "{apiVersion: builtin, kind: SecretGenerator, metadata: {name: keys}, literals: [hunter2]}", "a literal"},
		{"generators: [s.yaml]", "{apiVersion: builtin, kind: SecretGenerator, metadata: {name: keys}, literals: hunter2}", "does not build"},
		{"transformers: [s.yaml]", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, patch: hunter2}", "unable to parse"},
		{"transformers: [s.yaml]", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: hunter2}", "does not build"},
		{"transformers: [s.yaml]", "{apiVersion: builtin, kind: Nothing, metadata: {name: t}, key: hunter2}", "does not build"},

		{listed, "apiVersion: v1\nkind: Secret\nstringData: {password: hunter2}\n", "missing metadata"},
		{listed, "apiVersion: v1\nmetadata: {name: hunter}\nstringData: {password: hunter2}\n", "missing kind"},
		{listed, "password hunter2\n", "top"},
		{listed, "- hunter2\n", "top"},
		{listed, secret + "---\n" + secret, "already registered id"},
		{listed, secret + "data: {a: !!int hunter2}\n", "top"},
		{listed, secret + "data: {a: hunter2, a: hunter2}\n", "top"},
		{listed, secret + "data: *hunter\n", "top"},
		{listed + "commonLabels: {a: b}", strings.Replace(secret, "name: keys", "name: keys, labels: hunter2", 1), "does not build"},
		{"resources: ['{kind: Secret, stringData: {password: hunter2}}']", "", "a text"},
		{"resources: ['https://user:hunter2@git.example.invalid/base?token=hunter2']", "", "git.example.invalid/base (remote)"},

		{"patches: [{path: s.yaml}]", secret, "no matches for Id Secret"},
		{"patches: [{path: 'stringData: {password: hunter2}'}]", "", "a text"},
		{"patchesStrategicMerge: ['stringData: {password: hunter2}']", "", "a text"},
		{"patches: [{patch: 'stringData: {password: hunter2}'}]", "", "unable to parse"},
		{"patches: [{patch: 'password: [hunter2'}]", "", "does not build"},
		{"patches: [{path: s.yaml}]", "password: [hunter2", "top/s.yaml"},
		{"patches: [{patch: '- {op: add, path: /a, value: hunter2}'}]", "", "must specify a target"},
		{onSecret + "'- {op: test, path: /stringData/password, value: hunter22}'", secret, "testing value /stringData/password failed"},
		{onSecret + "'- {op: replace, path: /data/password, value: hunter2}'", secret, "doc is missing path"},
		{onSecret + "'- {op: hunter2, path: /a}'", secret, "does not build"},
		{onSecret + "'- {op: add, path: /metadata, value: hunter2}'", secret, "does not build"},
		{onSecret + "'{kind: Secret, metadata: {name: keys}, stringData: {password: [hunter2]}}'", secret, "does not build"},
		{onSecret + "'{kind: Secret, metadata: {name: keys}, stringData: {$patch: hunter2}}'", secret, "does not build"},

		{listed + copied + "stringData.password, options: {delimiter: /, index: 3}}\n" + intoWeb + "metadata.name]}]", secret, "index 3 is out of bounds"},
		{generated + copied + "data.password, options: {delimiter: /, index: 3}}\n" + intoWeb + "metadata.name]}]", "", "index 3 is out of bounds"},
		{listed + copied + "stringData.password.more}\n" + intoWeb + "metadata.name]}]", secret, "does not build"},
		{listed + copied + "stringData.other}\n" + intoWeb + "metadata.name]}]", secret, "is missing for replacement source"},
		{listed + copied + "stringData.password}\n" + intoWeb + "spec.nothing]}]", secret, "unable to find field"},
		{"replacements:\n- sourceValue: hunter2\n  source: {kind: Deployment}\n" + intoWeb + "metadata.name]}]", "", "does not build"},
		{listed + "vars: [{name: A, objref: {apiVersion: v1, kind: Secret, name: keys}, fieldref: {fieldpath: stringData.password.more}}]", secret, "does not build"},
		{"configurations: [s.yaml]", "nameReference: hunter2", "does not build"},
	} {
		got := reasons(overBase(c.kustomization, files{"top/s.yaml": c.file}).renderer().rendered("top"))
		if !strings.Contains(got, c.want) || strings.Contains(got, password) || strings.Contains(got, base64.RawStdEncoding.EncodeToString([]byte(password))) {
			t.Errorf("with\n%s\n%s\nwant %q and no password, got: %s", c.kustomization, c.file, c.want, got)
		}
	}
}

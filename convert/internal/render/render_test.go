package render

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

type files map[string]string

const web = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      nodeSelector: {pool: a}
      containers: [{name: c, image: app, args: [run]}]
`

// overBase returns a base that has web, and an overlay of it in the folder "top".
func overBase(kustomization string, more files) files {
	all := files{"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": web, "top/kustomization.yaml": "bases: [../base]\n" + kustomization}
	maps.Copy(all, more)
	return all
}

func (all files) renderer() *Renderer {
	disk := fstest.MapFS{}
	var given []*manifest.File
	for _, name := range slices.Sorted(maps.Keys(all)) {
		disk[name] = &fstest.MapFile{Data: []byte(all[name])}
		given = append(given, &manifest.File{Name: name, Path: name, Data: disk[name].Data, Found: true})
	}
	manifest.Read(given...)
	r := &Renderer{Graph: trace.Read(tree.New(given, disk, []string{"."}))}
	r.Open(r.All...)
	return r
}

func (r *Renderer) rendered(dir string) *Release {
	k := r.At(dir)
	rel := &Release{Name: k.Name, Declared: Place{File: k.Object.File, Line: 1}, Recipe: Recipe{Kustomization: k}}
	r.Render(rel)
	return rel
}

func reasons(rel *Release) string {
	var b strings.Builder
	for _, gap := range rel.Gaps {
		fmt.Fprintln(&b, gap.Reason)
	}
	return b.String()
}

func warnings(rel *Release) (count int) {
	for _, gap := range rel.Gaps {
		if gap.Advice != "" {
			count++
		}
	}
	return count
}

// kustomize keeps one schema for the whole process. Run this with -race too.
func TestASchemaStaysInItsBuild(t *testing.T) {
	const patch = "patches:\n- target: {name: web}\n  patch: '{kind: Any, metadata: {name: web}, spec: {template: {spec: {containers: [{name: c, image: new}]}}}}'\n"
	all := files{
		"base/kustomization.yaml": "resources: [web.yaml, rollout.yaml]\n", "base/web.yaml": web,
		"base/rollout.yaml": strings.NewReplacer("apps/v1", "example.com/v1", "Deployment", "Rollout").Replace(web),
		"schema.json": `{"definitions": {"Rollout": {"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Rollout"}],
			"properties": {"spec": {"properties": {"template": {"properties": {"spec": {"properties": {"containers":
			{"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}}}}}`,
	}
	const builds = 24
	hasSchema := func(i int) bool { return i%8 == 3 }
	for i := range builds {
		name := fmt.Sprintf("o%d/kustomization.yaml", i)
		if all[name] = "resources: [../base]\n" + patch; hasSchema(i) {
			all[name] += "openapi: {path: ../schema.json}\n"
		} else if i%4 == 0 { // kustomize warns of this field, which berth keeps off standard error
			all[name] += "patchesJson6902: [{target: {kind: Deployment, name: web}, patch: '- {op: add, path: /spec/replicas, value: 2}'}]\n"
		}
	}
	r := all.renderer()
	var running sync.WaitGroup
	for i := range builds {
		running.Go(func() {
			rel := r.rendered(fmt.Sprint("o", i))
			if len(rel.Objects) != 2 {
				t.Errorf("build %d failed: %s", i, reasons(rel))
			}
			for _, o := range rel.Objects {
				at := manifest.Path{"spec", "template", "spec", "containers"}.Index(0)
				// A schema takes the place of the built-in one.
				if merged := o.Has(at.Key("args")); merged != (hasSchema(i) == (o.Kind.Name == "Rollout")) {
					t.Errorf("build %d: the containers of %s are merged: %t", i, o, merged)
				}
				if place := r.Locate(rel, o, at.Key("image"), nil); place.File != rel.Declared.File {
					t.Errorf("build %d: the image of %s is set in %s", i, o, place.File.Name)
				}
			}
		})
	}
	running.Wait()
}

func TestAnEqualBuildIsMadeOnce(t *testing.T) {
	r := overBase("", nil).renderer()
	// No fix has touched it, so the sides are the same.
	if before, after := r.Build(Request{Kustomization: r.At("top")}), r.Build(Request{Kustomization: r.At("top"), Side: trace.After}); before != after {
		t.Error("it was built twice")
	}
}

func TestTheSchemaOfACRDIsKept(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: apps.example.com}\n" +
		"spec:\n  versions:\n  - name: v1\n    schema:\n      openAPIV3Schema:\n        properties:\n          a:\n            type: object\n          b:\n            type: string\n"
	patch := func(op string) string {
		return "patches: [{target: {name: apps.example.com}, patch: '- " + strings.ReplaceAll(op, "@", "/spec/versions/0/schema/openAPIV3Schema") + "'}]"
	}
	const a, b = `"a":{"type":"object"}`, `"b":{"type":"string"}`
	for patches, want := range map[string]string{
		"": `{"properties":{` + a + `,` + b + `}}`,
		patch("{op: add, path: @/title, value: App}"):                        `{"properties":{` + a + `,` + b + `},"title":"App"}`,
		patch("{op: replace, path: @/properties/b/type, value: x}"):          `{"properties":{` + a + `,"b":{"type":"x"}}}`,
		patch("{op: remove, path: @/properties/a}"):                          `{"properties":{` + b + `}}`,
		patch("{op: copy, from: @/properties/a/type, path: @/properties/c}"): `{"properties":{` + a + `,` + b + `,"c":"object"}}`,
		patch("{op: test, path: @/properties/a, value: {type: object}}"):     `{"properties":{` + a + `,` + b + `}}`,
	} {
		rel := files{"top/kustomization.yaml": "resources: [crd.yaml]\n" + patches, "top/crd.yaml": crd}.renderer().rendered("top")
		if got := rel.Objects[0].Get(manifest.Path{"spec", "versions"}.Index(0).Key("schema", "openAPIV3Schema")).JSON(); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARemotePartIsAGapAndIsNotFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	for _, field := range []string{
		"resources: [URL]", "components: [URL]", "crds: [URL]", "configurations: [URL]", "openapi: {path: URL}", "replacements: [{path: URL}]",
		"patches: [{path: URL}]", "patchesStrategicMerge: [URL]", "patchesJson6902: [{target: {name: web}, path: URL}]",
		"generators: [URL]", "transformers: [URL]", "configMapGenerator: [{name: a, files: [a=URL]}]", "secretGenerator: [{name: a, envs: [URL]}]",
		"transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: URL}']",
	} {
		rel := overBase(strings.ReplaceAll(field, "URL", server.URL+"/a.yaml"), nil).renderer().rendered("top")
		if rel.Failed || len(rel.Gaps) != 1 || warnings(rel) > 0 {
			t.Errorf("with %s: failed is %t, and the gaps are:\n%s", field, rel.Failed, reasons(rel))
		}
	}
}

func TestWhatKustomizeFailsOnIsOneWarning(t *testing.T) {
	const remote = "resources: [https://git.example.invalid/base]\n"
	doubling := files{"l0/kustomization.yaml": "resources: [../base]"}
	for i := 1; i <= 25; i++ {
		doubling[fmt.Sprintf("l%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../l%d, ../l%[1]d]", i-1)
	}
	for want, all := range map[string]files{
		"a.yaml (missing or unreadable), and 2 more parts (line 3, 4)": overBase("resources: [a.yaml]\npatches: [{path: b.yaml}]\ncrds: [c.json]", nil),
		"../top (which leads back here)":                               overBase("resources: [../top]", nil),
		`unknown field "namespce"`:                                     overBase(remote+"namespce: a", nil),
		"kind should be":                                               overBase(remote+"kind: Kustomisation", nil),
		`unknown field "resouces"`:                                     overBase(remote, files{"base/kustomization.yaml": "resouces: [web.yaml]"}),
		"this kustomization is empty":                                  overBase("", files{"base/kustomization.yaml": "kind: Kustomization"}),
		"over and over":                                                overBase(remote+"components: [../l25]", doubling),
	} {
		if rel := all.renderer().rendered("top"); warnings(rel) != 1 || !strings.Contains(reasons(rel), want) {
			t.Errorf("want one warning with %q, got %d:\n%s", want, warnings(rel), reasons(rel))
		}
	}
}

func TestAStepThatNeedsARemotePartLeavesTheRestInDoubt(t *testing.T) {
	const remote = "resources: [https://git.example.invalid/base]\n"
	for more, inDoubt := range map[string]bool{
		"": false,
		"patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: remote}}'}]": false,
		"replicas: [{name: remote, count: 2}]":                                            true,
	} {
		if rel := overBase(remote+more, nil).renderer().rendered("top"); len(rel.Objects) != 1 || rel.Unless() != "" != inDoubt {
			t.Errorf("with %q there are %d objects, in doubt by %q:\n%s", more, len(rel.Objects), rel.Unless(), reasons(rel))
		}
	}
}

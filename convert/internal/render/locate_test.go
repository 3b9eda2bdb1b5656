package render

import (
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
)

// Each case marks the line that its owner must edit.
func TestLocateFindsTheLineThatSetsAValue(t *testing.T) {
	const (
		mark    = "# here"
		pointer = "/spec/template/spec/nodeSelector/pool"
		into    = "  targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.nodeSelector.pool]}]\n"
		specs   = "[{kind: Deployment, path: spec/template/spec/nodeSelector}]\n"
		config  = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: pools, annotations: {config.kubernetes.io/local-config: 'true'}}\ndata:\n"
	)
	setting := func(target, value string) string {
		return "- target: " + target + "\n  patch: |\n    - {op: add, path: /spec/replicas, value: 1}\n    - {op: add, path: " + pointer + ", value: " + value + "\n"
	}
	for name, all := range map[string]files{
		"the base, under a patch of its neighbour": overBase("patches:\n"+strings.Replace(setting("{name: web}", "linux}"), "/pool", "/os", 1),
			files{"base/web.yaml": strings.Replace(web, "{pool: a}", "{pool: a} "+mark, 1)}),
		"the last of two patches":      overBase("patches:\n"+setting("{name: web}", "b}")+setting("{name: web}", "c} "+mark), nil),
		"a patch that changes it back": overBase("patches:\n"+setting("{name: web}", "b}")+setting("{name: web}", "a} "+mark), nil),
		"labels":                       overBase("labels:\n- fields: "+specs+"  pairs: {pool: b} "+mark, nil),
		"a transformer in the kustomization": overBase("transformers:\n- |\n  apiVersion: builtin\n  kind: LabelTransformer\n  metadata: {name: t}\n"+
			"  fieldSpecs: "+specs+"  labels: {pool: b} "+mark, nil),
		"a literal": overBase("replacements:\n- source: {name: pools, fieldPath: data.POOL}\n"+into+
			"configMapGenerator:\n- name: pools\n  literals:\n  - OTHER=b\n  - POOL=b "+mark, nil),
		"an object that is not printed": overBase("resources: [pools.yaml]\nreplacements:\n- source: {kind: ConfigMap, fieldPath: data.POOL}\n"+into,
			files{"top/pools.yaml": config + "  OTHER: b\n  POOL: b " + mark}),
		"a patch of a replacement's source": overBase("resources: [pools.yaml]\nreplacements:\n- source: {kind: ConfigMap, fieldPath: data.POOL}\n"+into+
			"patches:\n- target: {name: pools}\n  patch: '- {op: add, path: /data/POOL, value: c}' "+mark, files{"top/pools.yaml": config + "  POOL: b"}),
		"a patch that finds it by a transformer's label": overBase("patches:\n"+setting("{labelSelector: tier=front}", "b} "+mark), files{
			"base/kustomization.yaml": "resources: [web.yaml]\ntransformers: [t.yaml]",
			"base/t.yaml":             "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: t}, labels: {tier: front}, fieldSpecs: [{path: metadata/labels, create: true}]}",
		}),
	} {
		r := all.renderer()
		rel := r.rendered("top")
		if rel.Failed {
			t.Fatalf("%s: %s", name, reasons(rel))
		}
		at := manifest.Path{"spec", "template", "spec", "nodeSelector"}
		place := r.Locate(rel, rel.Objects[0], at, at.Key("pool"))
		if line := strings.Split(all[place.File.Name], "\n")[place.Line-1]; !strings.HasSuffix(line, mark) {
			t.Errorf("%s: got %s:%d: %s", name, place.File.Name, place.Line, line)
		}
	}
}

func TestLocateFollowsAnItemThatAPatchHasShifted(t *testing.T) {
	r := overBase("patches: [{path: more.yaml}]", files{
		"top/more.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [\n{name: new, image: new}]}}}}",
	}).renderer()
	rel := r.rendered("top")
	for i, want := range []Place{{File: r.File("top/more.yaml"), Line: 2}, {File: r.File("base/web.yaml"), Line: 8}} {
		at := manifest.Path{"spec", "template", "spec", "containers"}.Index(i).Key("image")
		if got := r.Locate(rel, rel.Objects[0], at, nil); got != want {
			t.Errorf("container %d: got %s:%d, want %s:%d", i, got.File.Name, got.Line, want.File.Name, want.Line)
		}
	}
}

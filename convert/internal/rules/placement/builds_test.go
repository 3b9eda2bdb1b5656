package placement_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/berth/berth/convert"
)

func TestPoolOfAnotherBuild(t *testing.T) {
	repository := func(overlay string) (in convert.Input) {
		files := map[string]string{
			"pools/base/pool.yaml": `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: b},
  spec: {template: {spec: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}}}}`,
			"pools/base/kustomization.yaml": "resources: [pool.yaml]",
			"pools/prod/kustomization.yaml": "resources: [../base]\n" + overlay,
			"apps/pod.yaml":                 "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeSelector: {karpenter.sh/nodepool: b, kubernetes.io/arch: arm64}}}",
			"apps/kustomization.yaml":       "resources: [pod.yaml]",
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			in.Files = append(in.Files, convert.File{Name: name, Data: []byte(files[name])})
		}
		return in
	}
	nodes := []convert.File{{Name: "nodes.yaml", Data: []byte("{apiVersion: v1, kind: Node, metadata: {name: a}}")}}

	plain := repository("")
	expectLines(t, verdicts(t, convert.Config{}, plain), "warning: Pod p…NodePool b has kubernetes.io/arch=amd64…pools/base/pool.yaml may be for another cluster")
	plain.With = nodes
	expectLines(t, verdicts(t, convert.Config{}, plain), "error: Pod p…NodePool b has kubernetes.io/arch=amd64")

	patched := repository("patches: [{target: {kind: NodePool}, patch: '- {op: replace, path: /spec/template/spec/requirements/0/values, value: [arm64]}'}]")
	expectLines(t, verdicts(t, convert.Config{}, patched))
	patched.With = nodes
	expectLines(t, verdicts(t, convert.Config{}, patched))
	if e, err := convert.Explain(patched, convert.ObjectRef{Kind: "pod", Name: "p"}); err != nil || e.Failed() {
		t.Errorf("explain disagrees with check: %+v, %v", e, err)
	}
}

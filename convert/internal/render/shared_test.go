package render

import (
	"maps"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

func TestABuildIsSharedIfAllThatItReadIsEqual(t *testing.T) {
	files := map[string]string{
		"prod/kustomization.yaml": "resources: [../base]\n",
		"base/kustomization.yaml": "resources: [a.yaml]\nconfigMapGenerator: [{name: b, files: [b.txt]}]\n",
		"base/a.yaml":             "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n",
		"base/b.txt":              "b",
		"base/unread.yaml":        "a: b\n",
	}
	shared := &Shared{}
	build := func(changes map[string]string) *manifest.Node {
		all, disk := maps.Clone(files), fstest.MapFS{}
		maps.Copy(all, changes)
		for name, text := range all {
			disk[name] = &fstest.MapFile{Data: []byte(text)}
		}
		const top = "prod/kustomization.yaml"
		given := &manifest.File{Name: top, Path: top, Data: disk[top].Data}
		manifest.Read(given)
		r := &Renderer{Graph: trace.Read(tree.New([]*manifest.File{given}, disk, []string{"."})), Shared: shared}
		r.Open(r.In("prod"))
		b := r.Build(Request{Kustomization: r.In("prod")})
		if b.Err != nil {
			t.Fatal(b.Err)
		}
		return b.Objects[0]
	}
	first := build(nil)
	if build(map[string]string{"base/unread.yaml": "c: d\n"}) != first {
		t.Error("a file that it does not read has it built again")
	}
	for name, text := range map[string]string{
		"prod/kustomization.yaml": "resources: [../base]\nnamespace: x\n",
		"base/kustomization.yaml": "resources: [a.yaml]\n",
		"base/a.yaml":             "apiVersion: v1\nkind: Namespace\nmetadata: {name: c}\n",
		"base/b.txt":              "c",
	} {
		if build(map[string]string{name: text}) == first {
			t.Errorf("a change to %s is missed", name)
		}
	}
}

package trace

import (
	"slices"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
)

func parse(text string) *manifest.Object {
	f := &manifest.File{Name: "in.yaml", Data: []byte(text)}
	manifest.Read(f)
	return f.Objects()[0]
}

const twoContainers = "spec:\n  containers: [{name: a, image: old}, {name: b, image: old}]\n"

func TestLineIn(t *testing.T) {
	containers := manifest.Path{"spec", "containers"}
	const (
		merge = "spec:\n  containers:\n  - name: b\n    image: new\n"
		ops   = "- {op: test, path: /spec/containers/0/image, value: old}\n- {op: replace, path: /spec/containers/1/image, value: new}\n" +
			"- op: add\n  path: /spec/containers/-\n  value:\n    name: c\n    image: new\n"
	)
	for _, c := range []struct {
		patch           string
		container, line int // 0 if it does not write the image
	}{{merge, 1, 4}, {ops, 0, 0}, {ops, 1, 2}, {ops, 2, 7}} {
		line, writes := (&Patch{Object: parse(c.patch)}).LineIn(Before, parse(twoContainers).Root, containers.Index(c.container).Key("image"))
		if writes != (c.line > 0) || writes && line != c.line {
			t.Errorf("container %d: got line %d (writes: %t), want %d, in\n%s", c.container, line, writes, c.line, c.patch)
		}
	}
}

func TestPointersAndPaths(t *testing.T) {
	for pointer, path := range map[string]manifest.Path{
		"/spec/containers/1": manifest.Path{"spec", "containers"}.Index(1),
		"/spec/1":            {"spec", "1"},
		"/a~1b/c~0d":         {"a/b", "c~d"},
	} {
		if got := ToPath(pointer, parse(twoContainers).Root); !slices.Equal(got, path) || ToPointer(path) != pointer {
			t.Errorf("%s gives %q, and %q gives %s", pointer, got, path, ToPointer(path))
		}
	}
}

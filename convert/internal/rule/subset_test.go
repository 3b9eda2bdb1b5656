package rule

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
)

func TestAmongAgreesWithFind(t *testing.T) {
	_, files := index("a.yaml", "clusters/x/a.yaml", "clusters/x/db/a.yaml", "clusters/y/a.yaml", "clusters/base/a.yaml",
		"envs/z/a.yaml", "one/a.yaml one", "two/a.yaml two", "base/a.yaml one two", "clusters/y/live.yaml with")
	for i, f := range files {
		const text = "{apiVersion: v1, kind: Pod, metadata: {name: p%d}}\n---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: v%[1]d}}\n" +
			"---\n{apiVersion: v1, kind: PersistentVolume, metadata: {name: shared%d, labels: {n: x%[1]d}}}"
		files[i] = &manifest.File{Name: f.Name, Path: f.Path, Builds: f.Builds, Role: f.Role, Data: fmt.Appendf(nil, text, i, i%2)}
	}
	manifest.Read(files...)
	x := NewIndex(files)
	volumes := x.All(PersistentVolume)
	for _, pod := range x.All(manifest.Kind{Name: "Pod"}) {
		got := slices.Collect(x.Among(pod, x.Subset(volumes)))
		for _, v := range volumes {
			if found, _ := x.Find(pod, PersistentVolume, "", v.Name); (found == v) != slices.Contains(got, v) {
				t.Errorf("%s, about %s in %s: Find says %t", pod.File.Name, v.Name, v.File.Name, found == v)
			}
		}
	}
}

package convert

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/tree"
)

// underUnreadable returns the objects that a patch or a kustomization with a
// syntax error may apply to. If their fixes were made now, no later run could rewrite the patch to match.
func (pl *pipeline) underUnreadable() (objects []*manifest.Object) {
	var files []*manifest.File
	for _, f := range pl.subjects {
		name := tree.Clean(f.Path)
		switch {
		case len(f.Errors) == 0:
		case f.Patch:
			for _, k := range pl.repo.Given {
				if k.Reaches(func(other string) bool { return other == name }) {
					files = append(files, k.Files()...)
				}
			}
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)):
			for word := range strings.FieldsSeq(f.Text) {
				ref := pl.repo.Join(path.Dir(name), strings.Trim(word, `[]{},"'`))
				files = append(append(files, pl.repo.At(ref).Files()...), pl.repo.File(ref))
			}
		}
	}
	for _, f := range files {
		if f != nil {
			objects = append(objects, manifest.WithWrapped(f.Outline())...)
		}
	}
	return objects
}

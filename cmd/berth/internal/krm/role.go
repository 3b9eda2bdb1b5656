package krm

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A ReadFunc reads a file by its path from the working directory.
type ReadFunc func(name string) ([]byte, error)

// NeedsItems reports whether a Check must return its items.
//
// kustomize fails a validator that returns them, and builds nothing at all from
// a transformer that does not. The list is the same for both, but a function
// runs in the folder of the kustomization that lists it, which tells.
func (l *List) NeedsItems(read ReadFunc) bool {
	if !l.built {
		return l.writtenBack()
	}
	k := read.kustomization(".")
	return k != nil && (len(field(k, "validators").Content()) == 0 || l.listedIn(read, ".", field(k, "transformers"), maxNesting))
}

// maxNesting ends the search among kustomizations that include one another.
const maxNesting = 8

// listedIn reports whether one of entries gives the functionConfig. An entry is
// a file, a kustomization's folder or the object itself.
func (l *List) listedIn(read ReadFunc, dir string, entries *yaml.RNode, depth int) bool {
	return depth > 0 && slices.ContainsFunc(entries.Content(), func(entry *yaml.Node) bool {
		at := entry.Value
		if !path.IsAbs(at) {
			at = path.Join(dir, at)
		}
		if k := read.kustomization(at); k != nil {
			return l.listedIn(read, at, field(k, "resources"), depth-1)
		}
		data, err := read(at)
		if err != nil {
			data = []byte(entry.Value)
		}
		objects, _ := (&kio.ByteReader{Reader: bytes.NewReader(data), OmitReaderAnnotations: true}).Read()
		return slices.ContainsFunc(objects, func(o *yaml.RNode) bool {
			// A folder of configs may have added a prefix or suffix.
			return text(o, "kind") == text(l.config, "kind") &&
				(name(o) == name(l.config) || dir != "." && strings.Contains(name(l.config), name(o)))
		})
	})
}

func name(o *yaml.RNode) string { return text(field(o, "metadata"), "name") }

func (read ReadFunc) kustomization(dir string) (k *yaml.RNode) {
	for _, file := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if data, err := read(path.Join(dir, file)); err == nil {
			parsed, _ := yaml.Parse(string(data)) // kustomize has accepted it
			k = cmp.Or(k, parsed)
		}
	}
	return k
}

// IsGenerator reports whether the only item is the functionConfig, which is all
// that kustomize gives a generator.
func (l *List) IsGenerator() bool {
	return len(l.items) == 1 && !l.built && !l.writtenBack() && field(l.items[0].annotations, "config.kubernetes.io/function") != nil
}

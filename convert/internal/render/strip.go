package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// stripped is a file with a word in the place of each schema of its CRDs, on
// which kustomize would spend most of its time. A step that looks into one fails on the word.
type stripped struct {
	text  []byte
	aside map[string]*manifest.Node
}

type strippedKey struct {
	file    *manifest.File
	patched string
}

func isCRD(o *manifest.Object) bool { return o.Kind == rule.CRD }

// patchedInSchemas returns the JSON pointers of the patches of k that lead into a schema, one to a line.
func patchedInSchemas(k *trace.Kustomization) string {
	var pointers []string
	for _, p := range k.Patches() {
		for _, op := range p.Object.Input.Items() {
			if pointer := op.Get("path").Text(); strings.Contains(pointer, "/openAPIV3Schema/") {
				pointers = append(pointers, pointer)
			}
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(pointers))), "\n")
}

// strip leaves the way to each of the patched pointers open, and sets aside the maps beside it.
func strip(f *manifest.File, patched string) stripped {
	aside := map[string]*manifest.Node{}
	text := f.TextWith(func(o *manifest.Object) (parts []*manifest.Node, words []string) {
		if !isCRD(o) {
			return nil, nil
		}
		o.Load()
		var setAside func(at manifest.Path)
		setAside = func(at manifest.Path) {
			switch n := o.Get(at); {
			case !n.IsMap():
			case strings.Contains(patched, trace.ToPointer(at)+"/"):
				for member := range n.Members {
					setAside(at.Key(member.Key))
				}
			default:
				word := fmt.Sprintf("berth-sets-aside-%p", n)
				parts, words, aside[word] = append(parts, n), append(words, word), n
			}
		}
		versions := manifest.Path{"spec", "versions"}
		for i := range o.Get(versions).Items() {
			setAside(versions.Index(i).Key("schema", "openAPIV3Schema"))
		}
		return parts, words
	})
	return stripped{[]byte(text), aside}
}

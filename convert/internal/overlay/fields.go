package overlay

import (
	"cmp"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// spelt returns keys as n spells them. kustomize decodes its own files with
// encoding/json, for which "Patches" is "patches". It sorts the keys first, so
// of two spellings the one that sorts last counts.
func spelt(n *manifest.Node, keys ...string) (path manifest.Path) {
	for _, key := range keys {
		key = spelling(n, key)
		path, n = append(path, key), n.Get(key)
	}
	return path
}

func spelling(n *manifest.Node, key string) (found string) {
	for e := range n.Members {
		if strings.EqualFold(e.Key, key) {
			found = max(found, e.Key)
		}
	}
	return cmp.Or(found, key)
}

// field returns a value from one of kustomize's own files, whatever the case of its key.
func field(n *manifest.Node, key string) *manifest.Node { return n.Get(spelling(n, key)) }

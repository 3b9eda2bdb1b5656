// Package compare pairs two renderings, and says how they differ.
package compare

import (
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Difference is a path at which an object is not as wanted. A nil value is absent.
type Difference struct {
	Path      manifest.Path
	Got, Want *manifest.Node
}

// Fields says how deep to look for a difference. Each of its tests may be nil.
type Fields struct {
	// Lax is true of the paths at which a null or an empty map means no more than an absent field. Empty annotations never do.
	Lax func(manifest.Path) bool
	// Whole is true of the maps and lists that count as one value.
	Whole func(manifest.Path) bool
	// IntoLists looks into lists of one length, which otherwise count as one value.
	IntoLists bool
}

// Differences compares two objects.
func (c Fields) Differences(got, want *manifest.Node) (all []Difference) {
	var compare func(got, want *manifest.Node, at manifest.Path, whole bool)
	compare = func(got, want *manifest.Node, at manifest.Path, whole bool) {
		if got == want {
			return
		}
		isLax := c.Lax != nil && c.Lax(at) || slices.Equal(at, manifest.Path{"metadata", "annotations"})
		if isLax && isVoid(got) && isVoid(want) {
			return
		}
		before := len(all)
		bothMaps := got.IsMap() && want.IsMap()
		bothLists := got.IsList() && want.IsList() && len(got.Items()) == len(want.Items())
		switch {
		case bothMaps || isLax && !whole && isVoid(got) && want.IsMap():
			for e := range want.Members {
				compare(got.Get(e.Key), e.Value, at.Key(e.Key), c.isWhole(at.Key(e.Key)))
			}
			for e := range got.Members {
				if want.Get(e.Key) == nil {
					compare(e.Value, nil, at.Key(e.Key), false)
				}
			}
		case isLax && got.IsMap() && want == nil && !c.isWhole(at):
			for e := range got.Members {
				compare(e.Value, nil, at.Key(e.Key), false)
			}
		case bothLists:
			whole = whole || !c.IntoLists
			for i, item := range want.Items() {
				compare(got.Items()[i], item, at.Index(i), false)
			}
		case !got.Equal(want):
			all = append(all, Difference{at, got, want})
		}
		if whole && len(all) > before {
			all = append(all[:before], Difference{at, got, want})
		}
	}
	compare(got, want, nil, false)
	return all
}

func (c Fields) isWhole(path manifest.Path) bool { return c.Whole != nil && c.Whole(path) }

func isVoid(n *manifest.Node) bool {
	return !n.IsSet() || n.IsMap() && !slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return !isVoid(e.Value) })
}

var secretWord = regexp.MustCompile(`(?i)password|passwd|secret|token|credential|privatekey`)

// Show words a value at path for a finding, unless it may be a secret.
func Show(n *manifest.Node, path manifest.Path) string {
	if n == nil {
		return "absent"
	}
	text := manifest.Inline(n)
	holdsData := len(path) > 0 && slices.Contains([]string{"data", "stringData", "binaryData"}, path[0])
	if holdsData || secretWord.MatchString(path.String()) || secretWord.MatchString(text) || slices.Contains(path, "env") {
		return "a value that is not shown"
	}
	return text
}

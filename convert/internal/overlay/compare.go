package overlay

import (
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// A difference is a path at which an object is not as wanted. A nil value is absent.
type difference struct {
	path      manifest.Path
	got, want *manifest.Node
}

// A comparison says how deep to look for a difference.
type comparison struct {
	rules     Rules
	whole     func(manifest.Path) bool // maps that count as one value
	intoLists bool
}

func (r *Repo) same(got, want *manifest.Node) bool {
	return len(comparison{rules: r.rules}.differences(got, want)) == 0
}

// differences compares two objects. Empty annotations mean nothing, and neither
// do nulls and empty maps in the spec of a kind for which a rule says so.
func (c comparison) differences(got, want *manifest.Node) (all []difference) {
	lax := c.rules.emptyIsUnset(trace.KindOf(want))
	var compare func(got, want *manifest.Node, at manifest.Path, whole bool)
	compare = func(got, want *manifest.Node, at manifest.Path, whole bool) {
		isLax := lax && at.Under(manifest.Path{"spec"}) && !c.rules.neverEmpty(at) || slices.Equal(at, manifest.Path{"metadata", "annotations"})
		if isLax && isVoid(got) && isVoid(want) {
			return
		}
		before := len(all)
		bothMaps := got.IsMap() && want.IsMap()
		bothLists := got.IsList() && want.IsList() && len(got.Items()) == len(want.Items())
		switch {
		case bothMaps || isLax && !whole && isVoid(got) && want.IsMap():
			for _, e := range want.Entries() {
				compare(got.Get(e.Key), e.Value, at.Key(e.Key), c.isWhole(at.Key(e.Key)))
			}
			for _, e := range got.Entries() {
				if want.Get(e.Key) == nil {
					compare(e.Value, nil, at.Key(e.Key), false)
				}
			}
		case isLax && got.IsMap() && want == nil && !c.isWhole(at):
			for _, e := range got.Entries() {
				compare(e.Value, nil, at.Key(e.Key), false)
			}
		case bothLists:
			whole = whole || !c.intoLists
			for i, item := range want.Items() {
				compare(got.Items()[i], item, at.Index(i), false)
			}
		case !got.Equal(want):
			all = append(all, difference{at, got, want})
		}
		if whole && len(all) > before {
			all = append(all[:before], difference{at, got, want})
		}
	}
	compare(got, want, nil, false)
	return all
}

func (c comparison) isWhole(path manifest.Path) bool { return c.whole != nil && c.whole(path) }

func isVoid(n *manifest.Node) bool {
	return !n.IsSet() || n.IsMap() && !slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool { return !isVoid(e.Value) })
}

var secretWord = regexp.MustCompile(`(?i)password|passwd|secret|token|credential|privatekey`)

// show words a value at path for a finding.
func show(n *manifest.Node, path manifest.Path) string {
	if n == nil {
		return "absent"
	}
	text := manifest.Inline(n)
	if secretWord.MatchString(path.String()) || secretWord.MatchString(text) || slices.Contains(path, "env") {
		return "a value that is not shown"
	}
	return text
}

// nest returns value inside maps, so that it stands at path.
func nest(path manifest.Path, value *manifest.Node) *manifest.Node {
	for _, step := range slices.Backward(path) {
		if _, isIndex := manifest.StepIndex(step); isIndex {
			value = manifest.NewNode([]*manifest.Node{value})
		} else {
			value = manifest.NewNode(manifest.Map{{Key: step, Value: value}})
		}
	}
	return value
}

package terraform

import (
	"slices"
	"strconv"

	"github.com/berth/berth/convert/internal/manifest"
)

// These stand in for a text that cannot be known or shown. Both are placeholders to the rest of berth.
const (
	unknownText   = "<unknown>"
	sensitiveText = "<sensitive>"
)

// A value is a part of a resource. Its unknown and its masks mirror it, with
// true on what is known only after the apply and on what is sensitive.
// Providers read it only through its methods, which give away neither.
type value struct {
	node, unknown *manifest.Node
	masks         [2]*manifest.Node
}

func isTrue(n *manifest.Node) bool {
	is, _ := n.Bool()
	return is
}

func (v value) get(steps ...string) value {
	down := func(mirror *manifest.Node, step string) *manifest.Node {
		if isTrue(mirror) {
			return mirror
		}
		return mirror.Get(step)
	}
	for _, step := range steps {
		v = value{v.node.Get(step), down(v.unknown, step), [2]*manifest.Node{down(v.masks[0], step), down(v.masks[1], step)}}
	}
	return v
}

func (v value) item(i int) value { return v.get("[" + strconv.Itoa(i) + "]") }

// block returns a single block, which is a list of one.
func (v value) block(name string) value { return v.get(name).item(0) }

func (v value) isSensitive() bool { return isTrue(v.masks[0]) || isTrue(v.masks[1]) }

// isHidden reports whether the value is unknown or sensitive as a whole.
func (v value) isHidden() bool { return isTrue(v.unknown) || v.isSensitive() && v.node.IsSet() }

// hasHidden reports whether any part of the value is hidden.
func (v value) hasHidden() bool {
	return v.isHidden() || slices.ContainsFunc(v.items(), value.hasHidden) ||
		slices.ContainsFunc(v.keys(), func(key string) bool { return v.get(key).hasHidden() })
}

// maybeSet is false for a value that is surely null or empty.
func (v value) maybeSet() bool { return isTrue(v.unknown) || !v.node.IsEmpty() }

// text returns a scalar, or a placeholder.
func (v value) text() string {
	switch {
	case isTrue(v.unknown):
		return unknownText
	case v.isHidden():
		return sensitiveText
	}
	return v.node.Text()
}

// known returns a scalar, or "" if it is hidden.
func (v value) known() string {
	if v.isHidden() {
		return ""
	}
	return v.node.Text()
}

func (v value) isTrue() bool { return v.known() == "true" }

// items returns those of a list that is not hidden.
func (v value) items() (items []value) {
	for i := range v.node.Items() {
		if !v.isHidden() {
			items = append(items, v.item(i))
		}
	}
	return items
}

// list returns the scalars of a list, or nil unless all are known.
func (v value) list() (texts []string) {
	for _, item := range v.items() {
		texts = append(texts, item.known())
	}
	if slices.Contains(texts, "") {
		return nil
	}
	return texts
}

// keys returns those of a map that is not hidden. An unknown member has its key only in the mirror.
func (v value) keys() (keys []string) {
	for _, e := range slices.Concat(v.node.Entries(), v.unknown.Entries()) {
		if member := v.get(e.Key); !v.isHidden() && (member.node.IsSet() || member.isHidden()) {
			keys = append(keys, e.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// texts returns a map of scalars.
func (v value) texts() map[string]string {
	texts := map[string]string{}
	for _, key := range v.keys() {
		texts[key] = v.get(key).text()
	}
	return texts
}

// data returns the whole value, with placeholders.
func (v value) data() any {
	switch {
	case v.isHidden():
		return v.text()
	case v.node.IsMap():
		members := map[string]any{}
		for _, key := range v.keys() {
			members[key] = v.get(key).data()
		}
		return members
	case v.node.IsList():
		items := []any{}
		for _, item := range v.items() {
			items = append(items, item.data())
		}
		return items
	}
	return v.node
}

// is reports whether two values are known to be the same name or id, secret or not.
func (v value) is(other value) bool {
	return v.node.Text() != "" && v.node.Text() == other.node.Text()
}

// staysAs reports whether a value is surely what it was. Null and empty are the same.
func (v value) staysAs(before value) bool {
	return !isTrue(v.unknown) && (v.node.Equal(before.node) || v.node.IsEmpty() && before.node.IsEmpty())
}

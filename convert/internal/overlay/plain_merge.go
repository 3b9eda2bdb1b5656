package overlay

import (
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// plainMerge gives what applyPatch would for the commonest patch, of which a
// Flux repository applies thousands: one that only adds and replaces values in
// a custom resource, whose lists kustomize has no merge keys for. For any other
// it returns nil.
func plainMerge(patch, state *manifest.Node) *manifest.Node {
	hasEmptyAnnotations := func(n *manifest.Node) bool {
		annotations := n.Get("metadata", "annotations")
		return annotations != nil && (!annotations.IsMap() || annotations.IsEmpty())
	}
	if !isCustom(kindOf(state)) || !patch.IsMap() || state.Get("metadata", "name") == nil || hasEmptyAnnotations(state) || hasEmptyAnnotations(patch) {
		return nil
	}
	m := merger{}
	if merged := m.merge(patch, state, make(manifest.Path, 0, 16)); !m.isSubtle {
		return manifest.NewNode(merged)
	}
	return nil
}

func isCustom(kind manifest.Kind) bool {
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, "k8s.io")
}

// identity has the fields of a patch that choose its target and do not change it.
var identity = []manifest.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}}

// A merger notes whether it has met a null, a directive or a change of type.
type merger struct{ isSubtle bool }

// merge returns a value for NewNode. Its keys are sorted, as in a build.
func (m *merger) merge(patch, state *manifest.Node, at manifest.Path) any {
	differs := patch != nil && state != nil && (patch.IsMap() != state.IsMap() || patch.IsList() != state.IsList())
	m.isSubtle = m.isSubtle || differs || patch.IsNull() || state.IsNull()
	if patch == nil {
		patch, state = state, nil
		at = append(at, "") // so that it is no identity
	}
	switch {
	case patch.IsList():
		items := make([]any, len(patch.Items()))
		for i, item := range patch.Items() {
			items[i] = m.merge(nil, item, at)
		}
		return items
	case !patch.IsMap():
		return patch
	}
	sets := func(key string) bool {
		return patch.Get(key) != nil && !slices.ContainsFunc(identity, func(p manifest.Path) bool { return slices.Equal(p, append(at, key)) })
	}
	var members manifest.Map
	for e := range patch.Members {
		if sets(e.Key) {
			members = append(members, manifest.Pair{Key: e.Key, Value: m.merge(e.Value, state.Get(e.Key), append(at, e.Key))})
		}
	}
	for e := range state.Members {
		if !sets(e.Key) {
			members = append(members, manifest.Pair{Key: e.Key, Value: m.merge(nil, e.Value, at)})
		}
	}
	m.isSubtle = m.isSubtle || slices.ContainsFunc(members, func(p manifest.Pair) bool { return p.Key == "" || p.Key[0] == '$' })
	slices.SortFunc(members, func(a, b manifest.Pair) int { return strings.Compare(a.Key, b.Key) })
	return members
}

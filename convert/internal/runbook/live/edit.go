// Package live carries berth's edits over to an object as a cluster has it.
// A plan's steps call it, through "berth runbook-step", on what kubectl got.
package live

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// An Object is decoded JSON. A field that is nil is not set.
type Object = map[string]any

// An Edit is the difference between two objects. They need not be whole.
type Edit struct{ From, To Object }

// Trim returns the same edit without what both sides share, but for the names of the list items that change.
func (e Edit) Trim() Edit {
	from, to := trim(editable(e.From), editable(e.To))
	return Edit{from.(Object), to.(Object)}
}

func trim(from, to any) (any, any) {
	if from, to, ok := both[Object](from, to); ok {
		keptFrom, keptTo := Object{}, Object{}
		for _, key := range changedKeys(from, to) {
			f, t := trim(from[key], to[key])
			set(keptFrom, key, f)
			set(keptTo, key, t)
		}
		return keptFrom, keptTo
	}
	if from, to, ok := both[[]any](from, to); ok {
		keptFrom, keptTo := []any{}, []any{}
		for _, c := range changedItems(from, to) {
			if c.name != "" && c.from != nil && c.to != nil {
				f, t := trim(c.from, c.to)
				c.from, c.to = withName(f.(Object), c.from.(Object)), withName(t.(Object), c.to.(Object))
			}
			keptFrom, keptTo = appendSet(keptFrom, c.from), appendSet(keptTo, c.to)
		}
		return keptFrom, keptTo
	}
	return from, to
}

// Apply returns o with the edit made. All else stays, and so does what is
// edited already. It fails if an edited field has a third value, unless that
// is the one in defaults and From does not set the field.
func (e Edit) Apply(o, defaults Object) (Object, error) {
	trimmed, m := e.Trim(), &merger{}
	from, to := editable(e.From), editable(e.To)
	edited := m.merge("", from, to, o, defaults).(Object)
	if m.conflicts != nil {
		return nil, fmt.Errorf("%s was changed in the cluster, in a field that berth edits too: %s", describe(o), strings.Join(m.conflicts, ", "))
	}
	return e.withLastApplied(edited, trimmed), nil
}

// A merger notes the paths of conflicts, and never their values, which may be secret.
type merger struct{ conflicts []string }

func (m *merger) merge(path string, from, to, now, fallback any) any {
	if reflect.DeepEqual(now, from) {
		return to
	}
	isGone := now == nil && !isBlank(from)
	switch {
	case !isGone && allAre[Object](from, to, now):
		return m.mergeMaps(path, as[Object](from), as[Object](to), as[Object](now), as[Object](fallback))
	case !isGone && allAre[[]any](from, to, now):
		return m.mergeLists(path, as[[]any](from), as[[]any](to), as[[]any](now))
	case isSame(now, to):
		return now
	case isSame(now, from), from == nil && isSame(now, fallback):
		return to
	}
	m.conflicts = append(m.conflicts, strings.TrimPrefix(path, "."))
	return now
}

func (m *merger) mergeMaps(path string, from, to, now, fallback Object) any {
	merged := Object{}
	maps.Copy(merged, now)
	for _, key := range changedKeys(from, to) {
		set(merged, key, m.merge(path+"."+key, from[key], to[key], now[key], fallback[key]))
	}
	if len(merged) == 0 && to == nil {
		return nil
	}
	return merged
}

// mergeLists finds items by name or by value, as the cluster may have more of them, or another order.
func (m *merger) mergeLists(path string, from, to, now []any) any {
	merged := slices.Clone(now)
	find := func(item any) int {
		return slices.IndexFunc(merged, func(other any) bool { return item != nil && isSame(other, item) })
	}
	for _, c := range changedItems(from, to) {
		at := find(c.from)
		if at < 0 && c.name != "" {
			at = slices.IndexFunc(merged, func(item any) bool { return nameOf(item) == c.name })
		}
		switch {
		case at >= 0 && c.name != "":
			merged[at] = m.merge(path+"["+c.name+"]", c.from, c.to, merged[at], nil)
		case at >= 0:
			merged[at] = c.to
		case c.to == nil || find(c.to) >= 0: // it is done already
		case c.from == nil:
			merged = append(merged, c.to)
		default:
			m.conflicts = append(m.conflicts, strings.TrimPrefix(path, "."))
		}
	}
	if merged = slices.DeleteFunc(merged, func(item any) bool { return item == nil }); len(merged) == 0 && to == nil {
		return nil
	}
	return merged
}

// An itemChange is a list item that is added, removed or changed.
type itemChange struct {
	name     string
	from, to any
}

// changedItems pairs the items that differ by name, and those with no name in their order.
func changedItems(from, to []any) (changes []itemChange) {
	added := slices.Clone(to)
	take := func(test func(any) bool) (item any) {
		if at := slices.IndexFunc(added, test); at >= 0 {
			item = added[at]
			added = slices.Delete(added, at, at+1)
		}
		return item
	}
	for _, item := range from {
		if take(func(other any) bool { return reflect.DeepEqual(other, item) }) == nil {
			changes = append(changes, itemChange{name: nameOf(item), from: item})
		}
	}
	for n, c := range changes {
		changes[n].to = take(func(other any) bool { return nameOf(other) == c.name })
	}
	for _, item := range added {
		changes = append(changes, itemChange{name: nameOf(item), to: item})
	}
	return changes
}

func changedKeys(from, to Object) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return reflect.DeepEqual(from[key], to[key]) })
}

// nameOf returns the name of a list item, which a claim template has in its metadata.
func nameOf(item any) string {
	if name := as[string](get(item, "name")); name != "" {
		return name
	}
	return as[string](get(item, "metadata", "name"))
}

func withName(trimmed, whole Object) Object {
	if name, isNamed := whole["name"]; isNamed {
		trimmed["name"] = name
		return trimmed
	}
	metadata := Object{"name": nameOf(whole)}
	maps.Copy(metadata, as[Object](trimmed["metadata"]))
	trimmed["metadata"] = metadata
	return trimmed
}

// isSame is equality but for blank fields, which the API server leaves out.
func isSame(a, b any) bool {
	if a, b, ok := both[Object](a, b); ok {
		return !slices.ContainsFunc(changedKeys(a, b), func(key string) bool { return !isSame(a[key], b[key]) })
	}
	if a, b, ok := both[[]any](a, b); ok {
		return slices.EqualFunc(a, b, isSame)
	}
	return reflect.DeepEqual(a, b) || isBlank(a) && isBlank(b)
}

func isBlank(v any) bool {
	switch v := v.(type) {
	case Object:
		return !slices.ContainsFunc(slices.Collect(maps.Values(v)), func(field any) bool { return !isBlank(field) })
	case []any:
		return len(v) == 0
	}
	return v == nil || v == ""
}

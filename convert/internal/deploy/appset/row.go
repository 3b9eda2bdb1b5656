package appset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/berth/berth/convert/internal/manifest"
)

// A row is the parameters of one Application: maps and lists, with a parameter for each scalar.
type row map[string]any

type parameter struct {
	value  any
	origin Origin // zero for one that is worked out, such as a folder's name
}

// parameters returns value, which is decoded JSON, as a part of a row.
func parameters(value any, origin Origin) any {
	below := func(step string) Origin {
		if origin.Object == nil && origin.File == "" {
			return origin
		}
		return Origin{origin.Object, origin.File, origin.Path.Key(step)}
	}
	switch v := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(v))
		for key, member := range v {
			members[key] = parameters(member, below(key))
		}
		return members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = parameters(item, below(manifest.Path{}.Index(i)[0]))
		}
		return items
	}
	return parameter{value, origin}
}

// plain returns the row as templates see it. valueOf, if set, may replace values.
func (r row) plain(valueOf func(parameter) any) map[string]any {
	return plain(map[string]any(r), valueOf).(map[string]any)
}

func plain(part any, valueOf func(parameter) any) any {
	switch v := part.(type) {
	case map[string]any:
		members := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			members[key] = plain(v[key], valueOf)
		}
		return members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = plain(item, valueOf)
		}
		return items
	}
	if valueOf != nil {
		return valueOf(part.(parameter))
	}
	return part.(parameter).value
}

// flat returns the row with dotted keys and only strings, as templates other than Go's have it.
func (r row) flat() row {
	flat := row{}
	var add func(prefix string, part any)
	add = func(prefix string, part any) {
		switch v := part.(type) {
		case map[string]any:
			for key, member := range v {
				add(prefix+"."+key, member)
			}
		case []any:
			for i, item := range v {
				add(prefix+"."+strconv.Itoa(i), item)
			}
		case parameter:
			flat[prefix[1:]] = parameter{fmt.Sprint(v.value), v.origin}
		}
	}
	add("", map[string]any(r))
	return flat
}

// labels returns the row as a selector sees it.
func (r row) labels() map[string]string {
	labels := map[string]string{}
	for key, value := range r.flat().plain(nil) {
		labels[key] = value.(string)
	}
	return labels
}

// merged returns base with the members of over, to any depth. It changes neither.
func merged(base, over map[string]any) map[string]any {
	result := make(map[string]any, len(base)+len(over))
	maps.Copy(result, base)
	for key, value := range over {
		lower, isMap := result[key].(map[string]any)
		if upper, both := value.(map[string]any); isMap && both {
			value = merged(lower, upper)
		}
		result[key] = value
	}
	return result
}

// withoutEmpty drops the fields that a generator's template has only because the schema requires them.
func withoutEmpty(template map[string]any) map[string]any {
	for key, value := range template {
		if inner, isMap := value.(map[string]any); isMap {
			withoutEmpty(inner)
		} else if value == nil || value == "" {
			delete(template, key)
		}
	}
	return template
}

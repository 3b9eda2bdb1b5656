package live

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
)

// Decode reads an object from JSON, and none from no text.
func Decode(data []byte) (o Object, err error) {
	if len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &o) // unlike the standard one, it keeps large integers
	}
	return o, err
}

// Encode returns an object as JSON on one line.
func Encode(o Object) []byte {
	data, _ := json.Marshal(o) // it was read from JSON
	return data
}

// as returns a value if it is a T, and else the zero value.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

func both[T any](a, b any) (T, T, bool) {
	_, isA := a.(T)
	_, isB := b.(T)
	return as[T](a), as[T](b), isA && isB
}

// allAre reports whether each value that is set is a T.
func allAre[T any](values ...any) bool {
	return !slices.ContainsFunc(values, func(v any) bool {
		_, is := v.(T)
		return v != nil && !is
	})
}

func get(v any, path ...string) any {
	for _, key := range path {
		v = as[Object](v)[key]
	}
	return v
}

func set(o Object, key string, value any) {
	if o[key] = value; value == nil {
		delete(o, key)
	}
}

func appendSet(list []any, item any) []any {
	if item == nil {
		return list
	}
	return append(list, item)
}

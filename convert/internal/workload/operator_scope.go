package workload

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A scope resolves what the operators table writes, for one part of an object.
//
// A path leads from the part, and may say so with a "." in front. It leads from
// the object if it starts with spec, metadata or status, and from the parent after
// "parent.". Where a kind keeps the row's spec further down, its own is "outer".
// "[]" stands for each item of a list. In a name, each {path} is filled in.
type scope struct {
	object, parent *manifest.Object
	root, at       manifest.Path
}

// A condition has tests joined by " and ", which binds last, and " or ". A test is
// a path that must have a value, or "path=value"; "!" before it negates it. The
// empty condition holds.
type condition string

// locate returns no object for the empty path, or for a parent that the input lacks.
func (s scope) locate(written string) (*manifest.Object, manifest.Path) {
	if inParent, ok := strings.CutPrefix(written, "parent."); ok {
		return s.parent, manifest.ParsePath(inParent)
	}
	if written == "" {
		return nil, nil
	}
	at := slices.DeleteFunc(manifest.ParsePath(written), func(step string) bool { return step == "" })
	switch {
	case written[0] == '.':
		return s.object, s.at.Key(at...)
	case at[0] == "spec":
		return s.object, s.root.Key(at[1:]...)
	case at[0] == "outer":
		return s.object, manifest.Path{"spec"}.Key(at[1:]...)
	case at[0] == "metadata" && len(at) > 2: // the key of a label may have dots
		return s.object, at[:2].Key(strings.Join(at[2:], "."))
	case at[0] == "metadata" || at[0] == "status":
		return s.object, at
	}
	return s.object, s.at.Key(at...)
}

func (s scope) path(written string) manifest.Path {
	_, at := s.locate(written)
	return at
}

func (s scope) field(written string) Field[*manifest.Node] {
	o, at := s.locate(written)
	if o == nil {
		return Field[*manifest.Node]{}
	}
	return Field[*manifest.Node]{Value: o.Get(at), Object: o, At: at}
}

func (s scope) get(written string) *manifest.Node { return s.field(written).Value }

// first returns the first value that is set, of paths joined by " or ".
func (s scope) first(written string) *manifest.Node {
	for path := range strings.SplitSeq(written, " or ") {
		if value := s.get(path); value.IsSet() {
			return value
		}
	}
	return nil
}

func (s scope) each(written string) []manifest.Path { return expand(s.object, s.path(written)) }

var pathInName = regexp.MustCompile(`\{[^}]+\}`)

func (s scope) fill(name string) string {
	return pathInName.ReplaceAllStringFunc(name, func(path string) string { return s.get(strings.Trim(path, "{}")).Text() })
}

func (s scope) holds(c condition) bool {
	fails := func(alternatives string) bool {
		return !slices.ContainsFunc(strings.Split(alternatives, " or "), s.passes)
	}
	return c == "" || !slices.ContainsFunc(strings.Split(string(c), " and "), fails)
}

// is differs from holds in that the empty condition does not.
func (s scope) is(c condition) bool { return c != "" && s.holds(c) }

func (s scope) passes(test string) bool {
	test, negated := strings.CutPrefix(test, "!")
	written, want, compares := strings.Cut(test, "=")
	return negated != slices.ContainsFunc(s.each(written), func(at manifest.Path) bool {
		if compares {
			return s.object.Get(at).Text() == want
		}
		return s.object.Has(at)
	})
}

// expand returns a path for each item that a "[]" stands for.
func expand(o *manifest.Object, at manifest.Path) (paths []manifest.Path) {
	i := slices.Index(at, "[]")
	if i < 0 {
		return []manifest.Path{at}
	}
	for item := range o.Get(at[:i]).Items() {
		paths = append(paths, expand(o, at[:i].Index(item).Key(at[i+1:]...))...)
	}
	return paths
}

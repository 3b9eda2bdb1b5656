package che

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A propertyAdviser tells a person how to migrate a property by hand.
type propertyAdviser struct {
	layout    *Layout
	release   int
	strategy  string
	delimiter string
	cluster   *manifest.Object // the CheCluster that holds the property, if any
}

// field returns the best field for p: that of v2 if the layout has none, and
// one that is too new if the release has none.
func (a propertyAdviser) field(p *property) typedField {
	fields := p.fieldsIn(a.layout)
	if fields == nil {
		fields = p.v2
	}
	i := slices.IndexFunc(fields, func(f typedField) bool { return f.suits(a.strategy) && f.existsIn(a.release) })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f typedField) bool { return f.suits(a.strategy) })
	}
	return fields[max(i, 0)]
}

// advise names the field for p and, if text is readable and carries over, ends
// with the YAML to paste.
func (a propertyAdviser) advise(p *property, text string, readable bool) string {
	field := a.field(p)
	var r reading
	var err error
	if readable {
		r, err = p.read(text, a.delimiter)
	}
	where := field.path.String()
	if p.fieldsIn(a.layout) == nil {
		where += " of a v2 CheCluster"
	}
	if !field.existsIn(a.release) {
		where += fmt.Sprintf(" (Che 7.%d or newer)", field.since)
	}
	var note string
	if p.standing == resemblesField || p.merging == onlyIfEqual || p.merging == allOrNone {
		note = p.note
	}
	if err != nil && !errors.Is(err, errUnfilled) {
		note = joinClauses(err.Error(), note)
	}

	action := fmt.Sprintf("set %s instead", where)
	switch {
	case p.keep:
		action = fmt.Sprintf("you may set %s too", where)
	case readable && err == nil && r.value == nil && (isUnsetText(text) || p.moves() && p.merging != onlyIfEqual):
		return "it has no value, so delete it"
	case p.standing == resemblesField && a.cluster != nil && !a.cluster.Get(field.path).IsEmpty():
		return fmt.Sprintf("%s is set already, so delete the property if that is right (%s)", field.path, note)
	case p.standing == resemblesField:
		action = fmt.Sprintf("delete it, and consider %s", where)
	}
	if note = joinClauses(note, r.surprise); note != "" {
		action += " (" + note + ")"
	}
	if r.value == nil {
		return action
	}
	return action + ":\n" + strings.TrimSuffix(manifest.YAML(nestValue(field.path, field.node(r.value))), "\n")
}

// nestValue returns the document that has value at path and nothing else.
func nestValue(path manifest.Path, value any) any {
	for i, key := range slices.Backward(path) {
		block := manifest.Map{{Key: key, Value: value}}
		if slices.Equal(path[:i], devWorkspaceBlock) {
			block = slices.Insert(block, 0, manifest.Pair{Key: "enable", Value: true})
		}
		value = block
	}
	return value
}

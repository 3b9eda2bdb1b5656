package legacy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

// An Adviser tells a person how to migrate a property by hand.
type Adviser struct {
	Layout    *che.Layout
	Release   che.Release
	Strategy  string
	Delimiter string
	Cluster   *manifest.Object // the CheCluster that holds the property, if any
}

// Field returns the best field for p: that of v2 if the layout has none, and
// one that is too new if the release has none.
func (a Adviser) Field(p *Property) Field {
	fields := p.FieldsIn(a.Layout)
	if fields == nil {
		fields = p.v2
	}
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Suits(a.Strategy) && f.ExistsIn(a.Release) })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f Field) bool { return f.Suits(a.Strategy) })
	}
	return fields[max(i, 0)]
}

// Advise names the field for p and, if text is readable and carries over, ends
// with the YAML to paste.
func (a Adviser) Advise(p *Property, text string, readable bool) string {
	field := a.Field(p)
	var r Reading
	var err error
	if readable {
		r, err = p.Read(text, a.Delimiter)
	}
	where := field.Path.String()
	if p.FieldsIn(a.Layout) == nil {
		where += " of a v2 CheCluster"
	}
	// A v1 object may well be read by an old release.
	mayBeTooNew := !a.Release.IsKnown() && a.Layout == che.V1 && p.V1 != nil && field.Since() > che.LastOldEngine
	if mayBeTooNew || !field.ExistsIn(a.Release) {
		where += fmt.Sprintf(" (Che 7.%d or newer)", field.Since())
	}
	var note string
	if p.Standing == ResemblesField || p.Merging == OnlyIfEqual || p.Merging == AllOrNone {
		note = p.Note
	}
	if err != nil && !errors.Is(err, ErrUnfilled) {
		note = JoinClauses(err.Error(), note)
	}
	if field.Path.Under(che.DevWorkspaceBlock) {
		note = JoinClauses(note, EnableRequired)
	}

	action := fmt.Sprintf("set %s instead", where)
	switch {
	case p.Keep:
		action = fmt.Sprintf("you may set %s too", where)
	case readable && err == nil && r.Value == nil && (IsUnset(text) || p.Moves() && p.Merging != OnlyIfEqual):
		return "it has no value, so delete it"
	case p.Standing == ResemblesField && a.Cluster != nil && !a.Cluster.Get(field.Path).IsEmpty():
		return fmt.Sprintf("%s is set already, so delete the property if that is right (%s)", field.Path, note)
	case p.Standing == ResemblesField:
		action = fmt.Sprintf("delete it, and consider %s", where)
	}
	if note = JoinClauses(note, r.Surprise); note != "" {
		action += " (" + note + ")"
	}
	if r.Value == nil {
		return action
	}
	return action + ":\n" + strings.TrimSuffix(manifest.YAML(nestValue(field.Path, field.Node(r.Value))), "\n")
}

// nestValue returns the document that has value at path and nothing else.
func nestValue(path manifest.Path, value any) any {
	for _, key := range slices.Backward(path) {
		value = manifest.Map{{Key: key, Value: value}}
	}
	return value
}

// JoinClauses joins those that are not empty.
func JoinClauses(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(s string) bool { return s == "" }), "; ")
}

// LeftoversID is the rule under which a property is reported that berth cannot edit.
const LeftoversID = "leftovers"

// EnableRequired is the advice for one who adds a field to che.DevWorkspaceBlock.
const EnableRequired = "a devWorkspace block must have enable; where there is none yet, false changes nothing"

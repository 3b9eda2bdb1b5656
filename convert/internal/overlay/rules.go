package overlay

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// Rules is what this package needs to know of the other rules.
type Rules struct {
	// Fixing are the rules that have fixes. The kinds that they declare say
	// whose patches are worth rewriting; the proof covers every kind.
	Fixing []rule.Rule
	// Migrate applies their fixes to files, except those that edit a frozen object.
	Migrate func(files []*manifest.File, frozen func(*manifest.Object) bool) []rule.Finding
	// Held reports whether an error keeps the fixes of a source object back.
	Held func(*manifest.Object) bool
	// Moves are the ids of the rules whose fixes are also made in a patch that has no base here.
	Moves []string
	// AllowUnproven lets them make those that depend on the base.
	AllowUnproven bool
}

// edited returns the kinds that a fix may edit.
func (r Rules) edited() (kinds rule.Kinds) {
	for _, fixing := range r.Fixing {
		kinds = append(kinds, fixing.Edits...)
	}
	return kinds
}

// consulted returns the kinds that the fixes of kind may depend on.
func (r Rules) consulted(kind manifest.Kind) (kinds rule.Kinds) {
	for _, fixing := range r.Fixing {
		if fixing.Edits.Has(kind) {
			kinds = append(kinds, fixing.Consults...)
		}
	}
	return kinds
}

// isStandalone reports whether kind has fixes that depend on no other object.
func (r Rules) isStandalone(kind manifest.Kind) bool {
	return slices.ContainsFunc(r.Fixing, func(fixing rule.Rule) bool { return fixing.Edits.Has(kind) && len(fixing.Consults) == 0 })
}

func (r Rules) emptyIsUnset(kind manifest.Kind) bool {
	return slices.ContainsFunc(r.Fixing, func(fixing rule.Rule) bool { return fixing.EmptyIsUnset.Has(kind) })
}

func (r Rules) neverEmpty(at manifest.Path) bool {
	return slices.ContainsFunc(r.Fixing, func(fixing rule.Rule) bool {
		return slices.ContainsFunc(fixing.NeverEmpty, func(path manifest.Path) bool { return slices.Equal(path, at) })
	})
}

// copiesOf returns nil if no rule copies objects of kind.
func (r Rules) copiesOf(kind manifest.Kind) *rule.Copies {
	for _, fixing := range r.Fixing {
		if fixing.Copies != nil && fixing.Copies.Kind == kind {
			return fixing.Copies
		}
	}
	return nil
}

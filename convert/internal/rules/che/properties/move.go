package properties

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// An outcome is what becomes of one property. Its Message is "" if there
// is nothing to do or say.
type outcome struct {
	rule.Finding
	variable string
	// stays is set if the value did not reach its field.
	stays bool
}

// A move is the migration of one property.
type move struct {
	*migration
	legacy.Setting // the one in force
	own            legacy.Settings
	field          legacy.Field
}

func (m *migration) migrate(own legacy.Settings) outcome {
	s, conflicting := own.InForce()
	mv := move{migration: m, Setting: s, own: own}
	var out outcome
	switch {
	case conflicting != nil:
		out = stays(rule.Error, "keep one of them, then run berth again",
			"%s and %s name one property, but have different values", s.Variable, conflicting.Variable)
	case s.Indirect:
		out = mv.leftover("its value comes from valueFrom")
	case s.Value.IsMap() || s.Value.IsList():
		out = stays(rule.Error, "write it as a string, or move it to the typed field by hand", "%s is %s, but a property must be a string", s.Variable, s.Value.Type())
	default:
		out = mv.convert()
	}
	if at := m.referrer(own); at != nil && out.Fix != nil && !m.KeepLegacy {
		out = stays(rule.Warning, "write the value out there and run berth again, or set the field and keep the variable with --keep-legacy",
			"%s stays: %s refers to it%s", s.Variable, at, mv.effectToday())
	}
	out.At, out.variable = s.At, s.Variable
	return out
}

func stays(severity rule.Severity, advice, format string, args ...any) outcome {
	return outcome{Finding: rule.Finding{Severity: severity, Message: fmt.Sprintf(format, args...), Advice: advice}, stays: true}
}

func (mv move) leftover(reason string) outcome {
	out := stays(rule.Warning, mv.adviser().Advise(mv.Property, "", false), "%s cannot be migrated: %s", mv.Variable, reason)
	out.Rule = legacy.LeftoversID
	return out
}

func (mv move) convert() outcome {
	p, text := mv.Property, mv.Value.Text()
	if p.Merging == legacy.OnlyIfEqual {
		return mv.deleteIfEqual()
	}
	for _, placeholder := range legacy.AnyPlaceholder.FindAllString(text, -1) {
		// Any other ${NAME} may be for Flux or envsubst, which fill in a field as well.
		if slices.ContainsFunc(mv.settings, func(s legacy.Setting) bool { return placeholder == "${"+s.Variable+"}" && !s.Deletes }) {
			return mv.leftover(fmt.Sprintf("Che fills in %s from this CheCluster, but only in a property", placeholder))
		}
	}
	delimiter := mv.delimiter()
	if p.Merging == legacy.AllOrNone && delimiter == "" {
		return mv.leftover("the delimiter of its list is not known")
	}
	r, err := p.Read(text, delimiter)
	var inexpressible legacy.NoEquivalentError
	switch {
	case errors.Is(err, legacy.ErrUnfilled):
		return mv.leftover(err.Error())
	case errors.As(err, &inexpressible):
		return stays(rule.Warning, mv.adviser().Advise(p, "", false), "%s stays: %v", mv.Variable, err)
	case err != nil:
		return stays(rule.Error, p.Form.Cure, "%s is not valid: %v", mv.Variable, err)
	}
	field, lacking := mv.chooseField()
	mv.field = field
	switch {
	case r.Value == nil && (!mv.Deletes || lacking.stays):
		return mv.deleteUnset()
	case lacking.stays:
		return lacking
	case mv.Deletes:
		return mv.carryDeletion()
	}
	if r.Value == che.PerUser && mv.release.MayPrecede(che.ClaimBlocksRelease) {
		r.Value = "common" // its only name then
	}
	return mv.write(field.Node(r.Value), r.Surprise)
}

// chooseField returns the field for the property, or else says why there is none.
func (mv move) chooseField() (legacy.Field, outcome) {
	p, strategy := mv.Property, mv.strategy()
	fields := p.FieldsIn(mv.Layout)
	if len(fields) == 0 {
		return legacy.Field{}, stays(rule.Warning, fmt.Sprintf("migrate with --to v2, where it becomes %s", mv.adviser().Field(p).Path),
			"%s stays: v1 has no field for it%s", mv.Variable, mv.effectToday())
	}
	if p.FollowsStrategy() && (mv.strategyOpen || strategy != che.PerUser && strategy != che.PerWorkspace) {
		if !mv.strategyOpen && strategy == che.Ephemeral {
			return legacy.Field{}, stays(rule.Warning, "delete it, or choose another strategy", "%s stays: the strategy is ephemeral, which has no claim settings", mv.Variable)
		}
		return legacy.Field{}, stays(rule.Warning, "settle the strategy, then run berth again", "%s stays: its field depends on the storage strategy, which is not known", mv.Variable)
	}
	usable := slices.DeleteFunc(slices.Clone(fields), func(f legacy.Field) bool { return !f.Suits(strategy) || !f.ExistsIn(mv.release) })
	if len(usable) == 0 {
		f := slices.MinFunc(slices.DeleteFunc(slices.Clone(fields), func(f legacy.Field) bool { return !f.Suits(strategy) }),
			func(a, b legacy.Field) int { return a.Since() - b.Since() })
		return legacy.Field{}, stays(rule.Warning, upgradeAdvice(mv.release),
			"%s stays: %s needs Che 7.%d, and %s", mv.Variable, f.Path, f.Since(), mv.release.Source())
	}
	// An older field that is in use would otherwise be overruled without a word.
	inUse := slices.IndexFunc(usable, func(f legacy.Field) bool { return !mv.typed(f.Path).IsEmpty() })
	return usable[max(inUse, 0)], outcome{}
}

// isIgnored reports whether the target release pays no heed to the property.
func (mv move) isIgnored() bool {
	p := mv.Property
	if p.Merging == legacy.AllOrNone {
		return !mv.InEnv && mv.Has(legacy.AuthorizationBlock)
	}
	return p.IsIgnoredBy(mv.release)
}

func (mv move) effectToday() string {
	if mv.isIgnored() {
		return ", and Che ignores the property"
	}
	return ""
}

func (mv move) deleteUnset() outcome {
	if mv.Deletes {
		return outcome{} // with no field, the property still needs deleting
	}
	f := rule.Finding{Message: mv.Variable + " has no value, and is removed"}
	if p := mv.Property; p.Standing == legacy.FeedsField && p.Merging == legacy.MustAgree && mv.field.Path != nil && (mv.InEnv || mv.Value.IsSet()) {
		f.Severity, f.Advice = rule.Warning, fmt.Sprintf("it was hiding %s or its default, so make sure that the field is right", mv.field.Path)
	}
	return mv.fix(nil, f)
}

// carryDeletion makes a merge patch that deleted the property delete its field.
func (mv move) carryDeletion() outcome {
	to, typed := mv.field.Path, mv.authored()
	switch {
	case typed != nil:
		return mv.fix(typed, rule.Finding{Message: fmt.Sprintf("the null for %s is removed, since %s is given", mv.Variable, to)})
	case mv.Property.Merging != legacy.MustAgree:
		// A null would also delete names that the field had of its own.
		return stays(rule.Warning, fmt.Sprintf("give %s the list that you want, then run berth again", to),
			"%s is null, which deletes it, but berth cannot tell which names should go", mv.Variable)
	}
	return mv.fix(manifest.NewNode(nil), rule.Finding{Message: fmt.Sprintf("the null that deletes %s becomes a null that deletes %s", mv.Variable, to)})
}

// deleteIfEqual quotes neither value: a URL may hold a password.
func (mv move) deleteIfEqual() outcome {
	field, lacking := mv.chooseField()
	mv.field = field
	text, typed := strings.TrimSpace(mv.Value.Text()), mv.Get(field.Path)
	advice := fmt.Sprintf("%s; if that is what you want, give it this value and run berth again", mv.Property.Note)
	switch {
	case mv.Deletes:
		return outcome{}
	case lacking.stays:
		return lacking
	case text == typed.Text():
		return mv.fix(typed, rule.Finding{Message: fmt.Sprintf("%s only repeats %s", mv.Variable, field.Path)})
	case manifest.IsPlaceholder(text):
		return mv.leftover(legacy.ErrUnfilled.Error())
	case typed.IsEmpty():
		return stays(rule.Warning, advice, "%s stays: it is removed only when equal to %s, which is not set", mv.Variable, field.Path)
	}
	return stays(rule.Warning, advice, "%s stays: it differs from %s, and overrides it for the server", mv.Variable, field.Path)
}

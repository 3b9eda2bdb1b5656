package che

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A propertyOutcome is what becomes of one property. Its Message is "" if there
// is nothing to do or say.
type propertyOutcome struct {
	rule.Finding
	variable string
	// stays is set if the value did not reach its field.
	stays bool
}

// A propertyMove is the migration of one property.
type propertyMove struct {
	*propertyMigration
	propertySetting // the one in force
	own             settingsOf
	field           typedField
}

func (m *propertyMigration) migrate(own settingsOf) propertyOutcome {
	s, rival := own.inForce()
	mv := propertyMove{propertyMigration: m, propertySetting: s, own: own}
	var out propertyOutcome
	switch {
	case rival != nil:
		out = stays(rule.Error, "keep one of them, then run berth again",
			"%s and %s name one property, but have different values", s.variable, rival.variable)
	case s.indirect:
		out = mv.leftover("its value comes from valueFrom")
	case s.value.IsMap() || s.value.IsList():
		out = stays(rule.Error, "write it as a string, or move it to the typed field by hand", "%s is %s, but a property must be a string", s.variable, s.value.Type())
	default:
		out = mv.convert()
	}
	out.At, out.variable = s.at, s.variable
	return out
}

func stays(severity rule.Severity, advice, format string, args ...any) propertyOutcome {
	return propertyOutcome{Finding: rule.Finding{Severity: severity, Message: fmt.Sprintf(format, args...), Advice: advice}, stays: true}
}

func (mv propertyMove) leftover(reason string) propertyOutcome {
	out := stays(rule.Warning, mv.adviser().advise(mv.property, "", false), "%s cannot be migrated: %s", mv.variable, reason)
	out.Rule = leftoversID
	return out
}

func (mv propertyMove) convert() propertyOutcome {
	p, text := mv.property, mv.value.Text()
	if p.merging == onlyIfEqual {
		return mv.deleteIfEqual()
	}
	delimiter := mv.delimiter()
	if p.merging == allOrNone && delimiter == "" {
		return mv.leftover("the delimiter of its list is not known")
	}
	r, err := p.read(text, delimiter)
	var inexpressible noEquivalent
	switch {
	case errors.Is(err, errUnfilled):
		return mv.leftover(err.Error())
	case errors.As(err, &inexpressible):
		return stays(rule.Warning, mv.adviser().advise(p, "", false), "%s stays: %v", mv.variable, err)
	case err != nil:
		return stays(rule.Error, p.form.cure, "%s is not valid: %v", mv.variable, err)
	}
	field, lacking := mv.chooseField()
	mv.field = field
	switch {
	case r.value == nil && (!mv.deletes || lacking.stays):
		return mv.deleteUnset()
	case lacking.stays:
		return lacking
	case mv.deletes:
		return mv.carryDeletion()
	}
	if r.value == PerUser && mv.Release != 0 && mv.Release < claimBlocksRelease {
		r.value = "common" // its only name then
	}
	return mv.write(field.node(r.value), r.surprise)
}

// chooseField returns the field for the property, or else says why there is none.
func (mv propertyMove) chooseField() (typedField, propertyOutcome) {
	p, strategy := mv.property, mv.strategy()
	fields := p.fieldsIn(mv.Layout)
	if len(fields) == 0 {
		return typedField{}, stays(rule.Warning, fmt.Sprintf("migrate with --to v2, where it becomes %s", mv.adviser().field(p).path),
			"%s stays: v1 has no field for it%s", mv.variable, mv.effectToday())
	}
	if p.followsStrategy() && (mv.strategyOpen || strategy != PerUser && strategy != PerWorkspace) {
		if !mv.strategyOpen && strategy == Ephemeral {
			return typedField{}, stays(rule.Warning, "delete it, or choose another strategy", "%s stays: the strategy is ephemeral, which has no claim settings", mv.variable)
		}
		return typedField{}, stays(rule.Warning, "settle the strategy, then run berth again", "%s stays: its field depends on the storage strategy, which is not known", mv.variable)
	}
	usable := slices.DeleteFunc(slices.Clone(fields), func(f typedField) bool { return !f.suits(strategy) || !f.existsIn(mv.Release) })
	if len(usable) == 0 {
		f := slices.MinFunc(slices.DeleteFunc(slices.Clone(fields), func(f typedField) bool { return !f.suits(strategy) }),
			func(a, b typedField) int { return a.since - b.since })
		return typedField{}, stays(rule.Warning, "run berth again when you have upgraded",
			"%s stays: %s needs Che 7.%d, and --che-release is 7.%d", mv.variable, f.path, f.since, mv.Release)
	}
	// An older field that is in use would otherwise be overruled without a word.
	inUse := slices.IndexFunc(usable, func(f typedField) bool { return !mv.typed(f.path).IsEmpty() })
	return usable[max(inUse, 0)], propertyOutcome{}
}

// isIgnored reports whether the target release pays no heed to the property.
func (mv propertyMove) isIgnored() bool {
	p := mv.property
	if p.merging == allOrNone {
		return !mv.inEnv && mv.Has(authorizationBlock)
	}
	return p.isIgnoredBy(mv.Release)
}

func (mv propertyMove) effectToday() string {
	if mv.isIgnored() {
		return ", and Che ignores the property"
	}
	return ""
}

// authored returns the field's value, unless that is only a default which the
// conversion to v2 has just written out.
func (mv propertyMove) authored() *manifest.Node {
	inInput := func(f typedField) bool { return !mv.Input.Get(f.path...).IsEmpty() }
	if v1 := mv.property.v1; v1 != nil && mv.Written(mv.field.path) && !inInput(mv.field) && !slices.ContainsFunc(v1, inInput) {
		return nil
	}
	return mv.typed(mv.field.path)
}

func (mv propertyMove) write(value *manifest.Node, surprise string) propertyOutcome {
	p, to, typed := mv.property, mv.field.path, mv.authored()
	isSet := !typed.IsEmpty() || p.merging == allOrNone && mv.Has(authorizationBlock)
	if p.merging == united && typed.IsList() {
		value = uniteLists(typed, value)
	}
	var f rule.Finding
	switch conflicts := isSet && (p.merging != united || !typed.IsList()); {
	case isSet && p.form.same(value, typed):
		return mv.fix(typed, rule.Finding{Message: fmt.Sprintf("%s only repeats %s", mv.variable, to)})
	case conflicts && mv.Prefer == "":
		return propertyOutcome{Finding: conflictFinding(mv.at, mv.variable, value, to, typed, mv.isIgnored()), stays: true}
	case conflicts && mv.Prefer == "typed":
		f.Message = fmt.Sprintf("%s, which gives %s, yields to %s, which is %s", mv.variable, manifest.Inline(value), to, describeTyped(typed))
		if !mv.isIgnored() {
			f.Severity, f.Advice = rule.Warning, "the property was the one in force, so make sure that the field is right"
		}
		return mv.fix(typed, f)
	case mv.isIgnored():
		f.Severity, f.Advice = rule.Warning, stillWanted(value)
		f.Message = fmt.Sprintf("Che ignores %s; as %s it will take effect", mv.variable, to)
	default:
		f.Message = fmt.Sprintf("%s becomes %s: %s", mv.variable, to, manifest.Inline(value))
	}
	if isSet && p.merging != united {
		f.Message += ", in place of " + describeTyped(typed)
	}
	mv.addCautions(&f, value, surprise)
	return mv.fix(value, f)
}

func (mv propertyMove) addCautions(f *rule.Finding, value *manifest.Node, surprise string) {
	cautions := []string{surprise}
	if caveat := mv.property.caveat; caveat != nil {
		cautions = append(cautions, caveat(mv.Cluster, value))
	}
	if mv.property.name == strategyProperty {
		cautions = append(cautions, mv.unreadClaimSettings(effectiveStrategy(value.Text()))...)
	}
	if mv.IsPatch() && mv.property.followsStrategy() && mv.typed(mv.Layout.PVCStrategy).IsEmpty() {
		cautions = append(cautions, "this patch names no storage strategy, so the field is that of the default, per-user")
	}
	if name := anyPlaceholder.FindString(mv.value.Text()); name != "" {
		cautions = append(cautions, fmt.Sprintf("Che no longer fills in %s, so another tool must, and a number or boolean put there would not stay a string", name))
	}
	if cautions = slices.DeleteFunc(cautions, isBlankClause); len(cautions) > 0 {
		f.Severity, f.Advice = rule.Warning, joinClauses(append([]string{f.Advice}, cautions...)...)
	}
}

// unreadClaimSettings names the typed claim settings that stop counting when the
// strategy becomes next, and that nothing replaces.
func (mv propertyMove) unreadClaimSettings(next string) (cautions []string) {
	if mv.Release != 0 && mv.Release < claimBlocksRelease {
		return nil
	}
	from, to := mv.Layout.Claim(mv.Strategy()), mv.Layout.Claim(next)
	for _, s := range []struct {
		property string
		from, to manifest.Path
	}{{"quantity", from.Size, to.Size}, {"storage_class_name", from.Class, to.Class}, {"access_mode", from.AccessModes, to.AccessModes}} {
		replaced := selectSettings(mv.settings, "che.infra.kubernetes.pvc."+s.property) != nil
		if s.from != nil && !mv.Get(s.from).IsEmpty() && mv.Get(s.to).IsEmpty() && !replaced {
			cautions = append(cautions, fmt.Sprintf("%s no longer counts, so move it to %s", s.from, s.to))
		}
	}
	return cautions
}

// fix gives f the edits that leave value in the field and, unless it is to be
// kept, remove the property. A nil value leaves the field alone.
func (mv propertyMove) fix(value *manifest.Node, f rule.Finding) propertyOutcome {
	o, to := mv.Object, mv.field.path
	changes := value != nil && !value.Equal(mv.typed(to))
	if mv.KeepLegacy && !changes {
		return propertyOutcome{}
	}
	if changes {
		mv.remember(to, value)
		if to.Under(devWorkspaceBlock) && o.Get(devWorkspaceBlock).IsEmpty() {
			// The CRD demands the member, and Che has ignored its value since 7.44.
			f.Fix = append(f.Fix, manifest.Set(o, devWorkspaceBlock.Key("enable"), true))
		}
	}
	switch {
	case mv.KeepLegacy:
		f.Fix = append(f.Fix, manifest.Set(o, to, value))
		return propertyOutcome{Finding: f}
	case value == nil:
		f.Fix = mv.deletions(mv.own, nil)
	default:
		f.Fix = append(f.Fix, mv.deletions(mv.own, mv.at)...)
		f.Fix = append(f.Fix, manifest.Move(o, mv.at, to).As(value).Prune(pruneFloor(mv.Cluster, mv.at)))
	}
	for _, s := range mv.own {
		if !s.deletes && (s.indirect || s.value.Text() != mv.value.Text()) {
			f.Advice = joinClauses(f.Advice, fmt.Sprintf("%s, which this setting overrode, is removed too", s.at))
		}
	}
	return propertyOutcome{Finding: f}
}

func (m *propertyMigration) deletions(own settingsOf, except manifest.Path) (edits []manifest.Edit) {
	for _, s := range own {
		if !slices.Equal(s.at, except) {
			edits = append(edits, manifest.Delete(m.Object, s.at).Prune(pruneFloor(m.Cluster, s.at)))
		}
	}
	return edits
}

func (mv propertyMove) deleteUnset() propertyOutcome {
	if mv.deletes {
		return propertyOutcome{} // with no field, the property still needs deleting
	}
	f := rule.Finding{Message: mv.variable + " has no value, and is removed"}
	if p := mv.property; p.standing == feedsField && p.merging == mustAgree && mv.field.path != nil && (mv.inEnv || mv.value.IsSet()) {
		f.Severity, f.Advice = rule.Warning, fmt.Sprintf("it was hiding %s or its default, so make sure that the field is right", mv.field.path)
	}
	return mv.fix(nil, f)
}

// carryDeletion makes a merge patch that deleted the property delete its field.
func (mv propertyMove) carryDeletion() propertyOutcome {
	to, typed := mv.field.path, mv.authored()
	switch {
	case typed != nil:
		return mv.fix(typed, rule.Finding{Message: fmt.Sprintf("the null for %s is removed, since %s is given", mv.variable, to)})
	case mv.property.merging != mustAgree:
		// A null would also delete names that the field had of its own.
		return stays(rule.Warning, fmt.Sprintf("give %s the list that you want, then run berth again", to),
			"%s is null, which deletes it, but berth cannot tell which names should go", mv.variable)
	}
	return mv.fix(manifest.NewNode(nil), rule.Finding{Message: fmt.Sprintf("the null that deletes %s becomes a null that deletes %s", mv.variable, to)})
}

// deleteIfEqual quotes neither value: a URL may hold a password.
func (mv propertyMove) deleteIfEqual() propertyOutcome {
	field, lacking := mv.chooseField()
	mv.field = field
	text, typed := strings.TrimSpace(mv.value.Text()), mv.Get(field.path)
	advice := fmt.Sprintf("%s; if that is what you want, give it this value and run berth again", mv.property.note)
	switch {
	case mv.deletes:
		return propertyOutcome{}
	case lacking.stays:
		return lacking
	case text == typed.Text():
		return mv.fix(typed, rule.Finding{Message: fmt.Sprintf("%s only repeats %s", mv.variable, field.path)})
	case manifest.IsPlaceholder(text):
		return mv.leftover(errUnfilled.Error())
	case typed.IsEmpty():
		return stays(rule.Warning, advice, "%s stays: it is removed only when equal to %s, which is not set", mv.variable, field.path)
	}
	return stays(rule.Warning, advice, "%s stays: it differs from %s, and overrides it for the server", mv.variable, field.path)
}

func conflictFinding(at manifest.Path, name string, value *manifest.Node, to manifest.Path, typed *manifest.Node, ignored bool) rule.Finding {
	inForce := "the property"
	if ignored {
		inForce = "the typed field"
	}
	return rule.Finding{
		Severity: rule.Error, At: at,
		Message: fmt.Sprintf("%s gives %s, but %s is %s", name, manifest.Inline(value), to, describeTyped(typed)),
		Advice:  fmt.Sprintf("delete the one that is out of date, or choose with --prefer typed or --prefer legacy; %s is the one in force", inForce),
	}
}

func describeTyped(n *manifest.Node) string {
	if n.IsEmpty() {
		return "empty"
	}
	return manifest.Inline(n)
}

func stillWanted(value *manifest.Node) string {
	return fmt.Sprintf("make sure that you still want %s", manifest.Inline(value))
}

func uniteLists(a, b *manifest.Node) *manifest.Node {
	all := slices.Clone(a.Items())
	for _, item := range b.Items() {
		if !slices.ContainsFunc(all, item.Equal) {
			all = append(all, item)
		}
	}
	return manifest.NewNode(all)
}

func isBlankClause(s string) bool { return s == "" }

func joinClauses(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, isBlankClause), "; ")
}

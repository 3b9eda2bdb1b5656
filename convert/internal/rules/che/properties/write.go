package properties

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// authored returns the field's value, unless that is only a default which the
// conversion to v2 has just written out.
func (mv move) authored() *manifest.Node {
	inInput := func(f legacy.Field) bool { return !mv.Input.Get(f.Path...).IsEmpty() }
	if v1 := mv.Property.V1; v1 != nil && mv.Written(mv.field.Path) && !inInput(mv.field) && !slices.ContainsFunc(v1, inInput) {
		return nil
	}
	return mv.typed(mv.field.Path)
}

func (mv move) write(value *manifest.Node, surprise string) outcome {
	p, to, typed := mv.Property, mv.field.Path, mv.authored()
	isSet := !typed.IsEmpty() || p.Merging == legacy.AllOrNone && mv.Has(legacy.AuthorizationBlock)
	if p.Merging == legacy.United && typed.IsList() {
		value = uniteLists(typed, value)
	}
	var f rule.Finding
	switch conflicts := isSet && (p.Merging != legacy.United || !typed.IsList()); {
	case isSet && p.Form.Same(value, typed):
		return mv.fix(typed, rule.Finding{Message: fmt.Sprintf("%s only repeats %s", mv.Variable, to)})
	case conflicts && mv.Prefer == "":
		return outcome{Finding: conflictFinding(mv.At, mv.Variable, value, to, typed, mv.isIgnored()), stays: true}
	case conflicts && mv.Prefer == "typed":
		f.Message = fmt.Sprintf("%s, which gives %s, yields to %s, which is %s", mv.Variable, manifest.Inline(value), to, describeTyped(typed))
		if !mv.isIgnored() {
			f.Severity, f.Advice = rule.Warning, "the property was the one in force, so make sure that the field is right"
		}
		return mv.fix(typed, f)
	case mv.isIgnored():
		f.Severity, f.Advice = rule.Warning, stillWanted(value)
		f.Message = fmt.Sprintf("Che ignores %s; as %s it will take effect", mv.Variable, to)
	default:
		f.Message = fmt.Sprintf("%s becomes %s: %s", mv.Variable, to, manifest.Inline(value))
	}
	if isSet && p.Merging != legacy.United {
		f.Message += ", in place of " + describeTyped(typed)
	}
	if p.Name == legacy.StrategyProperty {
		mv.carryClaimSettings(&f, che.EffectiveStrategy(value.Text()))
	}
	mv.addCautions(&f, value, surprise)
	return mv.fix(value, f)
}

func (mv move) addCautions(f *rule.Finding, value *manifest.Node, surprise string) {
	cautions := []string{surprise}
	if caveat := mv.Property.Caveat; caveat != nil {
		cautions = append(cautions, caveat(mv.Cluster, value))
	}
	if mv.MayBePatch() && mv.Property.FollowsStrategy() && mv.typed(mv.Layout.PVCStrategy).IsEmpty() {
		cautions = append(cautions, "this patch names no storage strategy, so the field is that of the default, per-user")
	}
	if name := legacy.AnyPlaceholder.FindString(mv.Value.Text()); name != "" {
		cautions = append(cautions, fmt.Sprintf("Che no longer fills in %s, so another tool must, and a number or boolean put there would not stay a string", name))
	}
	if caution := legacy.JoinClauses(cautions...); caution != "" {
		f.Severity, f.Advice = rule.Warning, legacy.JoinClauses(f.Advice, caution)
	}
}

// carryClaimSettings moves the typed claim settings that nothing replaces to
// where the next strategy reads them. Under the property they served any strategy.
func (mv move) carryClaimSettings(f *rule.Finding, next string) {
	if mv.release.MayPrecede(che.ClaimBlocksRelease) {
		return
	}
	from, to := mv.Layout.Claim(mv.Strategy()), mv.Layout.Claim(next)
	isReplaced := func(property string, field manifest.Path) bool {
		return !mv.Get(field).IsEmpty() || legacy.Select(mv.settings, "che.infra.kubernetes.pvc."+property) != nil
	}
	for _, s := range []struct {
		property string
		from, to manifest.Path
	}{{"quantity", from.Size, to.Size}, {"storage_class_name", from.Class, to.Class}, {"access_mode", from.AccessModes, to.AccessModes}} {
		switch {
		case s.from == nil || s.to == nil || mv.Get(s.from).IsEmpty() || isReplaced(s.property, s.to):
		case s.property == "access_mode" && isReplaced("storage_class_name", to.Class) && (mv.Get(to.Class).IsEmpty() || !mv.Get(to.Class).Equal(mv.Get(from.Class))):
			f.Advice = legacy.JoinClauses(f.Advice, fmt.Sprintf("%s stays behind, as it may not suit the class of %s", s.from, next))
		default:
			f.Fix = append(f.Fix, manifest.Move(mv.Object, s.from, s.to).Prune(mv.Layout.PVCStrategy.Parent()))
			f.Message += fmt.Sprintf(", and %s moves to %s", s.from, s.to)
		}
	}
}

// fix gives f the edits that leave value in the field and, unless it is to be
// kept, remove the property. A nil value leaves the field alone.
func (mv move) fix(value *manifest.Node, f rule.Finding) outcome {
	o, to := mv.Object, mv.field.Path
	changes := value != nil && !value.Equal(mv.typed(to))
	if mv.KeepLegacy && !changes {
		return outcome{}
	}
	if changes {
		mv.remember(to, value)
		mv.completeBlock(&f)
	}
	switch {
	case mv.KeepLegacy:
		f.Fix = append(f.Fix, manifest.Set(o, to, value))
		return outcome{Finding: f}
	case value == nil:
		f.Fix = mv.deletions(mv.own, nil)
	default:
		f.Fix = append(f.Fix, mv.deletions(mv.own, mv.At)...)
		f.Fix = append(f.Fix, manifest.Move(o, mv.At, to).As(value).Prune(pruneFloor(mv.Cluster, mv.At)))
	}
	for _, s := range mv.own {
		if !s.Deletes && (s.Indirect || s.Value.Text() != mv.Value.Text()) {
			f.Advice = legacy.JoinClauses(f.Advice, fmt.Sprintf("%s, which this setting overrode, is removed too", s.At))
		}
	}
	return outcome{Finding: f}
}

// completeBlock gives a new v1 devWorkspace block the member that the CRD
// requires. Its absence meant false, and true would switch an old release's engine.
func (mv move) completeBlock(f *rule.Finding) {
	switch {
	case !mv.field.Path.Under(che.DevWorkspaceBlock) || !mv.Get(che.DevWorkspaceBlock).IsEmpty():
	case mv.MayBePatch(): // false would overwrite what the patched object says
		f.Advice = legacy.JoinClauses(f.Advice, legacy.EnableRequired)
	default:
		f.Fix = append(f.Fix, manifest.Set(mv.Object, che.DevWorkspaceBlock.Key("enable"), false))
	}
}

func (m *migration) deletions(own legacy.Settings, except manifest.Path) (edits []manifest.Edit) {
	for _, s := range own {
		if !slices.Equal(s.At, except) {
			edits = append(edits, manifest.Delete(m.Object, s.At).Prune(pruneFloor(m.Cluster, s.At)))
		}
	}
	return edits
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

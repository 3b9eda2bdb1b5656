package devworkspace

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

// Rule reports the pod-overrides that a namespace's placement replaces, or will once a fix is applied.
func Rule() rule.Rule {
	return rule.Rule{
		ID:       "pod-overrides",
		Doc:      "Find DevWorkspaces that lose the selector or tolerations that they ask for.",
		Default:  "warns",
		Deployed: true,
		Run: func(p *rule.Pass) {
			var byFix [][]loss // each group has one cause
			for _, o := range p.All(che.DevWorkspace) {
				for _, lost := range read(p.Index, o).losses() {
					switch i := slices.IndexFunc(byFix, lost.hasCauseOf); {
					case p.Ignores(o):
					case lost.isNew && p.IsSubject(lost.cause.Object) && i >= 0:
						byFix[i] = append(byFix[i], lost)
					case lost.isNew && p.IsSubject(lost.cause.Object):
						byFix = append(byFix, []loss{lost})
					case p.IsSubject(o):
						p.Report(lost.finding())
					}
				}
			}
			for _, group := range byFix {
				p.Report(fixFinding(group))
			}
		},
	}
}

// A loss is a field of pod-overrides that the namespace's annotation replaces.
type loss struct {
	field *field
	// asked is the field, and cause is what replaces it.
	asked, cause che.Setting
	// lost are the labels or tolerations that the pod goes without.
	lost []string
	// isNew means that the pod had them before the fixes.
	isNew bool
}

// A field is one of the two that a namespace replaces.
type field struct {
	name string
	in   func(*che.Layout) manifest.Path
	// outcome words a fix, given the workspaces and what the first one loses.
	outcome, advice string
}

var (
	selectorField = &field{
		"nodeSelector", func(l *che.Layout) manifest.Path { return l.NodeSelector },
		"this fix takes %s off the nodes asked for in pod-overrides (%s), as this selector replaces a workspace's own",
		"let the selector for all workspaces admit those nodes too, and ask for them with a node affinity in pod-overrides, which is not replaced",
	}
	tolerationsField = &field{
		"tolerations", func(l *che.Layout) manifest.Path { return l.Tolerations },
		"this fix leaves %s without the tolerations in pod-overrides (%s), as these tolerations replace a workspace's own",
		"add them to the tolerations for all workspaces",
	}
)

func (l loss) hasCauseOf(group []loss) bool {
	return group[0].cause.Object == l.cause.Object && group[0].field == l.field
}

func (l loss) finding() rule.Finding {
	return rule.Finding{
		Severity: rule.Warning, Object: l.asked.Object, At: l.asked.At, Advice: l.field.advice,
		Message: fmt.Sprintf("%s in pod-overrides has no effect: %s replaces it with its %s", rule.List(l.lost), l.cause.Object, l.cause.At[len(l.cause.At)-1]),
	}
}

func fixFinding(group []loss) rule.Finding {
	first := group[0]
	f := rule.Finding{Severity: rule.Warning, Object: first.cause.Object, At: first.cause.At, Advice: first.field.advice}
	var names, lost []string
	for _, l := range group {
		f.Related, names, lost = append(f.Related, l.asked.Object), append(names, l.asked.Object.String()), append(lost, l.lost...)
	}
	f.Message = fmt.Sprintf(first.field.outcome, rule.List(names), rule.List(slices.Compact(slices.Sorted(slices.Values(lost)))))
	return f
}

func (w workspace) losses() (all []loss) {
	if own := w.overrides.selector(); own != nil && w.home.NodeAffinity != nil && !w.home.NodeAffinity[0].Unknown {
		common := w.home.NodeAffinity[0]
		var before map[string]string
		cause := che.Setting{Object: common.Object, At: common.At}
		selectorField.decodeInput(cause, &before)
		all = addLoss(all, loss{field: selectorField, asked: che.Setting{Object: w.Object, At: own[0].At}, cause: cause},
			labelsOf(own...), labelsOf(common), labelsOf(workload.NewAffinity("", nil, nil, workload.SelectorTerm(before))))
	}
	if own, common := w.overrides.tolerations(), w.home.Tolerations; len(common.Value) > 0 && !common.Unknown && !own.Unknown {
		var before []corev1.Toleration
		cause := che.Setting{Object: common.Object, At: common.At}
		tolerationsField.decodeInput(cause, &before)
		all = addLoss(all, loss{field: tolerationsField, asked: che.Setting{Object: w.Object, At: own.At}, cause: cause},
			uncovered(own.Value, common.Value), nil, covered(own.Value, before))
	}
	return all
}

// addLoss appends l if now lacks some of asked. An empty before replaced nothing.
func addLoss(all []loss, l loss, asked, now, before []string) []loss {
	l.lost = slices.DeleteFunc(asked, func(item string) bool { return slices.Contains(now, item) })
	if len(l.lost) == 0 {
		return all
	}
	hadSome := before == nil || slices.ContainsFunc(l.lost, func(item string) bool { return slices.Contains(before, item) })
	l.isNew = hadSome && l.cause.Object.Written(l.cause.At)
	return append(all, l)
}

// decodeInput reads what the setting was before any fix, and so in either version of a CheCluster.
func (f *field) decodeInput(s che.Setting, into any) {
	// What cannot be read replaced nothing.
	if s.Object.Kind == rule.Namespace {
		_ = json.Unmarshal([]byte(s.Object.Input.Get(s.At...).Text()), into)
		return
	}
	_ = s.Object.Input.Get(f.in(che.V1)...).Decode(into)
	_ = s.Object.Input.Get(f.in(che.V2)...).Decode(into)
}

func labelsOf(selectors ...workload.NodeAffinity) (labels []string) {
	for _, a := range selectors {
		for _, r := range a.Value[0].MatchExpressions {
			labels = append(labels, r.Key+"="+r.Values[0])
		}
	}
	return labels
}

// uncovered names those of own that tolerate something which none of common does.
func uncovered(own, common []corev1.Toleration) (names []string) {
	for _, t := range own {
		if !slices.ContainsFunc(common, func(c corev1.Toleration) bool { return covers(c, t) }) {
			names = append(names, nameOf(t))
		}
	}
	return names
}

// covered names the rest of own. It is nil only if common is empty.
func covered(own, common []corev1.Toleration) (names []string) {
	if len(common) > 0 {
		names = []string{}
	}
	for _, t := range own {
		if uncovered([]corev1.Toleration{t}, common) == nil {
			names = append(names, nameOf(t))
		}
	}
	return names
}

func covers(wide, t corev1.Toleration) bool {
	anyValue := wide.Operator == corev1.TolerationOpExists
	sameValue := t.Operator != corev1.TolerationOpExists && wide.Value == t.Value
	return (wide.Effect == "" || wide.Effect == t.Effect) && (wide.Key == "" && anyValue || wide.Key == t.Key && (anyValue || sameValue))
}

func nameOf(t corev1.Toleration) string {
	if t.Key == "" {
		t.Key = "*"
	}
	return strings.TrimSuffix((&corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}).ToString(), ":")
}

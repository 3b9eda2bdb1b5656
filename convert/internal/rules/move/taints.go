package move

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A taintMove is one --replace-taint. A bare key stands for any value.
type taintMove struct{ from, to label }

func (m taintMove) String() string { return m.from.String() + ":" + m.to.String() }

func parseTaintMoves(flags []string) (moves []taintMove, err error) {
	for _, text := range flags {
		old, now, _ := strings.Cut(text, ":")
		from, oldOK := parseLabel(old)
		to, newOK := parseLabel(now)
		m := taintMove{from, to}
		if !oldOK || !newOK || from.overlaps(to) || strings.HasSuffix(now, "NoSchedule") || now == "NoExecute" {
			return nil, fmt.Errorf("%q is not two taints as OLD:NEW, without their effects, such as dedicated=old:dedicated=new", text)
		}
		for _, other := range moves {
			if other.from.overlaps(m.from) && other != m {
				return nil, fmt.Errorf("%s and %s replace the same taint; keep one", other, m)
			}
			if other.to.overlaps(m.from) || other.from.overlaps(m.to) {
				return nil, errors.New(chained(other.String(), m.String()))
			}
		}
		if !slices.Contains(moves, m) {
			moves = append(moves, m)
		}
	}
	return moves, nil
}

// rewrite returns the toleration of the new taint, if t is one of the old. Keep
// means that t stays beside it, as it is for other values too.
func (m taintMove) rewrite(t corev1.Toleration) (now corev1.Toleration, keep, ok bool) {
	anyValue := t.Operator == corev1.TolerationOpExists
	if t.Key != m.from.key || !m.from.bare && !anyValue && t.Value != m.from.value {
		return t, false, false
	}
	keep, t.Key = anyValue && !m.from.bare, m.to.key
	switch {
	case m.to.bare && !m.from.bare:
		t.Operator, t.Value = corev1.TolerationOpExists, ""
	case m.to.bare, anyValue && !keep:
	case anyValue:
		t.Operator, t.Value = corev1.TolerationOpEqual, m.to.value
	default:
		t.Value = m.to.value
	}
	return t, keep, true
}

// retaint returns the edits of the list at a path, and the moves that they are for.
func retaint(o *manifest.Object, at manifest.Path, moves []taintMove) (edits []manifest.Edit, made []taintMove) {
	var list []corev1.Toleration
	if o.Get(at).Decode(&list) != nil {
		return nil, nil
	}
	for i, t := range slices.Clone(list) {
		for _, m := range moves {
			now, keep, ok := m.rewrite(t)
			switch {
			case !ok, keep && generators.MissingTolerations(list, []corev1.Toleration{now}) == nil:
				continue
			case keep:
				edits, list = append(edits, manifest.Insert(o, at.Index(i+1), now)), append(list, now)
			case slices.Contains(list, now):
				edits = append(edits, manifest.Delete(o, at.Index(i)))
			default:
				edits, list = append(edits, tolerationEdits(o, at.Index(i), t, now)...), append(list, now)
			}
			if !slices.Contains(made, m) {
				made = append(made, m)
			}
		}
	}
	return edits, made
}

func tolerationEdits(o *manifest.Object, at manifest.Path, old, now corev1.Toleration) (edits []manifest.Edit) {
	for _, field := range [][3]string{{"key", old.Key, now.Key}, {"operator", string(old.Operator), string(now.Operator)}, {"value", old.Value, now.Value}} {
		switch name, was, is := field[0], field[1], field[2]; is {
		case was:
		case "":
			edits = append(edits, manifest.Delete(o, at.Key(name)))
		default:
			edits = append(edits, manifest.Set(o, at.Key(name), is))
		}
	}
	return edits
}

// Taints returns the part of Pool that rewrites tolerations. It runs first, so that --tolerate adds none twice.
func Taints(opts PoolOptions, readers workload.Readers) rule.Rule {
	plan, _ := opts.parse()
	return rule.Rule{ID: poolID, Edits: rule.AnyKind.If(plan.taints != nil), Run: func(p *rule.Pass) {
		var words []string
		for _, m := range plan.taints {
			words = append(words, m.from.key)
		}
		plan.scope.each(p, documents(p, words...), func(d document) {
			for _, s := range tolerationSites(d.Object) {
				plan.replaceTaints(d, s, readers)
			}
		})
	}}
}

// tolerationSites returns the lists of o, and the annotations that hold one.
func tolerationSites(o *manifest.Object) []site {
	sites := slices.DeleteFunc(sitesOf(o, nil), func(s site) bool { return s.Shape != workload.ShapeTolerations })
	for _, key := range []string{generators.TolerationsAnnotation, defaultTolerations, alpha + "tolerationsWhitelist"} {
		if at := annotations.Key(key); o.Kind == rule.Namespace && o.Get(at).IsString() {
			sites = append(sites, site{Object: o, Place: workload.Place{Shape: workload.ShapeTolerations, At: at, Holder: at}})
		}
	}
	return sites
}

// retaint is that function for a list that may be JSON in a string.
func (s site) retaint(moves []taintMove) (edits []manifest.Edit, made []taintMove) {
	if !s.Get(s.At).IsString() {
		return retaint(s.Object, s.At, moves)
	}
	const start, end = `{"list":`, "}"
	f := &manifest.File{Data: []byte(start + s.Get(s.At).Text() + end)}
	if manifest.Read(f); len(f.Errors) > 0 || len(f.Objects()) != 1 {
		return nil, nil
	}
	if edits, made = retaint(f.Objects()[0], manifest.Path{"list"}, moves); edits == nil || manifest.Apply(edits) != nil {
		return nil, nil
	}
	text := strings.TrimSuffix(strings.TrimPrefix(string(f.Bytes()), start), end)
	return []manifest.Edit{manifest.Set(s.Object, s.At, text)}, made
}

func (plan poolPlan) replaceTaints(d document, s site, readers workload.Readers) {
	edits, made := s.retaint(plan.taints)
	if edits != nil || !slices.ContainsFunc(s.Get(s.At).Items(), func(t *manifest.Node) bool { return workload.IsPlaceholder(t.Get("value").Text()) }) {
		handle(s.Object, s.At)
	}
	switch {
	case edits == nil:
	case !d.scope.has(d.owner):
		d.leave(s.At, "the taint "+made[0].from.String())
	case !d.placesPods(s, readers):
		d.unknown(s.At, "tolerations may choose nodes to set up")
	default:
		var each []string
		for _, m := range made {
			each = append(each, fmt.Sprintf("%s where it tolerated %s", m.to, m.from))
		}
		d.report(rule.Finding{At: edits[0].Path, Message: "this now tolerates " + strings.Join(each, ", and "), Fix: edits})
	}
}

// review says what still tolerates the old taint, or that nothing did.
func (m taintMove) review(p *rule.Pass) {
	key, value := regexp.MustCompile(wholeWord(m.from.key)), regexp.MustCompile(wholeWord(m.from.value)+`|\$`)
	s := search{
		old: "a toleration of " + m.from.String(), instead: m.to.String(), words: []string{m.from.key}, records: nodeRecords,
		isMention: func(lines []string, i int) bool {
			isToleration := func(line string) bool { return strings.Contains(strings.ToLower(line), "toleration") }
			return key.MatchString(lines[i]) && slices.ContainsFunc(lines[max(i-valueLines, 0):i+1], isToleration) &&
				(m.from.bare || slices.ContainsFunc(lines[max(i-2, 0):min(i+4, len(lines))], value.MatchString))
		},
	}
	var known []string
	matched := s.report(p)
	for _, o := range documents(p, "olerations") {
		if o.Input == nil {
			continue
		}
		for _, s := range tolerationSites(o.AsRead()) {
			edits, _ := s.retaint([]taintMove{m})
			matched = matched || edits != nil
			for _, t := range workload.TolerationsAt(s.Object, s.At).Value {
				known = append(known, label{t.Key, t.Value, m.from.bare || t.Value == ""}.String())
			}
		}
	}
	if !matched {
		p.Report(unmatched("--replace-taint "+m.String(), "tolerates", m.from.String(), known))
	}
}

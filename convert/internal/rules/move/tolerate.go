package move

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// A listID names a list of tolerations.
type listID struct {
	object *manifest.Object
	at     string
}

// tolerate gives the tolerations to the pods that the moved sites of one object place.
func (pm *poolMover) tolerate(moved []site, sets []*workload.PodSet) {
	isMoved := func(pods *workload.PodSet) bool {
		return slices.ContainsFunc(moved, func(s site) bool { return s.places(pods) })
	}
	for _, s := range moved {
		if s.annotation != nil {
			pm.tolerateInAnnotation(s)
			continue
		}
		if !slices.ContainsFunc(sets, s.places) {
			pm.tolerateBeside(s, moved)
		}
		for _, pods := range sets {
			list := pods.Tolerations
			sharesList := func(other *workload.PodSet) bool {
				theirs := other.Tolerations
				inherits := len(theirs.Value) == 0 && theirs.At.Under(list.At.Parent()) // as a workflow's steps do
				return !isMoved(other) && theirs.Object == list.Object && (inherits || slices.Equal(theirs.At, list.At))
			}
			switch i := slices.IndexFunc(sets, sharesList); {
			case !s.places(pods):
			case list.At == nil:
				pm.cannotTolerate(s.Object, s.At, "these pods have no place for tolerations")
			case pods.DefaultTolerations != "" && len(list.Value) == 0:
				pm.addTolerations(list.Object, list.At, "this new list replaces any tolerations of "+pods.DefaultTolerations+"; copy those into it")
			case i >= 0:
				pm.addTolerations(list.Object, list.At, sets[i].String()+" does not move, but shares this list and so gets them too")
			default:
				pm.addTolerations(list.Object, list.At, "")
			}
		}
	}
}

// places reports whether the site is about a set of pods.
func (s site) places(pods *workload.PodSet) bool {
	isSite := func(a workload.NodeAffinity) bool { return a.Object == s.Object && slices.Equal(a.At, s.At) }
	if slices.ContainsFunc(pods.NodeAffinity, isSite) {
		return true
	}
	// A PodSet has no preferred terms.
	return s.Shape == workload.ShapePreferred && (slices.Equal(s.Holder, pods.At) || slices.Equal(s.Holder.Key("tolerations"), pods.Tolerations.At))
}

var selectorSuffix = regexp.MustCompile(`(?i)node_?selector$`)

// tolerationsBeside returns where the pods of a site that no reader knows would
// have their tolerations: defaultNodeSelector goes with defaultTolerations.
func (s site) tolerationsBeside() manifest.Path {
	if s.Shape != workload.ShapeSelector {
		return s.Holder.Key("tolerations")
	}
	prefix := selectorSuffix.ReplaceAllString(s.At[len(s.At)-1], "")
	if prefix == "" || strings.HasSuffix(prefix, "_") {
		return s.At.Parent().Key(prefix + "tolerations")
	}
	return s.At.Parent().Key(prefix + "Tolerations")
}

func (pm *poolMover) tolerateBeside(s site, moved []site) {
	at := s.tolerationsBeside()
	inTemplate := strings.HasSuffix(strings.ToLower(at.Parent().String()), "template.spec")
	isPodSpec := inTemplate || s.Get(at.Parent()).Get("containers").IsList() || s.Kind.Name == "RuntimeClass"
	// A name such as mainNodeSelector is often there only to be an anchor.
	isAliased := at[len(at)-1] != "tolerations" && slices.ContainsFunc(moved, func(other site) bool {
		return !slices.Equal(other.At, s.At) && other.Get(other.At) == s.Get(s.At)
	})
	switch {
	case s.Get(at) != nil || isPodSpec:
		pm.addTolerations(s.Object, at, "")
	case isAliased:
		report(pm.Pass, rule.Finding{
			Object: s.Object, At: s.At, Message: "no toleration is added here, as this selector seems only to be an anchor for others",
			Advice: "if the chart reads it too, add them to " + at.String(),
		})
	case isInValues(s.Object, s.At):
		pm.addTolerations(s.Object, at, "check that the chart reads "+at.String()+"; the list replaces any that the chart has by default")
	default:
		pm.cannotTolerate(s.Object, s.At, "berth does not know where this kind has its tolerations")
	}
}

func (pm *poolMover) tolerateInAnnotation(s site) {
	at := annotations.Key(s.annotation.tolerations)
	if !pm.isFirst(s.Object, at) {
		return
	}
	old := s.Get(at).Text()
	text, ok := withTolerations(old, pm.tolerations)
	switch {
	case !ok:
		pm.cannotTolerate(s.Object, at, "this is not a JSON list of tolerations")
	case text != old:
		report(pm.Pass, rule.Finding{
			Object: s.Object, At: at, Message: "the moved pods now tolerate " + describeTolerations(pm.tolerations),
			Fix: []manifest.Edit{manifest.Set(s.Object, at, text).After(s.annotation.selector)},
		})
	}
}

func (pm *poolMover) isFirst(o *manifest.Object, at manifest.Path) bool {
	id := listID{o, at.String()}
	seen := pm.tolerated[id]
	pm.tolerated[id] = true
	return !seen
}

// addTolerations appends those that a list lacks. A caution makes it a warning.
func (pm *poolMover) addTolerations(o *manifest.Object, at manifest.Path, caution string) {
	if pm.tolerations == nil || !pm.isFirst(o, at) {
		return
	}
	var own []corev1.Toleration
	if o.Get(at).Decode(&own) != nil {
		pm.cannotTolerate(o, at, "this is not a plain list of tolerations")
		return
	}
	missing := generators.MissingTolerations(own, pm.tolerations)
	if missing == nil {
		return
	}
	f := rule.Finding{Object: o, At: at, Message: "the moved pods now tolerate " + describeTolerations(missing), Advice: caution}
	if caution != "" {
		f.Severity = rule.Warning
	}
	for _, t := range missing {
		f.Fix = append(f.Fix, manifest.Append(o, at, t).After(placementKey(o.Get(at.Parent()))))
	}
	report(pm.Pass, f)
}

// placementKey returns the key that a new list of tolerations reads best behind.
func placementKey(holder *manifest.Node) (key string) {
	for _, e := range holder.Entries() {
		if selectorSuffix.MatchString(e.Key) || e.Key == "affinity" || e.Key == "nodeAffinity" {
			key = e.Key
		}
	}
	return key
}

func (pm *poolMover) cannotTolerate(o *manifest.Object, at manifest.Path, why string) {
	report(pm.Pass, rule.Finding{
		Severity: rule.Warning, Object: o, At: at, Message: "no toleration is added, as " + why,
		Advice: "the moved pods must tolerate " + describeTolerations(pm.tolerations) + " in another way",
	})
}

// describeTolerations writes them as --tolerate takes them.
func describeTolerations(tolerations []corev1.Toleration) string {
	each := make([]string, len(tolerations))
	for i, t := range tolerations {
		each[i] = (&corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}).ToString()
	}
	return strings.Join(each, " and ")
}

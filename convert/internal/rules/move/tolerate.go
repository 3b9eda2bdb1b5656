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

// tolerate gives the tolerations to the pods that some sites of one object send to the new pool.
func (pm *poolMover) tolerate(arriving []site, sets []*workload.PodSet) {
	staying := slices.DeleteFunc(slices.Clone(sets), func(pods *workload.PodSet) bool {
		return slices.ContainsFunc(arriving, func(s site) bool { return s.places(pods) })
	})
	for _, s := range arriving {
		switch {
		case s.annotation != nil:
			pm.tolerateInAnnotation(s)
		case !slices.ContainsFunc(sets, s.places):
			pm.tolerateBeside(s, arriving)
		default:
			for _, pods := range sets {
				if s.places(pods) {
					pm.toleratePods(s, pods, staying)
				}
			}
		}
	}
}

// toleratePods gives the pods a list of their own where the one that they have
// is shared with others, or comes from another object. It starts with what they inherit.
func (pm *poolMover) toleratePods(s site, pods *workload.PodSet, staying []*workload.PodSet) {
	list := pods.Tolerations
	sharer := slices.IndexFunc(staying, func(other *workload.PodSet) bool {
		theirs := other.Tolerations
		inherits := len(theirs.Value) == 0 && theirs.At.Under(list.At.Parent()) // as a workflow's steps do
		return theirs.Object == list.Object && (inherits || slices.Equal(theirs.At, list.At))
	})
	hasDefaults := pods.DefaultTolerations != "" && (len(list.Value) == 0 || list.Unknown)
	switch {
	case list.At == nil:
		pm.cannotTolerate(s.Object, s.At, "these pods have no place for tolerations")
	case !hasDefaults && generators.MissingTolerations(tolerationsOf(pods), pm.tolerations) == nil:
	case hasDefaults:
		defaults, known := workload.DefaultsOf(pm.pass.Index, pods)
		pm.addTolerations(pods.Object, pods.Own.Tolerations, defaults, func(f rule.Finding) rule.Finding {
			if known {
				return f
			}
			return pm.unproven(f, "the new list would hide any tolerations of "+pods.DefaultTolerations+", which the input does not tell",
				"give that with --with, or start the list by hand")
		})
	case sharer < 0:
		pm.addTolerations(list.Object, list.At, nil, nil)
	case pods.Own.Tolerations != nil && !slices.Equal(pods.Own.Tolerations, list.At):
		if !pods.Own.Hides {
			list.Value = nil
		}
		pm.addTolerations(pods.Object, pods.Own.Tolerations, list.Value, nil)
	default:
		pm.addTolerations(list.Object, list.At, nil, func(f rule.Finding) rule.Finding {
			f.Severity, f.Advice = rule.Warning, staying[sharer].String()+" does not move, but shares this list and so gets them too"
			return f
		})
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
	holder, prefix := s.Holder, ""
	if s.Shape == workload.ShapeSelector {
		holder, prefix = s.At.Parent(), selectorSuffix.ReplaceAllString(s.At[len(s.At)-1], "")
	}
	switch {
	case prefix == "" && s.Get(holder.Key("tolerations")) == nil && s.Get(holder.Key("extraTolerations")).IsList():
		return holder.Key("extraTolerations")
	case prefix == "" || strings.HasSuffix(prefix, "_"):
		return holder.Key(prefix + "tolerations")
	}
	return holder.Key(prefix + "Tolerations")
}

func (pm *poolMover) tolerateBeside(s site, moved []site) {
	at := s.tolerationsBeside()
	// A name such as mainNodeSelector is often there only to be an anchor.
	isAliased := at[len(at)-1] != "tolerations" && slices.ContainsFunc(moved, func(other site) bool {
		return !slices.Equal(other.At, s.At) && other.Get(other.At) == s.Get(s.At)
	})
	switch {
	case s.Get(at) != nil || isPodSpec(s.Object, at.Parent()) || isInValues(s.Object, at) && !isAliased:
		var inherited []corev1.Toleration
		if s.Get(at) == nil && s.Layer.Inherited(at).Decode(&inherited) != nil {
			pm.cannotTolerate(s.Object, at, "what it inherits is not a plain list of tolerations")
			return
		}
		pm.addTolerations(s.Object, at, inherited, func(f rule.Finding) rule.Finding {
			if slices.ContainsFunc(pm.layer().Later, func(later *manifest.Node) bool { return pm.dropsTolerations(later, s, at) }) {
				return pm.unproven(f, "later values of "+pm.chart(at)+", which is not rendered, replace this list", "add it there by hand, or "+fetchChart)
			}
			return f
		})
	case isAliased:
		pm.add(rule.Finding{
			Object: s.Object, At: s.At, Message: "no toleration is added here, as this selector seems only to be an anchor for others",
			Advice: "if the chart reads it too, add them to " + at.String(),
		})
	default:
		pm.cannotTolerate(s.Object, s.At, "berth does not know where this kind has its tolerations")
	}
}

// dropsTolerations reports whether a later layer of values has another list at a
// path, and leaves it to the site where the pods go.
func (pm *poolMover) dropsTolerations(later *manifest.Node, s site, at manifest.Path) bool {
	values := &manifest.Object{Root: later}
	chooses := s.Shape != workload.ShapeSelector && values.Has(s.At) || slices.ContainsFunc(pm.moves, func(m labelMove) bool {
		return values.Get(s.At.Key(m.from.key)) != nil || values.Get(s.At.Key(m.to.key)) != nil
	})
	return values.Get(at) != nil && !chooses && generators.MissingTolerations(workload.TolerationsAt(values, at).Value, pm.tolerations) != nil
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
		pm.add(rule.Finding{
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

// addTolerations appends those that a list lacks, after the inherited ones that
// it would hide. Amend, if set, has the last word on the finding.
func (pm *poolMover) addTolerations(o *manifest.Object, at manifest.Path, inherited []corev1.Toleration, amend func(rule.Finding) rule.Finding) {
	if pm.tolerations == nil || !pm.isFirst(o, at) {
		return
	}
	var own []corev1.Toleration
	if o.Get(at).Decode(&own) != nil {
		pm.cannotTolerate(o, at, "this is not a plain list of tolerations")
		return
	}
	if len(own) > 0 {
		inherited = nil
	}
	missing := generators.MissingTolerations(slices.Concat(own, inherited), pm.tolerations)
	if missing == nil {
		return
	}
	f := rule.Finding{Object: o, At: at, Message: "the moved pods now tolerate " + describeTolerations(missing)}
	if len(inherited) > 0 {
		f.Message += ", and keep what they inherited"
	}
	for _, t := range slices.Concat(inherited, missing) {
		f.Fix = append(f.Fix, manifest.Append(o, at, t).After(placementKey(o.Get(at.Parent()))))
	}
	if amend != nil {
		f = amend(f)
	}
	pm.add(f)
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
	pm.add(rule.Finding{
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

// isSoft reports whether the taint of t keeps no pod off a node.
func isSoft(t corev1.Toleration) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }

package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Shape is a form in which Kubernetes, and those who copy it, write placement.
type Shape int

// Each comment says what the path of such a Place leads to.
const (
	ShapeSelector    Shape = iota // a map of node labels
	ShapeRequired                 // a list of node selector terms
	ShapePreferred                // a list of weights, each with a term under "preference"
	ShapeTolerations              // a list of tolerations
	ShapeTopologyKey              // the name of a node label
	// shapeOther is named like a selector or an affinity, but is none: it may be
	// Calico's string, a label selector or a template.
	shapeOther
)

// A Place is a value that has the name and the shape of placement.
type Place struct {
	Shape Shape
	At    manifest.Path
	// Holder leads to the map that stands in for the pod spec: the one that has
	// the selector, the affinity or the tolerations. Places that share it are
	// about the same pods, unless their names differ as in pluginNodeSelector.
	Holder manifest.Path
}

const preferred = "preferredDuringSchedulingIgnoredDuringExecution"

// notPlacement are the kinds that describe nodes, volumes or other kinds, and place nothing.
var notPlacement = []manifest.Kind{rule.CRD, rule.Node, rule.PersistentVolume}

// Sightings are all that looks like placement in an object, in the order written.
type Sightings struct {
	Places []Place
	// Unshaped are the fields that have the name of placement and another shape,
	// and Texts the strings that mention it.
	Unshaped, Texts []manifest.Path
	// Rules are the required and the preferred halves of affinities, whose long
	// names only Kubernetes' own types have.
	Rules []manifest.Path
}

// Search finds placement by its shape, in an object of any kind or of none. It
// leaves out empty values, schemas, wrapped objects, and an object's metadata and status.
func Search(o *manifest.Object) (found Sightings) {
	walkFields(o, func(at manifest.Path, value *manifest.Node) bool {
		for _, half := range []string{required, preferred} {
			if !value.Get(half).IsEmpty() {
				found.Rules = append(found.Rules, at.Key(half))
			}
		}
		switch shape, ok := shapeOf(at, value); {
		case ok && shape == shapeOther:
			found.Unshaped = append(found.Unshaped, slices.Clone(at))
		case ok:
			at = slices.Clip(slices.Clone(at))
			found.Places = append(found.Places, Place{shape, at, slices.Clip(holderOf(at))})
		case !value.IsScalar():
			return value.MayHold(stems.AreIn)
		case Mentions(value.Text()) != nil && !onlyNamesField(o, at):
			found.Texts = append(found.Texts, slices.Clone(at))
		}
		return false
	})
	return found
}

// ByShape returns the pods that the selectors and required affinities among
// places stand for. They tolerate everything, as a chart may add any toleration.
func ByShape(o *manifest.Object, places []Place) (sets []*PodSet) {
	byName := map[string]*PodSet{}
	for _, place := range places {
		var found []NodeAffinity
		name, key := place.Holder, place.At[len(place.At)-1]
		switch place.Shape {
		case ShapeSelector:
			if key != "nodeSelector" {
				name = place.At
			}
			labels := textMap(o.Get(place.At))
			maps.DeleteFunc(labels, func(label, _ string) bool { return o.Get(place.At).Get(label).IsNull() })
			if len(labels) > 0 {
				found = []NodeAffinity{NewAffinity(key, o, place.At, SelectorTerm(labels))}
			}
		case ShapeRequired:
			found = TermsAt("node affinity", o, place.At)
		}
		if found == nil {
			continue
		}
		p := byName[name.String()]
		if p == nil {
			p = New(o, place.Holder, cmp.Or(name.String(), "these values"))
			p.Namespace = "" // a release need not run where its values are kept
			p.AddedTolerations = []corev1.Toleration{Tolerate("", "")}
			byName[name.String()], sets = p, append(sets, p)
		}
		p.NodeAffinity = append(p.NodeAffinity, found...)
	}
	return sets
}

// walkFields visits each member of each map that is not empty, and what is in
// it if visit returns true; also the strings in lists that may mention placement.
// The path is valid only during the call.
func walkFields(o *manifest.Object, visit func(manifest.Path, *manifest.Node) bool) {
	if slices.Contains(notPlacement, o.Kind) {
		return
	}
	o.Load()
	var walk func(manifest.Path, *manifest.Node)
	walk = func(at manifest.Path, n *manifest.Node) {
		if len(at) > 0 && !o.Owns(n) {
			return
		}
		for i, item := range n.Items() {
			if !item.IsScalar() {
				walk(at.Index(i), item)
			} else if stems.AreIn(item.Text()) {
				visit(at.Index(i), item)
			}
		}
		for e := range n.Members {
			isRecord := len(at) == 0 && o.Kind != (manifest.Kind{}) && (e.Key == "metadata" || e.Key == "status")
			if isRecord || e.Value.IsEmpty() || isSchema(e) {
				continue
			}
			if below := append(at, e.Key); visit(below, e.Value) {
				walk(below, e.Value)
			}
		}
	}
	walk(make(manifest.Path, 0, 16), o.Root)
}

// isSchema tells the fields of a JSON Schema from a map that is only called properties.
func isSchema(e manifest.Entry) bool {
	describes := func(field manifest.Entry) bool {
		types := []string{"object", "array", "string", "integer", "number", "boolean"}
		return slices.Contains(types, field.Value.Get("type").Text()) || field.Value.Get("$ref").IsString()
	}
	return e.Key == "openAPIV3Schema" || e.Key == "properties" && slices.ContainsFunc(e.Value.Entries(), describes)
}

func shapeOf(at manifest.Path, n *manifest.Node) (Shape, bool) {
	key := at[len(at)-1]
	hasItemWith := func(keys ...string) bool {
		return slices.ContainsFunc(n.Items(), func(item *manifest.Node) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return item.Get(key).IsSet() })
		})
	}
	_, isSwitch := n.Bool()
	switch {
	case isSwitch:
		return 0, false
	case key == "nodeSelectorTerms" && hasItemWith("matchExpressions", "matchFields"):
		return ShapeRequired, true
	case key == preferred && hasItemWith("preference"):
		return ShapePreferred, true
	case endsIn(key, "tolerations") && hasItemWith("key", "operator", "effect"):
		return ShapeTolerations, true
	case key == "topologyKey" && n.IsString():
		return ShapeTopologyKey, true
	case endsIn(key, "nodeSelector") && isLabels(n):
		return ShapeSelector, true
	case endsIn(key, "nodeSelector"):
		return shapeOther, !n.Get("nodeSelectorTerms").IsSet()
	case endsIn(key, "nodeSelectors"):
		return shapeOther, true
	case key == "nodeAffinityPreset": // Bitnami's charts make an affinity of it, once it has a type
		return shapeOther, !n.Get("type").IsEmpty()
	case endsIn(key, "nodeAffinity"):
		isKnown := n.Get(required).IsMap() || n.Get(preferred).IsList() || n.Get("required", "nodeSelectorTerms").IsSet()
		return shapeOther, !isKnown
	}
	isFlattened := strings.Contains(key, "nodeSelector.") || strings.Contains(key, "node.selector.")
	return shapeOther, key == "nodeSelectorTerms" || isFlattened
}

// endsIn matches a field's name as charts vary it: defaultNodeSelector and
// node_selector both end in nodeSelector. A variable in capitals is no field.
func endsIn(key, name string) bool {
	if len(key) < len(name) {
		return false
	}
	key = strings.ReplaceAll(key, "_", "")
	return len(key) >= len(name) && strings.EqualFold(key[len(key)-len(name):], name) && key != strings.ToUpper(key)
}

// isLabels allows a null, with which a values file takes a chart's default away.
func isLabels(n *manifest.Node) bool {
	return n.IsMap() && !slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool {
		return e.Value.IsMap() || e.Value.IsList() || e.Key == "matchLabels" || e.Key == "matchExpressions"
	})
}

// affinitySteps lie between a pod spec and the places in it.
var affinitySteps = []string{
	"affinity", "nodeAffinity", "podAffinity", "podAntiAffinity", "podAffinityTerm", "topologySpreadConstraints", required, preferred, "required",
}

func holderOf(at manifest.Path) manifest.Path {
	holder := at.Parent()
	for i := len(holder) - 1; i >= 0; i-- {
		if _, isIndex := manifest.StepIndex(holder[i]); isIndex {
			continue
		}
		if !slices.Contains(affinitySteps, holder[i]) && !endsIn(holder[i], "nodeSelector") {
			break
		}
		holder = holder[:i]
	}
	return holder
}

package placement

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

var (
	podSpecType     = reflect.TypeFor[corev1.PodSpec]()
	placementFields = []string{"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"}
	affinityFields  = slices.Sorted(maps.Keys(fieldsOf(reflect.TypeFor[corev1.Affinity]())))
	structFields    rule.Memo[reflect.Type, map[string]reflect.Type]
)

// fieldsOf returns the types of a struct's fields, by their names in a manifest.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	return structFields.Get(t, func() map[string]reflect.Type {
		fields := map[string]reflect.Type{}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields[name] = field.Type
		}
		return fields
	})
}

// A shapeCheck finds the placement of a built-in kind that the API server refuses or drops.
type shapeCheck struct {
	refusals
	spec manifest.Path
}

func shapeFaults(p *workload.PodSet) []rule.Finding {
	s := &shapeCheck{refusals{o: p.Object}, p.At}
	for i := range s.spec {
		s.misplaced(s.spec[:i], s.o.Get(s.spec[:i]))
		s.misplaced(s.spec[:i].Key("metadata"), s.o.Get(s.spec[:i]).Get("metadata"))
	}
	spec := s.o.Get(s.spec)
	s.misplaced(s.spec.Key("securityContext"), spec.Get("securityContext"))
	for _, list := range []string{"containers", "initContainers", "volumes"} {
		for i, item := range spec.Get(list).Items() {
			s.misplaced(s.spec.Key(list).Index(i), item)
			s.misplaced(s.spec.Key(list).Index(i).Key("resources"), item.Get("resources"))
		}
	}
	empty := "" // the placement field just before, if it has no value
	for _, e := range spec.Entries() {
		t, known := fieldsOf(podSpecType)[e.Key]
		switch {
		case !known:
			s.unknownInSpec(e, empty)
			continue
		case slices.Contains(placementFields, e.Key):
			s.fits(s.spec.Key(e.Key), e.Value, t)
		}
		empty = ""
		if slices.Contains(placementFields, e.Key) && e.Value.IsNull() {
			empty = e.Key
		}
	}
	return s.faults
}

// dropped reports a field that kubectl refuses, and that other clients lose without a word.
func (s *shapeCheck) dropped(at manifest.Path, why, advice string) {
	s.faults = append(s.faults, rule.Finding{
		Severity: rule.Error, Object: s.o, At: at, Advice: advice,
		Message: fmt.Sprintf("the API server refuses or drops %s: %s", at[len(at)-1], why),
	})
}

// home returns where a field of that name belongs, or nil if it is not about placement.
func (s *shapeCheck) home(key string) manifest.Path {
	switch {
	case slices.Contains(placementFields, key):
		return s.spec.Key(key)
	case slices.Contains(affinityFields, key):
		return s.spec.Key("affinity", key)
	}
	return nil
}

func (s *shapeCheck) misplaced(at manifest.Path, n *manifest.Node) {
	for _, key := range slices.Concat(placementFields, affinityFields) {
		if !n.Get(key).IsEmpty() {
			s.dropped(at.Key(key), "it is no field of "+cmp.Or(at.String(), "the object"), "move it to "+s.home(key).String())
		}
	}
}

func (s *shapeCheck) unknownInSpec(e manifest.Entry, empty string) {
	at := s.spec.Key(e.Key)
	switch near := rule.Nearest(e.Key, slices.Concat(placementFields, affinityFields)); {
	case e.Value.IsEmpty():
	case empty != "" && (e.Value.IsScalar() || empty == "affinity"):
		s.dropped(at, "it stands beside "+empty+", which is left empty", "indent it under "+empty)
	case s.home(e.Key) != nil:
		s.dropped(at, "it is no field of a pod spec", "move it to "+s.home(e.Key).String())
	case near != "" && !e.Value.IsScalar():
		s.dropped(at, "it is no field of a pod spec", "did you mean "+s.home(near)[len(s.spec):].String()+"?")
	}
}

// fits holds a value against its type in k8s.io/api.
func (s *shapeCheck) fits(at manifest.Path, n *manifest.Node, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	_, isWhole := n.Int()
	switch kind := t.Kind(); {
	case !n.IsSet(), n.IsString() && (kind == reflect.String || workload.IsPlaceholder(n.Text())):
	case kind == reflect.String && n.IsScalar():
		s.refuse(at, fmt.Sprintf("%s is %s, not a string", n.Text(), n.Type()), "put it in quotes")
	case kind == reflect.Slice && n.IsList():
		for i, item := range n.Items() {
			s.fits(at.Index(i), item, t.Elem())
		}
	case kind == reflect.Map && n.IsMap():
		for _, e := range n.Entries() {
			switch field := at[len(at)-1]; {
			case s.home(e.Key) != nil && !e.Value.IsScalar():
				s.dropped(at.Key(e.Key), "it stands inside "+field, "move it to "+s.home(e.Key).String())
			case field == "nodeSelector" && (e.Value.IsMap() || e.Value.IsList()):
				s.refuse(at.Key(e.Key), fmt.Sprintf("nodeSelector.%s is %s, not a string", e.Key, e.Value.Type()),
					"put the labels right under nodeSelector, one value each; for anything more, use node affinity")
			default:
				s.fits(at.Key(e.Key), e.Value, t.Elem())
			}
		}
	case kind == reflect.Struct && n.IsMap():
		s.fitsStruct(at, n, fieldsOf(t))
	case isWhole && (kind == reflect.Int32 || kind == reflect.Int64):
	default:
		wanted, how := describeType(t)
		s.refuse(at, fmt.Sprintf("%s is %s, not %s", at[len(s.spec):], n.Type(), wanted), how)
	}
}

// describeType names a type, and says how a value of it is written.
func describeType(t reflect.Type) (name, how string) {
	switch t.Kind() {
	case reflect.String:
		return "a string", "give one value"
	case reflect.Slice:
		return "a list", "start each entry with a dash"
	case reflect.Map:
		return "a map", "write each label as key: value, with no dash"
	case reflect.Struct:
		return "a map", "the fields here, with no dash, are " + rule.List(slices.Sorted(maps.Keys(fieldsOf(t))))
	}
	return "a whole number", "write digits, with no quotes"
}

func (s *shapeCheck) fitsStruct(at manifest.Path, n *manifest.Node, fields map[string]reflect.Type) {
	for _, e := range n.Entries() {
		if t, known := fields[e.Key]; known {
			s.fits(at.Key(e.Key), e.Value, t)
			continue
		}
		names := slices.Sorted(maps.Keys(fields))
		advice := "the fields here are " + rule.List(names)
		if near := rule.Nearest(e.Key, names); near != "" {
			advice = "did you mean " + near + "?"
		}
		if home := s.home(e.Key); home != nil {
			advice = "move it to " + home.String()
		}
		if !workload.IsPlaceholder(e.Key) {
			s.dropped(at.Key(e.Key), "it is no field of "+at[len(s.spec):].String(), advice)
		}
	}
}

// affinityFaults holds one half of an affinity, wherever it stands, against its type.
func affinityFaults(o *manifest.Object, at manifest.Path) []rule.Finding {
	holder := at.Parent()
	s, key := &shapeCheck{refusals{o: o}, holder.Parent()}, holder[len(holder)-1]
	if key == "affinity" {
		s.dropped(at, "it is no field of affinity", "put it one level down, under "+strings.Join(affinityFields, " or "))
	} else if t, isAffinity := fieldsOf(reflect.TypeFor[corev1.Affinity]())[key]; isAffinity {
		if n := len(s.spec); n > 0 && s.spec[n-1] == "affinity" {
			s.spec = s.spec.Parent()
		}
		s.fits(at, o.Get(at), fieldsOf(t.Elem())[at[len(at)-1]])
	}
	return s.faults
}

package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Stray is placement at a path that its kind does not have, or does not read.
type Stray struct {
	At manifest.Path
	// Home is where it would work. It is nil if there is no such place.
	Home manifest.Path
	// AsAffinity means that it is a selector, and Home takes a node affinity.
	AsAffinity bool
}

var (
	affinityParts = []string{"nodeAffinity", "podAffinity", "podAntiAffinity"}
	// PlacementKeys are the names under which placement is written.
	PlacementKeys = append([]string{"nodeSelector", "affinity", "tolerations"}, affinityParts...)
)

// formerVersions had placement elsewhere than the rows say.
var formerVersions = []string{"kafka.strimzi.io/v1alpha1", "kafka.strimzi.io/v1beta1", "tekton.dev/v1alpha1"}

// podless are kinds that are often taken to have placement in their spec, with what has it instead.
var podless = map[manifest.Kind]manifest.Path{
	rule.PersistentVolumeClaim:                    nil,
	kind("helm.toolkit.fluxcd.io", "HelmRelease"): {"spec", "values"},
}

// StrayKinds are those of which Strays knows.
func StrayKinds() []manifest.Kind {
	kinds := slices.Clone(Operators.Kinds)
	for k := range podless {
		kinds = append(kinds, k)
	}
	return kinds
}

// Strays returns those of an object. The rows do not have all of a kind's pods, so
// it looks only at the maps on the way to those that they have.
func Strays(x *rule.Index, o *manifest.Object) (strays []Stray) {
	if home, isPodless := podless[o.Kind]; isPodless {
		for _, key := range PlacementKeys {
			if at := (manifest.Path{"spec", key}); !o.Get(at).IsEmpty() {
				strays = append(strays, Stray{At: at, Home: home})
			}
		}
		return strays
	}
	if slices.Contains(formerVersions, o.APIVersion) {
		return nil
	}
	var fields []manifest.Path
	for i := range operators {
		if row := &operators[i]; row.kind == o.Kind {
			anyPart := *row
			anyPart.when = ""
			for _, s := range anyPart.parts(x, o) {
				fields, strays = append(fields, row.fields(s)...), append(strays, row.placements(s)...)
			}
		}
	}
	strays = slices.DeleteFunc(strays, func(s Stray) bool {
		return slices.ContainsFunc(fields, func(field manifest.Path) bool { return field.Under(s.At) })
	})
	slices.SortStableFunc(strays, func(a, b Stray) int { return cmp.Or(o.Line(a.At)-o.Line(b.At), slices.Compare(a.At, b.At)) })
	return slices.CompactFunc(strays, func(a, b Stray) bool { return slices.Equal(a.At, b.At) })
}

// fields returns all the places where a part may have placement.
func (row *operator) fields(s scope) (paths []manifest.Path) {
	written := slices.Clone(row.selectors)
	for _, l := range row.layers {
		written = append(written, l.selector, l.tolerations)
		for _, part := range affinityParts {
			if l.affinity != "" {
				written = append(written, l.affinity+"."+part)
			}
		}
	}
	for _, path := range written {
		if o, at := s.locate(path); o == s.object {
			paths = append(paths, at)
		}
	}
	return paths
}

// placements returns what a part has under the names of placement, right or wrong.
func (row *operator) placements(s scope) (found []Stray) {
	holders := []manifest.Path{s.root, s.at}
	for _, l := range row.layers {
		for _, written := range []string{l.at, l.affinity} {
			o, at := s.locate(written)
			for ; o == s.object && len(at) > len(s.root); at = at.Parent() {
				if at.Under(s.at) || slices.Equal(at, s.path(written)) {
					holders = append(holders, at)
				}
			}
		}
		if l.isTemplate {
			holders = append(holders, s.each(l.at+".spec.containers[]")...)
		}
	}
	for _, holder := range holders {
		for _, key := range PlacementKeys {
			if at := holder.Key(key); !s.object.Get(at).IsEmpty() {
				found = append(found, row.strayAt(s, at))
			}
		}
	}
	return found
}

func (row *operator) strayAt(s scope, at manifest.Path) Stray {
	stray := Stray{At: at}
	first := func(field func(layer) string) manifest.Path {
		for _, l := range row.layers {
			if o, home := s.locate(field(l)); o == s.object {
				return home
			}
		}
		return nil
	}
	affinity := first(func(l layer) string { return l.affinity })
	switch key := at[len(at)-1]; {
	case key == "tolerations":
		stray.Home = first(func(l layer) string { return l.tolerations })
	case key == "nodeSelector" && row.selectors != nil:
		stray.Home = s.path(row.selectors[0])
	case key == "nodeSelector":
		if stray.Home = first(func(l layer) string { return l.selector }); stray.Home == nil && affinity != nil {
			stray.Home, stray.AsAffinity = affinity.Key("nodeAffinity"), true
		}
	case strings.HasSuffix(key, "Affinity") && affinity != nil:
		stray.Home = affinity.Key(key)
	default:
		stray.Home = affinity
	}
	return stray
}

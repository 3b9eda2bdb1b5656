package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/generators"
)

// A destination is where all the stranded volumes of one pod go.
type destination struct {
	// key is the node label that holds zone. Zone is empty if the input names none.
	key, zone string
	nodes     string
	nowhere   bool
}

func (d destination) suits(f *schedule.Fit) bool {
	zones, known := f.Reach(d.key)
	return !f.Unschedulable && (known && slices.Contains(zones, d.zone) || !known && len(f.Selectors()) == 0)
}

// zoneOf returns the label by which a claim's volume is tied down, a zone if there is a choice, and its values.
func zoneOf(m *schedule.Mount) (key string, zones []string) {
	for _, s := range m.Selectors {
		for _, t := range s.Terms {
			for _, r := range t.MatchExpressions {
				switch {
				case r.Operator != corev1.NodeSelectorOpIn:
				case r.Key == key:
					zones = append(zones, r.Values...)
				case key == "" || generators.IsZoneKey(r.Key) && !generators.IsZoneKey(key):
					key, zones = r.Key, slices.Clone(r.Values)
				}
			}
		}
	}
	slices.Sort(zones)
	return key, slices.Compact(zones)
}

func placeOf(m *schedule.Mount) string {
	if m.Volume != nil && m.Volume.Node != "" {
		return m.Volume.Node
	}
	_, zones := zoneOf(m)
	return cmp.Or(strings.Join(zones, ","), m.Selectors[0].Describe())
}

// A zoneLoad counts the pods of one set that have their volumes in each zone.
type zoneLoad map[string]int

func newZoneLoad(fits []*schedule.Fit) zoneLoad {
	load := zoneLoad{}
	for _, f := range fits {
		i := slices.IndexFunc(f.Claims, func(m *schedule.Mount) bool { return m.Bound && !m.Shared })
		if i < 0 || f.Unschedulable {
			continue
		}
		_, zones := zoneOf(f.Claims[i])
		for _, zone := range zones {
			load[zone]++
		}
	}
	return load
}

// destination picks, of the zones that suit all who mount the claims, one that
// a class can serve and that has the fewest pods of the set.
func (s *volumeFinder) destination(f *schedule.Fit, claims []*schedule.Mount, load zoneLoad) (to destination) {
	var users []*schedule.Fit
	for _, m := range claims {
		users = append(users, s.users[keyOf(f, m)]...)
	}
	key, from := zoneOf(claims[0])
	var zones []string
	// Hand-written selectors and pools often have only the standard label.
	for _, label := range []string{key, generators.StandardLabel(key)} {
		if common, known := commonValues(users, label); known && zones == nil {
			to.key, zones, to.nowhere = label, common, len(common) == 0
		}
	}
	slices.Sort(zones)
	served := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool {
		return slices.ContainsFunc(claims, func(m *schedule.Mount) bool { return m.Volume == nil || s.classFor(f, m, zone) == "" })
	})
	if len(served) > 0 {
		zones = served
	}
	if len(zones) > 0 {
		to.zone = slices.MinFunc(zones, func(a, b string) int { return load[a] - load[b] })
		load[to.zone]++
	}
	there := metav1.LabelSelector{MatchLabels: map[string]string{to.key: to.zone}}
	if to.zone == "" {
		there = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: from}}}
	}
	to.nodes, to.nowhere = nodeSelector(there, f.OwnSelectors()), to.nowhere || key == ""
	return to
}

// commonValues returns those values of a label that all the pods can reach, if that is known of any.
func commonValues(fits []*schedule.Fit, key string) (common []string, known bool) {
	for _, f := range fits {
		values, ok := f.Reach(key)
		switch {
		case !ok || key == "":
		case !known:
			common, known = append([]string{}, values...), true
		default:
			common = slices.DeleteFunc(common, func(value string) bool { return !slices.Contains(values, value) })
		}
	}
	return common, known
}

// nodeSelector adds the pods' own selectors to wanted, and words it as kubectl takes it.
// That has no "or", so it leaves out a selector with several terms.
func nodeSelector(wanted metav1.LabelSelector, own []*cluster.Selector) string {
	for _, s := range own {
		if len(s.Terms) != 1 {
			continue
		}
		for _, r := range s.Terms[0].MatchExpressions {
			isNumeric := r.Operator == corev1.NodeSelectorOpGt || r.Operator == corev1.NodeSelectorOpLt
			if _, settled := wanted.MatchLabels[r.Key]; !settled && !isNumeric {
				wanted.MatchExpressions = append(wanted.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values})
			}
		}
	}
	return metav1.FormatLabelSelector(&wanted)
}

// classFor returns a class that can restore a snapshot of the claim's volume in a zone, or "". It
// takes another than the pods' own or the old one only if that has the old one's parameters.
func (s *volumeFinder) classFor(f *schedule.Fit, m *schedule.Mount, zone string) string {
	serves := func(c *cluster.Class) bool {
		return c != nil && cmp.Or(c.Driver.CSIDriver, c.Typed.Provisioner) == m.Volume.Driver && (zone == "" || c.Zones == nil || slices.Contains(c.Zones, zone))
	}
	for _, template := range f.Templates {
		if c, _ := s.after.ClassOf(template); !template.Default && slices.Equal(template.At, m.At) && serves(c) {
			return c.Name
		}
	}
	found, _ := s.after.Find(f.Object, rule.StorageClass, "", m.Volume.Class)
	if found == nil || serves(s.after.Class(found)) {
		return m.Volume.Class
	}
	for _, o := range s.after.Near(f.Object, rule.StorageClass) {
		if c := s.after.Class(o); serves(c) && maps.Equal(c.Typed.Parameters, s.after.Class(found).Typed.Parameters) {
			return c.Name
		}
	}
	return ""
}

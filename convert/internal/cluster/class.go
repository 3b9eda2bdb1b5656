package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

var topologies = manifest.Path{"allowedTopologies"}

// A Class is a StorageClass.
type Class struct {
	*manifest.Object
	// Typed has what could be read. Invalid says why that is not all, and such a
	// class asks nothing of a node.
	Typed   *storagev1.StorageClass
	Invalid error
	Driver  generators.Provisioner
	// Immediate means that it makes its volumes before their pods are scheduled.
	Immediate bool

	// Zonal means that each volume lies in one zone: one of Zones, if there are any.
	Zonal bool
	Zones []string
	// ZoneKeys are the node labels that may name that zone, the driver's own
	// first. ZoneLabel is the standard one, which for some drivers is the region's.
	ZoneKeys  []string
	ZoneLabel string

	// Topology is allowedTopologies as it is written, or nil.
	Topology *Selector
	// Selectors are what a new volume asks of the node.
	Selectors []*Selector
	// Fault is why no volume can be made as asked, if that is so.
	Fault *rule.Finding
}

// Class reads a StorageClass.
func (s *Snapshot) Class(o *manifest.Object) *Class {
	return s.classes.Get(o, func() *Class {
		c := &Class{Object: o, Typed: &storagev1.StorageClass{}}
		c.Invalid = o.Root.Decode(c.Typed)
		c.Driver = generators.LookupProvisioner(c.Typed.Provisioner)
		mode := o.Root.Get("volumeBindingMode").Text()
		c.Immediate = mode == "" || mode == string(storagev1.VolumeBindingImmediate)
		if c.Invalid != nil {
			return c
		}
		if len(c.Typed.AllowedTopologies) > 0 {
			c.Topology = NewSelector(workload.NewAffinity(o.String(), o, topologies, topologyTerms(c.Typed.AllowedTopologies)...))
		}
		if c.Driver.Static || workload.IsPlaceholder(c.Typed.Provisioner) {
			return c
		}
		c.Fault = s.classFault(c)
		if c.Fault != nil {
			c.Selectors = []*Selector{{Title: o.String(), Object: o, At: c.Fault.At, Text: "it makes no usable volume"}}
			return c
		}
		c.readZones()
		return c
	})
}

// ClassOf returns the class that makes the claim's volume. Its results are those of Index.Find.
func (s *Snapshot) ClassOf(claim workload.Claim) (class *Class, doubts []*manifest.Object) {
	var found *manifest.Object
	switch {
	case claim.Class != "":
		found, doubts = s.Find(claim.Object, rule.StorageClass, "", claim.Class)
	case claim.Default:
		found, doubts = s.defaultClass(claim.Object)
	}
	if found == nil {
		return nil, doubts
	}
	return s.Class(found), nil
}

// IsExported reports whether o was read from a cluster, which gave it a uid.
func IsExported(o *manifest.Object) bool { return o.Root.Get("metadata", "uid").IsSet() }

// ExportedClasses returns the names of the classes that go with from, if the
// input has all that its cluster has: they are exported, or are given beside Nodes.
func (s *Snapshot) ExportedClasses(from *manifest.Object) []string {
	if !s.Has(rule.StorageClass) {
		return nil
	}
	return s.exported.Get(from.File, func() (names []string) {
		c, whole := s.Candidates(from), false
		if c == nil && !slices.ContainsFunc(s.All(rule.StorageClass), func(class *manifest.Object) bool { return class.File.Role == manifest.Context }) {
			return nil // Near would cost each cluster a look at the classes of all
		}
		for _, class := range s.Near(from, rule.StorageClass) {
			whole = whole || IsExported(class) && class.File.Role == manifest.Context
			whole = whole || c != nil && len(c.Nodes) > 0 && class.File == c.Nodes[0].File && (class.File != from.File || IsExported(class))
			names = append(names, class.Name)
		}
		if !whole {
			return nil
		}
		return names
	})
}

// findDefaultClasses returns the names of the classes that are a default somewhere.
func (s *Snapshot) findDefaultClasses() (names []string) {
	for _, class := range s.All(rule.StorageClass) {
		if isDefault(class) {
			names = append(names, class.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Snapshot) defaultClass(from *manifest.Object) (class *manifest.Object, doubts []*manifest.Object) {
	var found []*manifest.Object
	for _, name := range s.defaultClasses() {
		class, duplicates := s.Find(from, rule.StorageClass, "", name)
		if class != nil && isDefault(class) {
			found = append(found, class)
		}
		doubts = append(doubts, duplicates...)
	}
	if found == nil {
		return nil, slices.DeleteFunc(doubts, func(o *manifest.Object) bool { return !isDefault(o) })
	}
	// Of several defaults the newest wins, then the first by name.
	created := func(o *manifest.Object) string { return o.Root.Get("metadata", "creationTimestamp").Text() }
	if len(found) > 1 && slices.ContainsFunc(found, func(o *manifest.Object) bool { return created(o) == "" }) {
		return nil, found
	}
	return slices.MaxFunc(found, func(a, b *manifest.Object) int { return cmp.Compare(created(a), created(b)) }), nil
}

func isDefault(class *manifest.Object) bool {
	return class.Annotation("storageclass.kubernetes.io/is-default-class") == "true" ||
		class.Annotation("storageclass.beta.kubernetes.io/is-default-class") == "true"
}

func topologyTerms(allowed []corev1.TopologySelectorTerm) []corev1.NodeSelectorTerm {
	terms := make([]corev1.NodeSelectorTerm, len(allowed))
	for i, t := range allowed {
		for _, e := range t.MatchLabelExpressions {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, workload.In(e.Key, e.Values...))
		}
	}
	return terms
}

func (c *Class) readZones() {
	scope := generators.VolumeScope(c.Typed)
	inOneZone := generators.CheckZonal(c.Typed) == nil
	c.Zones = generators.ClassZones(c.Typed, "")
	if c.Driver.StorageZones { // only the scheduler's own check is certain
		inOneZone, c.Zones = false, nil
	}
	c.Zonal = inOneZone && (c.Driver.ZoneKeys != nil || c.Zones != nil) && !slices.ContainsFunc(c.Zones, workload.IsPlaceholder)

	standard := []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}
	if scope == generators.ScopeRegion {
		standard = []string{corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion}
	}
	own := slices.DeleteFunc(slices.Clone(c.Driver.ZoneKeys), func(key string) bool { return slices.Contains(standard, key) })
	c.ZoneKeys, c.ZoneLabel = append(own, standard...), standard[0]

	staysInList := inOneZone || scope == generators.ScopeNode || scope == generators.ScopeAllowedZones
	zones := c.parameterZones()
	switch {
	case c.Topology == nil:
	case !c.Immediate: // the scheduler compares the keys literally
		c.Selectors = append(c.Selectors, c.Topology)
	case staysInList && zones == nil:
		c.Selectors = append(c.Selectors, c.byAnyZoneKey(c.Topology))
	}
	if zones != nil && staysInList {
		parameter := workload.NewAffinity("the zone parameter of "+c.String(), c.Object, manifest.Path{"parameters"}, workload.AllOf(workload.In(c.ZoneLabel, zones...)))
		c.Selectors = append(c.Selectors, c.byAnyZoneKey(NewSelector(parameter)))
	}
}

// Obeys reports whether the provisioner may understand a zone key in allowedTopologies.
func (c *Class) Obeys(key string) bool {
	return c.Driver.ZoneKeys == nil || slices.Contains(c.Driver.ZoneKeys, key)
}

func (c *Class) parameterZones() []string {
	return generators.ClassZones(&storagev1.StorageClass{Provisioner: c.Typed.Provisioner, Parameters: c.Typed.Parameters}, "")
}

// StorageZone returns the zone in which a parameter puts every volume, if the
// storage may name its zones apart from the nodes, as on OpenStack.
func (c *Class) StorageZone() string {
	if zones := c.parameterZones(); zones != nil && c.Driver.StorageZones {
		return zones[0]
	}
	return ""
}

// byAnyZoneKey widens a class's selector to every label that names the zone:
// the volume gets its affinity from the driver, not from the class.
func (c *Class) byAnyZoneKey(s *Selector) *Selector {
	namesZone := func(r corev1.NodeSelectorRequirement) bool { return StandardKey(r) == c.ZoneLabel }
	wide := &Selector{Title: s.Title, Object: s.Object, At: s.At, Text: s.Describe(), Unknown: s.Unknown, Terms: slices.Clone(s.Terms)}
	for _, t := range s.Terms {
		if !slices.ContainsFunc(t.MatchExpressions, namesZone) {
			continue
		}
		for _, key := range c.ZoneKeys {
			expressions := slices.Clone(t.MatchExpressions)
			for i, r := range expressions {
				if namesZone(r) {
					expressions[i].Key = key
				}
			}
			wide.Terms = append(wide.Terms, workload.AllOf(expressions...))
		}
	}
	return wide
}

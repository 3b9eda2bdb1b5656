package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/storage"
	"github.com/berth/berth/generators"
)

var topologies = manifest.Path{"allowedTopologies"}

// A class is a StorageClass.
type class struct {
	object      *manifest.Object
	provisioner string
	immediate   bool
	static      bool // it makes no volumes
	nodeLocal   bool
	// zonal means that each volume lies in one zone: one of zones, if there are any.
	zonal bool
	zones []string
	// zoneKeys are the node labels that may name that zone, the driver's own first.
	zoneKeys []string

	// topology is allowedTopologies as it is written, or nil.
	topology *constraint
	limits   []*constraint
	// fault is why no volume can be made as asked, if that is so.
	fault *rule.Finding
}

func (w *world) classOf(claim storage.Claim) *class {
	o, _ := w.classFinder.Of(claim)
	if o == nil {
		return nil
	}
	return w.readClass(o)
}

// readClass returns nil if o cannot be read.
func (w *world) readClass(o *manifest.Object) *class {
	return w.classes.Get(o, func() *class {
		typed, err := storage.Decode(o)
		if err != nil {
			return nil
		}
		known := generators.LookupProvisioner(typed.Provisioner)
		c := &class{object: o, provisioner: typed.Provisioner, immediate: storage.IsImmediate(o), nodeLocal: known.NodeLocal}
		c.static = typed.Provisioner == "kubernetes.io/no-provisioner"
		if len(typed.AllowedTopologies) > 0 {
			c.topology = written(fromClass, o.String(), o, topologies, topologyTerms(typed.AllowedTopologies)...)
		}
		if c.static || isBlank(typed.Provisioner) {
			return c
		}
		if c.fault = w.classFault(o, typed, known.ZoneKeys); c.fault != nil {
			c.limits = []*constraint{{source: fromClass, title: o.String(), object: o, at: c.fault.At, text: "it makes no usable volume"}}
		} else {
			c.readLimits(typed, known)
		}
		return c
	})
}

func topologyTerms(allowed []corev1.TopologySelectorTerm) []term {
	terms := make([]term, len(allowed))
	for i, t := range allowed {
		for _, e := range t.MatchLabelExpressions {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, in(e.Key, e.Values...))
		}
	}
	return terms
}

func (c *class) readLimits(typed *storagev1.StorageClass, known generators.Provisioner) {
	inOneZone := generators.CheckZonal(typed) == nil
	c.zones = generators.ClassZones(typed, "")
	if strings.Contains(c.provisioner, "cinder") {
		// Its zones need not be those of the nodes, so only the scheduler's own check is certain.
		inOneZone, c.zones = false, nil
	}
	c.zonal = inOneZone && (known.ZoneKeys != nil || c.zones != nil) && !slices.ContainsFunc(c.zones, isBlank)
	c.zoneKeys = slices.DeleteFunc(known.ZoneKeys, isStandardZoneKey)
	if len(c.zoneKeys) == 0 || namesNodeZone(in(c.zoneKeys[0])) {
		c.zoneKeys = append(c.zoneKeys, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone)
	}

	// A regional disk of Google's lies in two of the listed zones; other regional volumes ignore the list.
	staysInList := inOneZone || c.nodeLocal || slices.Contains(c.zoneKeys, "topology.gke.io/zone")
	zones := parameterZones(typed)
	switch {
	case c.topology == nil:
	case !c.immediate: // the scheduler compares the keys literally
		c.limits = append(c.limits, c.topology)
	case staysInList && zones == nil:
		c.limits = append(c.limits, c.byAnyZoneKey(c.topology))
	}
	if zones != nil && staysInList {
		at := manifest.Path{"parameters"}
		c.limits = append(c.limits, c.byAnyZoneKey(written(fromClass, "the zone parameter of "+c.object.String(), c.object, at, allOf(in(corev1.LabelTopologyZone, zones...)))))
	}
}

// obeys reports whether the provisioner may understand a zone key in allowedTopologies.
func (c *class) obeys(key string) bool {
	keys := generators.LookupProvisioner(c.provisioner).ZoneKeys
	return keys == nil || slices.Contains(keys, key)
}

func parameterZones(typed *storagev1.StorageClass) []string {
	return generators.ClassZones(&storagev1.StorageClass{Provisioner: typed.Provisioner, Parameters: typed.Parameters}, "")
}

func isStandardZoneKey(key string) bool {
	return key == corev1.LabelTopologyZone || key == corev1.LabelFailureDomainBetaZone
}

// namesNodeZone reports whether r's label has the value of the standard zone label.
func namesNodeZone(r requirement) bool {
	return generators.IsZoneKey(r.Key) && !slices.Contains(r.Values, "") &&
		!strings.Contains(r.Key, "cinder") && !strings.Contains(r.Key, "hetzner")
}

// byAnyZoneKey widens a class's constraint to every label that names the zone:
// the volume gets its affinity from the driver, not from the class.
func (c *class) byAnyZoneKey(k *constraint) *constraint {
	wide := &constraint{source: k.source, title: k.title, object: k.object, at: k.at, text: k.describe(), open: k.open, terms: slices.Clone(k.terms)}
	for _, t := range k.terms {
		if !slices.ContainsFunc(t.MatchExpressions, namesNodeZone) {
			continue
		}
		for _, key := range c.zoneKeys {
			expressions := slices.Clone(t.MatchExpressions)
			for i, r := range expressions {
				if namesNodeZone(r) {
					expressions[i].Key = key
				}
			}
			wide.terms = append(wide.terms, allOf(expressions...))
		}
	}
	return wide
}

// classFault finds what the API server and the scheduler accept, but the provisioner does not.
func (w *world) classFault(o *manifest.Object, typed *storagev1.StorageClass, obeyed []string) *rule.Finding {
	if len(typed.AllowedTopologies) == 0 {
		return nil
	}
	if strings.HasPrefix(typed.Provisioner, "kubernetes.io/") && !strings.Contains(typed.Provisioner, "cinder") && parameterZones(typed) != nil {
		return &rule.Finding{
			Severity: rule.Error, Object: o, At: topologies,
			Message: typed.Provisioner + " makes no volume for a class with both allowedTopologies and a zone or zones parameter",
			Advice:  "remove the parameter; parameters cannot be changed, so delete the class and create it again",
		}
	}
	reported := w.reportedKeys(o, typed.Provisioner)
	// Only the scheduler's choice of a node is compared with every key.
	everyKey := reported != nil && !storage.IsImmediate(o)
	if reported == nil {
		reported = obeyed
	}
	var fault *rule.Finding
	for i, t := range typed.AllowedTopologies {
		good := slices.ContainsFunc(t.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool { return slices.Contains(reported, e.Key) })
		bad := slices.IndexFunc(t.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool {
			return !slices.Contains(reported, e.Key) && !isBlank(e.Key) && (everyKey || generators.IsZoneKey(e.Key))
		})
		if reported == nil || bad < 0 || good && storage.IsImmediate(o) {
			return nil // this term works
		}
		if fault == nil {
			fault = unreportedKey(o, typed.Provisioner, t.MatchLabelExpressions[bad].Key, reported)
			fault.At = topologies.Index(i).Key("matchLabelExpressions").Index(bad).Key("key")
		}
	}
	return fault
}

func unreportedKey(o *manifest.Object, driver, key string, reported []string) *rule.Finding {
	effect, advice := "provisioning fails", "use only keys that the driver reports"
	if storage.IsImmediate(o) {
		effect = "no volume is made where the class asks"
	}
	if i := slices.IndexFunc(reported, generators.IsZoneKey); i >= 0 && generators.IsZoneKey(key) {
		advice = "change the key to " + reported[i] + " and keep its values"
	}
	return &rule.Finding{
		Severity: rule.Error, Object: o, Advice: advice,
		Message: fmt.Sprintf("%s does not report the topology key %s, only %s, so %s", driver, key, strings.Join(reported, " and "), effect),
	}
}

// reportedKeys returns the topology keys that the given CSINodes have for a driver.
func (w *world) reportedKeys(from *manifest.Object, driver string) (keys []string) {
	for _, node := range w.Near(from, rule.CSINode) {
		for _, d := range node.Root.Get("spec", "drivers").Items() {
			if d.Get("name").Text() == driver {
				keys = append(keys, d.Get("topologyKeys").Texts()...)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

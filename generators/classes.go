package generators

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// ZoneOptions fill in what a StorageClass does not say.
type ZoneOptions struct {
	// Zones are used if the class lists none. They are zones of the nodes, so a
	// class that names only a storage zone is copied only if that is among them.
	Zones []string
	// Key is the topology key of the copies. By default it is the class's own,
	// if its provisioner obeys that, and otherwise the provisioner's.
	Key string
}

// ZoneClasses wraps one of these where an option would help, or nothing would.
var (
	ErrNotZonal  = errors.New("a class for each zone would not help")
	ErrNoZones   = errors.New("it lists no zones")
	ErrNoZoneKey = errors.New("its topology key is not known")
)

var (
	// Annotations that are about the original object, not about its volumes.
	// An entry that ends in a slash is a prefix.
	ownAnnotations = []string{
		"storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class",
		corev1.LastAppliedConfigAnnotation, "argocd.argoproj.io/tracking-id",
		"internal.config.kubernetes.io/", "config.kubernetes.io/index",
		"config.k8s.io/id", "kustomize.config.k8s.io/id", "internal.config.k8s.io/kpt-resource-id",
	}
	// New classes are v1, whatever their original is: v1beta1 has the same fields, and is no longer served.
	classType = metav1.TypeMeta{APIVersion: storagev1.SchemeGroupVersion.String(), Kind: "StorageClass"}
	notInName = regexp.MustCompile(`[^a-z0-9.-]+`)
)

// ZoneClasses returns a copy of class for each zone it allows, sorted by zone
// and named after both, as in "ssd-us-central1-a". It does not modify class.
//
// No copy is marked as the cluster default, even if class is: claims that name
// no class would all land in one zone. Copies also lose the metadata that a
// server or kustomize set, and the parameters that name their zones. If a copy
// might not provision, the error is a [ProvisioningError].
func ZoneClasses(class *storagev1.StorageClass, opts ZoneOptions) ([]*storagev1.StorageClass, error) {
	if err := CheckZonal(class); err != nil {
		return nil, err
	}
	for _, term := range class.AllowedTopologies {
		if slices.ContainsFunc(term.MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool { return e.Key == "" || len(e.Values) == 0 }) {
			return nil, errors.New("an expression in allowedTopologies lacks its key or values, which the API server refuses")
		}
	}
	key, err := zoneKeyFor(class, opts.Key)
	if err != nil {
		return nil, err
	}
	if err := checkCopies(class, key, opts.Zones); err != nil {
		return nil, err
	}
	zones := ClassZones(class, key)
	if zones == nil {
		zones = sortedSet(opts.Zones)
	}
	if len(zones) == 0 {
		return nil, ErrNoZones
	}

	var copies []*storagev1.StorageClass
	zoneOf := map[string]string{}
	for _, zone := range zones {
		c, err := zoneClass(class, key, zone)
		if err != nil {
			return nil, err
		}
		if other, taken := zoneOf[c.Name]; taken {
			return nil, fmt.Errorf("zones %q and %q would both get a class named %q", other, zone, c.Name)
		}
		zoneOf[c.Name] = zone
		copies = append(copies, c)
	}
	return copies, nil
}

// CheckZonal returns an error that wraps ErrNotZonal and gives the reason if
// the volumes of class are known not to lie in one zone each, or to be tied to
// a single node.
func CheckZonal(class *storagev1.StorageClass) error {
	parameter, _ := scopeByParameter(class)
	switch scope := VolumeScope(class); {
	case scope == ScopeNode:
		return fmt.Errorf("each volume of %s is tied to one node, so %w", class.Provisioner, ErrNotZonal)
	case scope == ScopeCluster && parameter == "":
		return fmt.Errorf("volumes of %s are not tied to a zone, so %w", class.Provisioner, ErrNotZonal)
	case parameter != "" && scope != ScopeZone && scope != ScopeUnknown:
		return fmt.Errorf("with %s: %s each volume spans several zones, so %w", parameter, class.Parameters[parameter], ErrNotZonal)
	}
	return nil
}

func zoneKeyFor(class *storagev1.StorageClass, wanted string) (string, error) {
	obeyed := provisioners[class.Provisioner].ZoneKeys
	if wanted != "" {
		if problems := validation.IsQualifiedName(wanted); problems != nil {
			return "", fmt.Errorf("zone key %q is not a label name: %s", wanted, problems[0])
		}
		if !provisioners[class.Provisioner].mayObey(wanted) {
			return "", fmt.Errorf("%s does not obey the zone key %s, only %s", class.Provisioner, wanted, strings.Join(obeyed, " or "))
		}
		return wanted, nil
	}
	for _, term := range class.AllowedTopologies {
		for _, e := range term.MatchLabelExpressions {
			if slices.Contains(obeyed, e.Key) || obeyed == nil && IsZoneKey(e.Key) {
				return e.Key, nil
			}
		}
	}
	if obeyed == nil {
		return "", fmt.Errorf("it has the provisioner %q, and %w", class.Provisioner, ErrNoZoneKey)
	}
	return obeyed[0], nil
}

func zoneClass(class *storagev1.StorageClass, key, zone string) (*storagev1.StorageClass, error) {
	if zone == "" || validation.IsValidLabelValue(zone) != nil {
		return nil, fmt.Errorf("%q is not a zone that a node's label can hold", zone)
	}
	if err := checkZoneName(class, key, zone); err != nil {
		return nil, err
	}
	if class.Name == "" {
		return nil, errors.New("it has no name")
	}
	c := class.DeepCopy()
	if c.APIVersion != "" {
		c.TypeMeta = classType
	}
	c.ObjectMeta = metav1.ObjectMeta{
		Name:        class.Name + "-" + notInName.ReplaceAllString(strings.ToLower(zone), "-"),
		Namespace:   c.Namespace,
		Labels:      c.Labels,
		Annotations: without(c.Annotations, isOwnAnnotation),
		Finalizers:  c.Finalizers,
	}
	if problems := validation.IsDNS1123Subdomain(c.Name); problems != nil {
		return nil, fmt.Errorf("%q is not a valid name for its copy: %s", c.Name, problems[0])
	}
	p := provisioners[class.Provisioner]
	// A storage zone stays, unless the class itself lists it as a zone of the nodes.
	if !p.StorageZones || len(intersect(parameterZones(class), topologyZones(class, key))) > 0 {
		names := zoneParameters(class)
		c.Parameters = without(c.Parameters, func(name string) bool { return slices.Contains(names, name) })
	}
	c.AllowedTopologies = p.narrow(c.AllowedTopologies, key, zone)
	// Where the driver's keys are not known, a copy is as good as its original.
	if waits(c) && p.TopologyKeys != nil {
		if err := checkReported(c, nil); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func isOwnAnnotation(name string) bool {
	// By its path a copy lands in the original's file, which a kustomization already lists.
	return name != "internal.config.kubernetes.io/path" && isListed(ownAnnotations, name)
}

func without(m map[string]string, drop func(key string) bool) map[string]string {
	maps.DeleteFunc(m, func(key, _ string) bool { return drop(key) })
	if len(m) == 0 {
		return nil
	}
	return m
}

// narrow keeps the terms that allow zone, limited to it. The API server refuses
// two equal terms, and a key twice in one.
func (p Provisioner) narrow(terms []corev1.TopologySelectorTerm, key, zone string) (narrowed []corev1.TopologySelectorTerm) {
	only := corev1.TopologySelectorLabelRequirement{Key: key, Values: []string{zone}}
	isZone := func(e corev1.TopologySelectorLabelRequirement) bool { return p.namesZone(key, e) }
	seen := map[string]bool{}
	for _, term := range terms {
		if zones, limited := p.termZones(term, key); limited && !slices.Contains(zones, zone) {
			continue
		}
		all := term.MatchLabelExpressions
		at := slices.IndexFunc(all, isZone)
		if at < 0 {
			at = len(all)
		}
		term.MatchLabelExpressions = slices.Insert(slices.DeleteFunc(all, isZone), at, only)
		if id := termID(term); !seen[id] {
			seen[id] = true
			narrowed = append(narrowed, term)
		}
	}
	if narrowed == nil {
		return []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{only}}}
	}
	return narrowed
}

func termID(term corev1.TopologySelectorTerm) string {
	values := map[string][]string{}
	for _, e := range term.MatchLabelExpressions {
		values[e.Key] = slices.Sorted(slices.Values(e.Values))
	}
	return fmt.Sprintf("%q", values)
}

package storage

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

var (
	metadata   = manifest.Path{"metadata"}
	parameters = manifest.Path{"parameters"}
	topologies = manifest.Path{"allowedTopologies"}
)

// splitClass copies c for each zone and points the groups of uses at the copies, in one fix.
func (s *splitter) splitClass(c *class, uses []use) {
	copies, refusal := s.copiesOf(c, uses)
	if refusal != nil {
		s.Report(*refusal)
		return
	}
	names := map[string]string{}
	var zones, added []string
	var fix []manifest.Edit
	for _, twin := range copies {
		zone := generators.ClassZones(twin, s.Key)[0]
		names[zone], zones = twin.Name, append(zones, zone)
		exists, collision := s.lookFor(c, twin)
		if collision != nil {
			s.Report(*collision)
			return
		}
		if !exists || s.remake {
			added, fix = append(added, twin.Name), append(fix, copyEdit(c, twin))
		}
	}

	if s.remake {
		uses = nil // they have only lent their zones
	}
	// An object with a group that cannot be served is left whole.
	stuck := map[*manifest.Object]bool{}
	for _, u := range uses {
		if u.Misses(zones) {
			s.Report(lacksZone(c, u, zones))
			stuck[u.Pods.Object] = true
		}
	}
	uses = slices.DeleteFunc(uses, func(u use) bool { return stuck[u.Pods.Object] })
	for _, u := range uses {
		fix = append(fix, manifest.Set(u.Claim.Object, u.Claim.WriteAt, names[u.Zones[0]]).After("numInstances"))
	}
	if fix == nil || len(uses) == 0 && !c.split {
		return
	}
	s.Report(s.describeSplit(c, added, uses, fix))
	if c.zones != nil && len(s.Zones) > 0 && !slices.Equal(c.zones, slices.Compact(slices.Sorted(slices.Values(s.Zones)))) {
		s.Report(rule.Finding{
			Severity: rule.Warning, Object: c.Object, At: topologies,
			Message: fmt.Sprintf("--zones does not apply to this class, which lists its own: %s", list(c.zones)),
			Advice:  "to get other copies, change the zones in the class",
		})
	}
}

func (s *splitter) copiesOf(c *class, uses []use) ([]*storagev1.StorageClass, *rule.Finding) {
	opts := s.ZoneOptions
	// Only the pods can show that a storage zone is a zone of the nodes too.
	if len(opts.Zones) == 0 && (c.zones == nil || c.StorageZone() != "") {
		opts.Zones = s.zonesInUse(c, uses)
	}
	copies, err := generators.ZoneClasses(c.Typed, opts)
	if err == nil {
		err = s.checkCSINodes(c, copies)
	}
	refusal, mayNotProvision := errors.AsType[*generators.ProvisioningError](err)

	// Without a flag, a class that berth cannot help with is no fault of the input.
	f := &rule.Finding{Severity: rule.Warning, Object: c.Object}
	if c.split && !s.remake {
		f.Severity = rule.Error
	}
	wait := s.waitAdvice(c) + ", which needs no copies"
	switch {
	case errors.Is(err, generators.ErrNotZonal):
		f.At, f.Advice = manifest.Path{"provisioner"}, "keep the one class; if its volumes must follow their pods, "+wait
	case c.File.Role == manifest.Context:
		f.Object, f.At = uses[0].Claim.Object, uses[0].Claim.At
		f.Message = fmt.Sprintf("class %q %s; berth does not split a class that is given with --with", c.Name, s.danger(c, uses))
		f.Advice = "add the class's manifest to the paths, or use a class with volumeBindingMode: WaitForFirstConsumer"
		return nil, f
	case !c.CanCopy():
		err, f.Advice = errors.New("its wrapper holds it alone, and so has no place for copies"), "move the class to a list of objects or to a file of its own, or "+wait
	case c.Invalid != nil:
		err, f.Severity, f.Advice = c.Invalid, rule.Error, "the API server refuses it too; a parameter that looks like a number or a boolean needs quotes"
	case workload.IsPlaceholder(c.Name) || slices.ContainsFunc(c.zones, workload.IsPlaceholder):
		err, f.Advice = errors.New("its name or zones hold a placeholder"), "run berth after the values are filled in, or "+wait
	case mayNotProvision:
		f.At, f.Advice = topologies, refusal.Advice
	case errors.Is(err, generators.ErrNoZones):
		f.Advice = "name them with --zones"
	case errors.Is(err, generators.ErrNoZoneKey):
		f.At = manifest.Path{"provisioner"}
		f.Advice = "if its volumes are zonal, give --zone-key the key that `kubectl get csinodes -o yaml` shows under topologyKeys, or " + wait
	case err != nil && validation.IsDNS1123Subdomain(c.Name) != nil:
		f.Severity, f.Advice = rule.Error, "give the class a valid name"
	case err != nil:
		f.Severity, f.Advice = rule.Error, "correct that, or "+wait
	default:
		return copies, nil
	}
	f.Message = fmt.Sprintf("this class cannot be split by zone: %v", err)
	if c.File.Role != manifest.Subject {
		f.Message = fmt.Sprintf("class %q cannot be split by zone: %v", c.Name, err)
		f.Object, f.At = uses[0].Claim.Object, uses[0].Claim.At
	}
	return nil, f
}

// checkCSINodes holds the copies against the keys that the cluster's driver reports, if those are given.
func (s *splitter) checkCSINodes(c *class, copies []*storagev1.StorageClass) error {
	reported, p := s.scheduler.ReportedKeys(c.Class), c.Driver
	if reported == nil {
		return nil
	}
	hasZoneKey := slices.ContainsFunc(copies[0].AllowedTopologies[0].MatchLabelExpressions, func(e corev1.TopologySelectorLabelRequirement) bool {
		_, isZone := p.ZoneOf(s.Key, e.Key, "")
		return isZone && slices.Contains(reported, e.Key)
	})
	if p.ZoneKeys == nil && !hasZoneKey {
		return &generators.ProvisioningError{
			Problem: fmt.Sprintf("%s does not report the zone key of the copies; the CSINodes show %s", c.Typed.Provisioner, cmp.Or(list(reported), "no key")),
			Advice:  "if its volumes are zonal, give --zone-key the reported key that holds the zone",
		}
	}
	if c.Immediate {
		return nil
	}
	for _, twin := range copies {
		if _, err := generators.WaitingClass(twin, reported); err != nil {
			return err
		}
	}
	return nil
}

// zonesInUse returns the zones of the groups or, once an earlier run has moved
// them all, those of the copies.
func (s *splitter) zonesInUse(c *class, uses []use) (zones []string) {
	for _, u := range uses {
		zones = append(zones, u.Zones...)
	}
	if zones != nil {
		return zones
	}
	for _, o := range s.Near(c.Object, rule.StorageClass) {
		if !strings.HasPrefix(o.Name, c.Name+"-") || o.File.Role == manifest.Context {
			continue
		}
		if other := s.class(o); other.isCopy() && len(o.Name) == len(c.Name+"-"+other.zones[0]) {
			zones = append(zones, other.zones[0])
		}
	}
	return zones
}

// lookFor reports whether the manifests already have twin, or something else under its name.
func (s *splitter) lookFor(c *class, twin *storagev1.StorageClass) (exists bool, collision *rule.Finding) {
	collide := func(with, advice string) *rule.Finding {
		return &rule.Finding{
			Severity: rule.Error, Object: c.Object, At: metadata.Key("name"),
			Message: fmt.Sprintf("its copy %q would collide with %s", twin.Name, with), Advice: advice,
		}
	}
	for _, source := range s.made[twin.Name] {
		if source.Name != c.Name && deployedTogether(source, c.Object) {
			return false, collide("a copy of "+source.String(), "rename one of the two classes")
		}
	}
	s.made[twin.Name] = append(s.made[twin.Name], c.Object)

	found, doubts := s.Find(c.Object, rule.StorageClass, "", twin.Name)
	if i := slices.IndexFunc(doubts, func(o *manifest.Object) bool { return deployedTogether(o, c.Object) }); i >= 0 {
		return false, collide(
			fmt.Sprintf("the class at %s:%d, which is not the only one or is missing from some builds", doubts[i].File.Name, doubts[i].Line(nil)),
			"keep one class of that name, beside the original, or rename it")
	}
	if found == nil {
		return false, nil
	}
	if fields := differences(s.class(found).Typed, twin); fields != nil {
		return false, collide(
			fmt.Sprintf("the class at %s:%d, which differs in %s", found.File.Name, found.Line(nil), list(fields)),
			fmt.Sprintf("make the two agree, rename that class, or use --wait-for-consumer %s", c.Name))
	}
	// One that only the cluster has still belongs in the manifests.
	return found.File.Role != manifest.Context, nil
}

func deployedTogether(a, b *manifest.Object) bool {
	if len(a.File.Builds)+len(b.File.Builds) == 0 {
		return a.File.Role == b.File.Role && path.Dir(a.File.Path) == path.Dir(b.File.Path) && !hasTwinIn(a.File, b)
	}
	return slices.ContainsFunc(a.File.Builds, func(build string) bool { return slices.Contains(b.File.Builds, build) })
}

// hasTwinIn reports whether another file has its own object with the name of o,
// which makes the two files alternatives.
func hasTwinIn(f *manifest.File, o *manifest.Object) bool {
	return f != o.File && slices.ContainsFunc(f.Objects(), func(x *manifest.Object) bool { return x.Kind == o.Kind && x.Name == o.Name })
}

// differences names the fields in which two classes would make different volumes.
func differences(a, b *storagev1.StorageClass) (fields []string) {
	x, y := withDefaults(a), withDefaults(b)
	for _, field := range []string{"provisioner", "parameters", "reclaimPolicy", "mountOptions", "allowVolumeExpansion", "volumeBindingMode", "allowedTopologies"} {
		if !x.Get(field).Equal(y.Get(field)) {
			fields = append(fields, field)
		}
	}
	return fields
}

func withDefaults(class *storagev1.StorageClass) *manifest.Node {
	c := *class
	c.ReclaimPolicy = cmp.Or(c.ReclaimPolicy, new(corev1.PersistentVolumeReclaimDelete))
	c.VolumeBindingMode = cmp.Or(c.VolumeBindingMode, new(storagev1.VolumeBindingImmediate))
	c.AllowVolumeExpansion = cmp.Or(c.AllowVolumeExpansion, new(false))
	return manifest.NewNode(c)
}

// copyEdit turns the class's own text into twin, which keeps its style and comments.
func copyEdit(c *class, twin *storagev1.StorageClass) manifest.Edit {
	want := manifest.NewNode(twin)
	edits := []manifest.Edit{
		manifest.Set(c.Object, metadata.Key("name"), twin.Name),
		manifest.Set(c.Object, topologies, twin.AllowedTopologies),
	}
	if c.Typed.APIVersion != twin.APIVersion {
		edits = append(edits, manifest.Set(c.Object, manifest.Path{"apiVersion"}, twin.APIVersion))
	}
	for _, at := range []manifest.Path{metadata, metadata.Key("annotations"), parameters} {
		for _, e := range c.Get(at).Entries() {
			if want.Get(at.Key(e.Key)...) == nil && want.Get(at...) != nil {
				edits = append(edits, manifest.Delete(c.Object, at.Key(e.Key)).WithComments())
			}
		}
	}
	if len(c.Typed.Parameters) > 0 && len(twin.Parameters) == 0 {
		edits = append(edits, manifest.Delete(c.Object, parameters).WithComments())
	}
	return manifest.Copy(c.Object, edits...)
}

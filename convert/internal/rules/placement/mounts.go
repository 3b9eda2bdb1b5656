package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// checkMounts looks for what may still go wrong with the volumes of pods that have a node.
func (c checker) checkMounts(fits []*schedule.Fit) {
	for _, inline := range fits[0].Drivers {
		c.checkDriver(fits[0], inline.Value, "this volume", inline.At)
	}
	var seen []*schedule.Mount
	for _, f := range fits {
		for _, m := range f.Claims {
			// Of the claims of one template, the first stands for all.
			if !slices.ContainsFunc(seen, func(other *schedule.Mount) bool { return slices.Equal(other.At, m.At) }) {
				seen = append(seen, m)
				c.checkMount(f, m)
			}
		}
	}
}

func (c checker) checkMount(f *schedule.Fit, m *schedule.Mount) {
	if m.Claim.Object != nil && (m.PVC == nil || !c.reportsOn(m.PVC)) {
		c.checkClaim(m.Binding, m.Title, f.Object, m.At)
	}
	c.checkDriver(f, provisionerOf(f, m), m.Title, m.At)
	switch {
	case m.Provisioned && m.Class.Immediate && m.Class.Zonal:
		c.checkZones(f, m)
	case m.Provisioned && !m.Class.Immediate && f.NodeName.Value != "" && len(c.users()[m.PVC]) < 2:
		c.warn(f.Object, f.NodeName.At,
			fmt.Sprintf("%s waits for the scheduler to choose a node, and nodeName bypasses the scheduler, so a new claim stays Pending", m.Class),
			"select the node with nodeSelector "+corev1.LabelHostname+" instead")
	case f.Candidates == nil:
	case m.Free != nil && m.Class != nil && m.Class.Immediate:
		c.checkFreeVolumes(f, m)
	case m.Volume != nil:
		c.checkTranslation(f, m)
	case m.Unserved && len(f.Candidates.Nodes) > 0 && len(c.Near(f.Object, rule.PersistentVolume)) > 0:
		c.warn(f.Object, m.At, fmt.Sprintf("%s makes no volumes, and no free volume in the input fits %s", m.Class, m.Title),
			"unless the cluster has one, the pod stays Pending; add a PersistentVolume of that class, size and access mode")
	}
	if m.Shared && m.PVC != nil {
		c.checkSharing(f, m)
	}
}

// checkZones warns of a class that picks a zone before the pod has a node.
func (c checker) checkZones(f *schedule.Fit, m *schedule.Mount) {
	usable, lost := f.LostZones(m.Class)
	if len(lost) == 0 {
		c.checkTwoZones(f, m, usable)
		return
	}
	c.warn(f.Object, m.At,
		fmt.Sprintf("%s binds volumes at once (Immediate), so the volume of %s may be made in %s, but %s can run only in %s",
			m.Class, m.Title, rule.List(lost), f.Subject(), rule.List(usable)),
		waitAdvice(m.Class), schedule.ClaimCause(schedule.WrongZone, f.PodSet, m.Claim))
}

// checkTwoZones warns of a pod with two claims that each get a zone of their own.
// The templates of one StatefulSet get the same, as the choice goes by its name.
func (c checker) checkTwoZones(f *schedule.Fit, m *schedule.Mount, usable []string) {
	chosen := slices.DeleteFunc(slices.Clone(f.Claims), func(other *schedule.Mount) bool {
		return !other.Provisioned || !other.Class.Immediate || !other.Class.Zonal || len(other.Class.Zones) == 1
	})
	i := slices.IndexFunc(chosen, func(other *schedule.Mount) bool { return other.Name != chosen[0].Name })
	if i < 0 || chosen[i] != m || len(usable) < 2 {
		return
	}
	c.warn(f.Object, m.At,
		fmt.Sprintf("%s binds volumes at once (Immediate), so those of %s and %s may be made in different zones (%s), and no node could mount both",
			m.Class, chosen[0].Title, m.Title, rule.List(usable)),
		waitAdvice(m.Class))
}

// checkDriver warns of a volume whose CSI driver is on none of the pods' nodes.
// The scheduler does not look, so the pod gets a node and never starts.
func (c checker) checkDriver(f *schedule.Fit, provisioner, title string, at manifest.Path) {
	if provisioner == "" || workload.IsPlaceholder(provisioner) || f.Candidates == nil || !f.Candidates.HasCSINodes() {
		return
	}
	name, off := f.Candidates.Lacking(provisioner)
	if !f.Left.Without(off).Empty() {
		return
	}
	advice, on := "install the driver, or use another class", f.Candidates.Driver(name).On
	if !on.Empty() {
		advice = "the driver runs on " + rule.List(f.Candidates.Names(on)) + "; check the tolerations and selector of its DaemonSet"
	}
	c.warnListing(f.Candidates.Objects(f.Left.Or(on)), f.Object, at,
		fmt.Sprintf("%s needs the driver %s, which the CSINode of each node left to %s lacks (%s)", title, name, f.Subject(), rule.List(f.Candidates.Names(f.Left))), advice)
}

// provisionerOf returns the CSI driver or in-tree provisioner of a claim's volume, or "" if it may be neither.
func provisionerOf(f *schedule.Fit, m *schedule.Mount) string {
	switch {
	case m.Volume != nil:
		return m.Volume.Driver
	case !m.Provisioned || f.Candidates == nil:
	case m.Class.Driver.CSIDriver != "" || m.Class.Driver.TopologyKeys != nil || !f.Candidates.Driver(m.Class.Typed.Provisioner).On.Empty():
		return m.Class.Typed.Provisioner
	}
	return ""
}

func waitAdvice(class *cluster.Class) string {
	return fmt.Sprintf("set volumeBindingMode: WaitForFirstConsumer, as --wait-for-consumer %s does; "+
		"the field cannot be changed, so re-create the class, and back up and re-create any misplaced claim", class.Name)
}

// checkFreeVolumes warns of a claim that is bound to one of several volumes before the pod has a node.
func (c checker) checkFreeVolumes(f *schedule.Fit, m *schedule.Mount) {
	i := slices.IndexFunc(m.Free.Volumes, func(v *cluster.Volume) bool { return !f.Candidates.Match(v.Selectors...).Meets(f.Left) })
	if i >= 0 {
		c.warn(f.Object, m.At,
			fmt.Sprintf("%s binds volumes at once (Immediate), so %s may get %s, where %s cannot run", m.Class, m.Title, cluster.Join(m.Free.Volumes[i].Selectors), f.Subject()),
			"name the volume in the claim's volumeName, or re-create the class with volumeBindingMode: WaitForFirstConsumer")
	}
}

// checkTranslation warns of an in-tree volume that only CSI migration can bring to a node.
func (c checker) checkTranslation(f *schedule.Fit, m *schedule.Mount) {
	a := m.Volume.Affinity
	if a == nil || a.Plugin == "" || f.Candidates.HasCSINodes() || f.Candidates.MatchTerms(a.Terms).Meets(f.Left) {
		return
	}
	c.warn(f.Object, m.At,
		fmt.Sprintf("no node that could take %s matches %s, unless %s has been migrated to CSI there; otherwise the pod stays Pending", f.Subject(), a, a.Plugin),
		"give the CSINodes with --with to settle it; a deprecated key in the volume's affinity can be renamed in place")
}

package compare

import (
	"slices"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/placement"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

// A StrandedVolume is that of an existing claim, and lies where the claim's pods cannot run.
type StrandedVolume struct {
	Namespace, Claim string
	// Size is empty if the input does not tell. Place is the volume's zone or node.
	Size, Place string
	// Caused means that the pods could reach it before the migration.
	Caused bool
	// Obstacle says why no snapshot can move it, if none can. The fields below are then empty.
	Obstacle string

	// Nodes is a label selector for nodes where a copy would serve the pods. Zone is theirs, if that is known.
	Nodes, Zone string
	// Class can make that copy. It is empty if the input has none that can.
	Class string
	// Early means that the pods can use the copy before the migration too.
	Early bool
}

// hasVolumes reports whether the input may tell where the data of a claim lies.
func hasVolumes(x *rule.Index) bool {
	return x.Has(rule.PersistentVolume) || slices.ContainsFunc(x.All(rule.PersistentVolumeClaim), cluster.IsExported)
}

// A claimKey names a claim in one cluster.
type claimKey struct {
	site string
	name cluster.ClaimName
}

func keyOf(f *schedule.Fit, m *schedule.Mount) claimKey {
	return claimKey{rule.Site(f.Object.File), m.Name}
}

// A volumeFinder finds the stranded volumes of one revision.
type volumeFinder struct {
	before, after *schedule.Scheduler
	readers       workload.Readers
	// users has, for each claim, where each set of pods that mounts it could run but for its stranded claims.
	users  map[claimKey][]*schedule.Fit
	listed map[claimKey]bool
	// onlyChanged is set if the rule that checks the other objects is off.
	onlyChanged bool
}

// findVolumes looks at the objects of own, which is after without the exports.
func (m Migration) findVolumes(before *schedule.Scheduler, after, own *rule.Index) *volumeFinder {
	if !hasVolumes(after) {
		return nil
	}
	s := &volumeFinder{before, schedule.New(after, m.Readers), m.Readers, map[claimKey][]*schedule.Fit{}, map[claimKey]bool{}, slices.Contains(m.Disabled, placement.Rule(m.Readers).ID)}
	for _, o := range own.All(s.readers.Kinds()...) {
		for _, f := range slices.Concat(s.fitsOf(o)...) {
			_, rest := f.StrandedClaims()
			for _, m := range f.Claims {
				if m.Bound && !rest.Unschedulable {
					s.users[keyOf(f, m)] = append(s.users[keyOf(f, m)], rest.With(func(other *schedule.Mount) bool { return other != m }))
				}
			}
		}
	}
	return s
}

// fitsOf leaves the pods of an owned object to its owner.
func (s *volumeFinder) fitsOf(o *manifest.Object) [][]*schedule.Fit {
	if o.File.Role != manifest.Subject || o.Wrapper != nil {
		return nil
	}
	if owner := s.readers.Owner(s.after.Index, o); owner != nil && owner.File.Role == manifest.Subject {
		return nil
	}
	return s.after.FitsOf(o)
}

// stranded returns the volumes that the pods of o cannot reach, unless another
// object had them. Old is o before the migration. On a nil receiver there are none.
func (s *volumeFinder) stranded(old, o *manifest.Object) (volumes []StrandedVolume) {
	if s == nil || old.Root.Equal(o.Root) && (s.onlyChanged || slices.Contains(rule.Ignored(o), placement.Rule(s.readers).ID)) {
		return nil
	}
	for _, fits := range s.fitsOf(o) {
		if fits[0].AllScheduled {
			continue
		}
		if fits[0].StatefulSet != "" { // as its rollouts go
			fits = slices.Clone(fits)
			slices.Reverse(fits)
		}
		load := newZoneLoad(fits)
		for _, f := range fits {
			claims, _ := f.StrandedClaims()
			claims = slices.DeleteFunc(claims, func(m *schedule.Mount) bool { return s.listed[keyOf(f, m)] })
			if len(claims) == 0 {
				continue
			}
			to := s.destination(f, claims, load)
			for _, m := range claims {
				s.listed[keyOf(f, m)] = true
				volumes = append(volumes, s.describe(old, f, m, to))
			}
		}
	}
	return volumes
}

func (s *volumeFinder) describe(old *manifest.Object, f *schedule.Fit, m *schedule.Mount, to destination) StrandedVolume {
	v := StrandedVolume{Namespace: m.Name.Namespace, Claim: m.Name.Name, Size: m.Claim.Spec.Get("resources", "requests", "storage").Text(), Place: placeOf(m)}
	if m.Volume != nil && !m.Volume.Size.IsZero() {
		v.Size = m.Volume.Size.String()
	}
	earlier := s.earlierFit(old, f, m)
	v.Caused = earlier == nil || !earlier.Unschedulable
	switch {
	case m.IsNodeLocal() || m.Volume == nil:
		v.Obstacle = "node-local"
	case !m.Volume.Root.Get("spec", "csi").IsSet():
		v.Obstacle = "no CSI volume"
	case to.nowhere:
		v.Obstacle = "no zone suits all its pods"
	default:
		v.Nodes, v.Zone, v.Class = to.nodes, to.zone, s.classFor(f, m, to.zone)
		v.Early = earlier != nil && to.suits(earlier.With(func(other *schedule.Mount) bool { return other.Name != m.Name && !other.Bound })) &&
			!s.isNewClass(old, f.Object, v.Class)
	}
	return v
}

// earlierFit returns the fit of the same pods before the migration, or nil.
func (s *volumeFinder) earlierFit(old *manifest.Object, f *schedule.Fit, m *schedule.Mount) *schedule.Fit {
	for _, fits := range s.before.FitsOf(old) {
		for _, earlier := range fits {
			if earlier.Which == f.Which && slices.ContainsFunc(earlier.Claims, func(other *schedule.Mount) bool { return other.Name == m.Name }) {
				return earlier
			}
		}
	}
	return nil
}

func (s *volumeFinder) isNewClass(old, o *manifest.Object, name string) bool {
	was, _ := s.before.Find(old, rule.StorageClass, "", name)
	is, _ := s.after.Find(o, rule.StorageClass, "", name)
	return was == nil && is != nil
}

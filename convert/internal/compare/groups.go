package compare

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/schedule"
)

// A PodGroup is a set of pods, tied to Zones, whose new volumes will now follow them.
type PodGroup struct {
	// StatefulSet is empty if the pods have none, or its name is not known.
	StatefulSet string
	Zones       []string
	// Classes are those that its claim templates newly name.
	Classes []string
	// Stranded are its claims whose volumes lie in another zone, going by the
	// PersistentVolumes of the input or else by the provisioner's known choice.
	Stranded []schedule.Stranding
	// Unsure means that other claims may be stranded too.
	Unsure bool
}

// strandings tells which pods the classes from before a migration left without their volumes.
type strandings struct {
	*schedule.Scheduler
	zoneKey   string
	successor map[*manifest.Object]*manifest.Object
}

// groups returns the groups of old that got a new class, or whose class now waits for them.
func (s strandings) groups(old *manifest.Object) (groups []PodGroup) {
	var last manifest.Path
	for _, u := range s.ZonalClaims(old, s.zoneKey) {
		if u.Class == nil {
			continue
		}
		named := ""
		if at := u.Claim.WriteAt; at != nil && !old.Get(at).Equal(s.successor[old].Get(at)) {
			named = s.successor[old].Get(at).Text()
		}
		stranded, sure := s.Strandings(u, s.zoneKey)
		waits := u.Class.Immediate && !s.Class(cmp.Or(s.successor[u.Class.Object], u.Class.Object)).Immediate
		if named == "" && (!waits || sure && stranded == nil) {
			continue
		}
		if groups == nil || !slices.Equal(last, u.Pods.At) {
			groups, last = append(groups, PodGroup{StatefulSet: u.Pods.StatefulSet, Zones: u.Zones}), u.Pods.At
		}
		g := &groups[len(groups)-1]
		if g.Unsure = g.Unsure || !sure; named != "" {
			g.Classes = append(g.Classes, named)
		}
		g.Stranded = append(g.Stranded, stranded...)
	}
	return groups
}

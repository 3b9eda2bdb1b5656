package compare

import "github.com/berth/berth/convert/internal/manifest"

type identity struct {
	cluster, release, namespace, name string
	kind                              manifest.Kind
	isRendered                        bool
	content                           string
}

// Partners returns for each of after the index of what it was in before, or -1. A workload stays
// the same if its file, its release, its namespace, its kind or the name of its cluster changes.
func Partners(before, after []Subject) []int {
	sides := map[string]int{}
	for side, subjects := range [][]Subject{before, after} {
		for _, s := range subjects {
			sides[s.Cluster] |= 1 << side
		}
	}
	without := func(forget ...func(Subject, *identity)) func(Subject) identity {
		return func(s Subject) identity {
			id := identity{s.Cluster, s.Release, s.Namespace, s.Name, s.Kind, s.IsRendered(), ""}
			for _, f := range forget {
				f(s, &id)
			}
			return id
		}
	}
	release := func(s Subject, id *identity) {
		if s.Name != "" { // else only its file tells it from others
			id.release = ""
		}
	}
	namespace := func(_ Subject, id *identity) { id.namespace = "" }
	kind := func(s Subject, id *identity) {
		if !s.isByShape() {
			id.kind = manifest.Kind{}
		}
	}
	cluster := func(s Subject, id *identity) {
		if isOnBothSides := sides[s.Cluster] == 0b11; !isOnBothSides {
			id.cluster = ""
		}
	}
	// Of namesakes that move together, as in two renamed overlays, the unchanged ones come first.
	ifEqual := func(s Subject, id *identity) { id.content = string(s.Root.JSON()) }
	return Pair(before, after,
		without(), without(release, ifEqual), without(release), without(namespace), without(kind),
		without(cluster, release, ifEqual), without(cluster), without(cluster, release))
}

package compare

import (
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

type identity struct {
	cluster, release, namespace, name string
	kind                              manifest.Kind
	isRendered                        bool
	content                           string
}

// Partners returns for each of after the index of what it was in before, or -1. A workload stays
// the same if its file, its release, its namespace, its kind, its name or that of its cluster changes.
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
	partners := Pair(before, after,
		without(), without(release, ifEqual), without(release), without(namespace), without(kind),
		without(cluster, release, ifEqual), without(cluster), without(cluster, release))
	pairRenamed(before, after, partners)
	return partners
}

// pairRenamed takes those that are left for the same if one file makes them, as many as before, and they run the same.
func pairRenamed(before, after []Subject, partners []int) {
	type role struct {
		cluster, release, file, runs string
		kind                         manifest.Kind
	}
	isPaired, releases := [2]map[int]bool{{}, {}}, [2]map[string]bool{{}, {}}
	for i, partner := range partners {
		isPaired[0][partner], isPaired[1][i] = true, partner >= 0
	}
	sides, left := [2][]Subject{before, after}, map[role][2][]int{}
	for side, subjects := range sides {
		for _, s := range subjects {
			releases[side][s.Release] = true
		}
	}
	for side, subjects := range sides {
		for i, s := range subjects {
			if isPaired[side][i] {
				continue
			}
			r := role{cluster: s.Cluster, file: s.File.Name, runs: s.runs(), kind: s.Kind}
			if releases[1-side][s.Release] {
				r.release = s.Release
			}
			alike := left[r]
			alike[side] = append(alike[side], i)
			left[r] = alike
		}
	}
	for r, alike := range left {
		if r.runs != "" && len(alike[0]) == len(alike[1]) {
			for n, i := range alike[1] {
				partners[i] = alike[0][n]
			}
		}
	}
}

var imageVersion = regexp.MustCompile(`[:@][^/]*$`)

// runs returns the images of its containers, without their versions, and their commands.
func (s Subject) runs() (text string) {
	for _, at := range s.Root.Values(nil) {
		switch {
		case !slices.Contains(at, "containers"):
		case at[len(at)-1] == "image":
			text += imageVersion.ReplaceAllString(s.Get(at).Text(), "") + "\n"
		case slices.Contains(at, "command"), slices.Contains(at, "args"):
			text += s.Get(at).Text() + "\n"
		}
	}
	return text
}

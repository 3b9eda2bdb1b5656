package compare

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/terraform"
	"github.com/berth/berth/convert/internal/workload"
)

// A Subject is an object that may place pods, in one rendering.
type Subject struct {
	*manifest.Object
	// Cluster is empty if none is known. Release is the file of an object that nothing renders.
	Cluster, Release string
	Scheduler        *schedule.Scheduler
}

// Sets returns the Fits of each set of its pods. Of a kind that berth does not
// know, and of values that no chart has rendered, those are the selectors.
func (s Subject) Sets() (sets [][]*schedule.Fit) {
	if !s.isByShape() {
		return s.Scheduler.FitsOf(s.Object)
	}
	if !workload.MayHavePlaces(s.Object) {
		return nil
	}
	places := slices.DeleteFunc(workload.Search(s.Object).Places, func(p workload.Place) bool { return s.IsCharted(p.At) })
	for _, p := range workload.ByShape(s.Object, places) {
		sets = append(sets, s.Scheduler.Fits(p))
	}
	return sets
}

// NameOf names one set of its pods, or is empty for the only one that its kind has.
func (s Subject) NameOf(p *workload.PodSet) string {
	switch {
	case p.Part != "":
		return p.String()
	case slices.Contains(workload.Kinds, s.Kind):
		return ""
	}
	return p.Who
}

func (s Subject) isByShape() bool { return !s.Scheduler.Readers.Reads(s.Kind) || s.File.Patch }

// A Placement is where the pods of one set can run. Its lists are sorted.
type Placement struct {
	// Nodes are those of no pool. Zones is empty unless all are known.
	Pools, Nodes, Zones []string
	// Classes are those of its claims.
	Classes []string
	// Selector has all that the pods ask of a node's labels.
	Selector    string
	Tolerations []string
	NoNode      bool

	hasNodes bool
	fargate  cluster.FargateProfile
	classOf  map[string]string // by the title of the claim
	// fits are against all candidates.
	fits []*schedule.Fit
}

// A Move is a set of pods whose placement differs.
type Move struct {
	Was, Is Subject
	// Pods names the set, if its object may have several.
	Pods          string
	Before, After Placement
	Cause         Cause
	// Unserved is a claim that gets no volume any more, as the change deletes its class.
	Unserved *schedule.Mount
}

// Pair returns for each of after the index of its partner in before, or -1. Each
// key pairs those that the earlier ones have left, in order.
func Pair[T any, K comparable](before, after []T, keys ...func(T) K) []int {
	partners, isTaken := slices.Repeat([]int{-1}, len(after)), make([]bool, len(before))
	for _, key := range keys {
		if !slices.Contains(partners, -1) {
			break
		}
		waiting := map[K][]int{}
		for i, item := range before {
			if !isTaken[i] {
				k := key(item)
				waiting[k] = append(waiting[k], i)
			}
		}
		for i, item := range after {
			if partners[i] >= 0 {
				continue
			}
			if k := key(item); len(waiting[k]) > 0 {
				partners[i], waiting[k] = waiting[k][0], waiting[k][1:]
				isTaken[partners[i]] = true
			}
		}
	}
	return partners
}

// Moves takes the result of Partners. A subject that is new or gone does not move.
func Moves(before, after []Subject, partners []int) []Move {
	moves := make([][]Move, len(after))
	manifest.Parallel(len(after), func(i int) {
		if partners[i] >= 0 {
			moves[i] = movesOf(before[partners[i]], after[i])
		}
	})
	return slices.Concat(moves...)
}

func movesOf(was, is Subject) (moves []Move) {
	before, after := was.Sets(), is.Sets()
	if is.isByShape() {
		before, after = was.padded(before, after), is.padded(after, before)
	}
	for i, partner := range Pair(before, after, nameOfSet) {
		if partner < 0 {
			continue
		}
		m := Move{Was: was, Is: is, Before: was.placement(before[partner]), After: is.placement(after[i])}
		if m.Before.Selector != m.After.Selector {
			m.Before, m.After = m.Before.withoutGuesses(), m.After.withoutGuesses()
		}
		switch {
		case m.findDeletedClass():
		case m.Before.differsFrom(m.After):
			m.Cause = m.findCause()
		default:
			continue
		}
		m.Pods, m.Cause = is.NameOf(after[i][0].PodSet), m.Cause.withAddress()
		moves = append(moves, m)
	}
	return moves
}

func nameOfSet(fits []*schedule.Fit) [3]string {
	return [3]string{fits[0].Part, fits[0].Name, fits[0].Who}
}

// padded adds pods that ask for nothing where only the other side has a selector.
func (s Subject) padded(own, others [][]*schedule.Fit) [][]*schedule.Fit {
	for i, partner := range Pair(own, others, nameOfSet) {
		if p := *others[i][0].PodSet; partner < 0 && !s.IsCharted(p.At) && (p.At == nil || s.Has(p.At[:1])) {
			p.Object, p.Tolerations.Object, p.NodeAffinity = s.Object, s.Object, nil
			own = append(slices.Clip(own), s.Scheduler.Fits(&p))
		}
	}
	return own
}

func (s Subject) placement(fits []*schedule.Fit) Placement {
	p := Placement{Selector: selectorOf(fits[0]), Tolerations: tolerationsOf(fits[0]), classOf: map[string]string{}}
	hasAllZones := true
	for _, f := range fits {
		all := f.Everywhere()
		p.fits, p.NoNode = append(p.fits, all), p.NoNode || f.Unschedulable && !f.MaybeUnused && !f.AwaitsAgent()
		if c := all.Candidates; c != nil {
			p.hasNodes = len(c.Nodes) > 0
			for i := range all.Left.Members() {
				if pool := poolOf(c, i); pool != "" {
					p.Pools = append(p.Pools, pool)
				} else {
					p.Nodes = append(p.Nodes, c.Name(i))
				}
			}
		}
		zones, known := f.Reach(corev1.LabelTopologyZone)
		if all.Candidates != nil && !all.Unschedulable {
			zones, known = all.Reach(corev1.LabelTopologyZone)
		}
		p.Zones, hasAllZones = append(p.Zones, zones...), hasAllZones && known
		for _, m := range f.Claims {
			if class := classOf(m); class != "" && p.classOf[m.Title] == "" {
				p.classOf[m.Title], p.Classes = class, append(p.Classes, class)
			}
		}
	}
	if s.Scheduler.RunsOnFargate(fits[0].PodSet) {
		p.fargate = s.Scheduler.FargateProfile(fits[0].PodSet)
		p.Pools, p.Nodes, p.Zones, p.NoNode = []string{"Fargate"}, nil, nil, false
	}
	if !hasAllZones {
		p.Zones = nil
	}
	for _, list := range []*[]string{&p.Pools, &p.Nodes, &p.Zones, &p.Classes} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return p
}

// withoutGuesses leaves only the selector of one that has a placeholder, as that counts as fitting any node.
func (p Placement) withoutGuesses() Placement {
	for _, a := range p.fits[0].NodeAffinity {
		for _, term := range a.Value {
			if slices.ContainsFunc(term.MatchExpressions, workload.HasPlaceholder) {
				p.Pools, p.Nodes, p.Zones, p.hasNodes = nil, nil, nil, false
			}
		}
	}
	return p
}

func (p Placement) differsFrom(q Placement) bool {
	switch {
	case p.reclassed(q) != "" || p.NoNode != q.NoNode:
		return true
	case !slices.Equal(p.Pools, q.Pools) || !slices.Equal(p.Nodes, q.Nodes) || !slices.Equal(p.Zones, q.Zones) && (p.Selector != q.Selector || !q.hasZonesOnOneSide()):
		// What an export that only one side has tells is no change.
		if p.hasNodes == q.hasNodes && (p.fits[0].Candidates == nil) == (q.fits[0].Candidates == nil) {
			return true
		}
	}
	return (!p.hasNodes || !q.hasNodes) && (p.Selector != q.Selector || !slices.Equal(p.Tolerations, q.Tolerations))
}

// hasZonesOnOneSide reports whether a plan tells the zones of one of its pools only before, or only after.
func (p Placement) hasZonesOnOneSide() bool {
	c := p.fits[0].Candidates
	lacksZones := func(pool *cluster.Pool) bool { return pool.Requirements(corev1.LabelTopologyZone) == nil }
	return c != nil && slices.ContainsFunc(c.Pools, func(pool *cluster.Pool) bool {
		return pool.Object.Kind == terraform.PoolKind && pool.Former != nil && slices.Contains(p.Pools, pool.Name) && lacksZones(pool) != lacksZones(pool.Former)
	})
}

// reclassed returns the title of a claim that both have, with another class.
func (p Placement) reclassed(q Placement) string {
	for _, m := range q.fits[0].Claims {
		if was, is := p.classOf[m.Title], q.classOf[m.Title]; was != "" && is != "" && was != is {
			return m.Title
		}
	}
	return ""
}

func classOf(m *schedule.Mount) string {
	switch {
	case m.Class != nil:
		return m.Class.Name
	case m.Claim.Default:
		return "(default)"
	}
	return m.Claim.Class
}

// ownPoolLabel matches the keys by which the Nodes of a cluster with no cloud name their pool.
var ownPoolLabel = regexp.MustCompile(`(?i)(^|/)(node[-_]?)?pool$|(^|/)node[-_]?group$`)

func poolOf(c *cluster.Candidates, i int) string {
	if pool := c.Owner(i); pool != nil {
		return pool.Name
	}
	if _, pool := c.PoolOf(i); pool != "" {
		return pool
	}
	for label := range c.Nodes[i].Root.Get("metadata", "labels").Members {
		if strings.ContainsAny(label.Key[max(len(label.Key)-1, 0):], "lpLP") && ownPoolLabel.MatchString(label.Key) {
			return label.Value.Text()
		}
	}
	return ""
}

// selectorOf gives the same text in whatever order and field the pods ask for the same.
func selectorOf(f *schedule.Fit) string {
	var all []string
	for _, a := range f.NodeAffinity {
		var terms []string
		for _, t := range a.Value {
			var parts []string
			for _, r := range slices.Concat(t.MatchExpressions, t.MatchFields) {
				r.Values = slices.Sorted(slices.Values(r.Values))
				parts = append(parts, cluster.Describe(r))
			}
			if slices.Sort(parts); len(a.Value) == 1 {
				all = append(all, parts...)
			}
			terms = append(terms, strings.Join(parts, ", "))
		}
		if slices.Sort(terms); len(terms) > 1 {
			all = append(all, "("+strings.Join(terms, " or ")+")")
		}
	}
	if f.NodeName.Value != "" {
		all = append(all, "nodeName "+f.NodeName.Value)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), ", ")
}

func tolerationsOf(f *schedule.Fit) (all []string) {
	for _, t := range f.Tolerations.Value {
		all = append(all, strings.TrimSuffix((&corev1.Taint{Key: cmp.Or(t.Key, "*"), Value: t.Value, Effect: t.Effect}).ToString(), ":"))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

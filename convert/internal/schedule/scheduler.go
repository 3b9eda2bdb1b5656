// Package schedule answers where pods can run, and why not elsewhere.
//
// It can only exclude a node: whatever the input does not have is unknown, and
// excludes none.
package schedule

import (
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// The faults that several rules can see in what a Scheduler answers.
const (
	// NoNode is a Fit that is unschedulable.
	NoNode rule.Fault = "no node"
	// NoNodeByShape is that for a selector of which nothing else is known.
	NoNodeByShape rule.Fault = "no node by shape"
	// NoVolume is a claim whose class makes no volume where the pods may run.
	NoVolume rule.Fault = "no volume"
	// WrongZone is a claim whose volume may be made where the pods cannot run.
	WrongZone rule.Fault = "wrong zone"
	// NoRoom is a Limit that leaves too little room for the replicas.
	NoRoom rule.Fault = "no room"
)

// A Scheduler holds pods against the cluster that they are deployed to. It is
// safe for concurrent use.
type Scheduler struct {
	*cluster.Snapshot
	Readers workload.Readers

	fits       rule.Memo[*manifest.Object, [][]*Fit]
	neighbours func() neighbours
	hints      rule.Memo[hintKey, hint]
}

// New returns the Scheduler for what index holds.
func New(index *rule.Index, readers workload.Readers) *Scheduler {
	s := &Scheduler{Snapshot: cluster.New(index), Readers: readers}
	s.neighbours = sync.OnceValue(s.findNeighbours)
	return s
}

type schedulerKey struct{}

// Of is New for the rules that check one index after another, and so can share their Fits.
func Of(index *rule.Index, readers workload.Readers) *Scheduler {
	return rule.Cached(index, schedulerKey{}, func() *Scheduler { return New(index, readers) })
}

// PodSets returns the sets of pods that o makes.
func (s *Scheduler) PodSets(o *manifest.Object) []*workload.PodSet { return s.Readers.Read(s.Index, o) }

// FitsOf returns the Fits of each set of pods that o makes.
func (s *Scheduler) FitsOf(o *manifest.Object) [][]*Fit {
	return s.fits.Get(o, func() (all [][]*Fit) {
		for _, p := range s.PodSets(o) {
			all = append(all, s.Fits(p))
		}
		return all
	})
}

// Release frees the Fits of an object that has been checked, unless other
// workloads may still be held against its pods.
func (s *Scheduler) Release(o *manifest.Object) {
	if !slices.Contains(workload.Kinds, o.Kind) {
		s.fits.Forget(o)
	}
}

// Fits says where the pods of p may run. There is at least one Fit, and there
// are several where some pods already have a volume of their own. A rule may
// pass a changed copy of a set, to learn what its fix would do.
func (s *Scheduler) Fits(p *workload.PodSet) (fits []*Fit) {
	admitted := s.Admit(p)
	for _, v := range s.variants(admitted) {
		fits = append(fits, s.fit(admitted, v))
	}
	return fits
}

// Cause returns that of a finding on the pods' object which says that f is unschedulable.
func (f *Fit) Cause() rule.Cause {
	if f.Which == "" {
		return rule.Cause{Fault: NoNode, At: f.At}
	}
	return rule.Cause{Fault: NoNode, At: f.At.Key(f.Which)}
}

// ClaimCause returns the cause of a finding on p about one of its claims.
func ClaimCause(fault rule.Fault, p *workload.PodSet, claim workload.Claim) rule.Cause {
	if claim.Object != p.Object {
		return rule.Cause{Fault: fault, Object: claim.Object}
	}
	return rule.Cause{Fault: fault, At: p.At.Key(claim.Name)}
}

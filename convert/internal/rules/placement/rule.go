// Package placement reports the pods that no node can take, and those that may
// be left Pending. Package schedule finds out; this one words the findings.
package placement

import (
	"cmp"
	"slices"
	"sync"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
	"github.com/berth/berth/convert/internal/workload"
)

const id = "placement"

// Rule returns the rule that checks where pods can run.
func Rule(readers workload.Readers) rule.Rule {
	kinds := append(readers.Kinds(), rule.StorageClass, rule.PersistentVolumeClaim)
	return rule.Rule{
		ID:       id,
		Doc:      "Find pods that no node can take, and volumes that they cannot reach.",
		Default:  "checks; --with supplies Nodes and volumes",
		Deployed: true,
		Run:      func(p *rule.Pass) { run(p, readers, kinds) },
	}
}

// A clusterState is what all objects of one run share. It is safe for concurrent use.
type clusterState struct {
	*schedule.Scheduler
	// users returns the workloads that mount each claim.
	users func() map[*manifest.Object][]*manifest.Object
	// pending returns the unschedulable Pods that each object is, or controls.
	pending func() map[*manifest.Object][]*manifest.Object
	// exportedIn returns the namespaces in which the exports have a claim of each name.
	exportedIn func() map[string][]string
	// invalid says why the API server refuses a requirement, or is empty.
	invalid rule.Memo[string, string]
	read    fieldsRead
	against rule.Memo[*cluster.Candidates, *[]rule.Candidate]
}

func newClusterState(index *rule.Index, readers workload.Readers) *clusterState {
	s := &clusterState{Scheduler: schedule.Of(index, readers)}
	s.read.paths, s.read.makesPods = map[*manifest.Object][]manifest.Path{}, map[*manifest.Object]bool{}
	s.users, s.pending = sync.OnceValue(s.findUsers), sync.OnceValue(s.findPending)
	s.exportedIn = sync.OnceValue(s.findExportedClaims)
	return s
}

// A checker reports on one object.
type checker struct {
	*clusterState
	pass *rule.Pass
	// alone is set if no other object is checked.
	alone bool
}

// reportsOn says whether o gets findings of its own, which need no repeating.
func (c checker) reportsOn(o *manifest.Object) bool { return !c.alone && c.pass.IsSubject(o) }

// precedes gives objects an order, by file and line.
func precedes(a, b *manifest.Object) bool {
	return cmp.Or(cmp.Compare(a.File.Name, b.File.Name), cmp.Compare(a.Line(nil), b.Line(nil))) < 0
}

func (c checker) warn(o *manifest.Object, at manifest.Path, message, advice string, causes ...rule.Cause) {
	c.pass.Report(rule.Finding{Severity: rule.Warning, Object: o, At: at, Message: message, Advice: advice, Causes: causes})
}

// warnListing is warn for a message or advice that lists other objects.
func (c checker) warnListing(related []*manifest.Object, o *manifest.Object, at manifest.Path, message, advice string) {
	c.pass.Report(rule.Finding{Severity: rule.Warning, Object: o, At: at, Message: message, Advice: advice, Related: related})
}

func run(p *rule.Pass, readers workload.Readers, kinds []manifest.Kind) {
	subjects := p.Objects(kinds...)
	s := newClusterState(p.Index, readers)
	s.checkPools(p)
	p.Each(subjects, func(p *rule.Pass, o *manifest.Object) {
		switch c := (checker{clusterState: s, pass: p}); {
		case o.Kind == rule.StorageClass:
			c.checkClass(s.Class(o))
		case o.Kind == rule.PersistentVolumeClaim:
			c.checkPVC(o)
		case !c.coveredByOwner(o):
			sets := s.FitsOf(o)
			for i, fits := range sets {
				c.coverPods(fits[0])
				if repeats := fits[0].Prepares && sets[i-1][0].Unschedulable; !fits[0].AllScheduled && !repeats {
					c.checkPods(fits)
				}
			}
		}
		s.noteRead(o)
		s.Release(o)
	})
	s.checkTheRest(p)
	s.checkClassesInValues(p)
}

// checkPods checks the fits of one set.
func (c checker) checkPods(fits []*schedule.Fit) {
	if !c.checkValid(fits[0]) || !c.checkUnschedulable(fits) {
		return
	}
	if fits[0].Idle {
		return
	}
	c.checkOtherNamespaces(fits[0])
	crowded := []bool{c.checkRoom(fits), c.checkNeighbours(fits[0]), c.checkDaemons(fits[0])}
	c.checkMounts(fits)
	c.checkOutlived(fits[0])
	if !slices.Contains(crowded, true) {
		c.checkPending(fits[0])
	}
}

// coveredByOwner reports whether another object is checked for the same pods.
func (c checker) coveredByOwner(o *manifest.Object) bool {
	owner := c.Readers.Owner(c.Index, o)
	return owner != nil && owner.File.Role == manifest.Subject && (c.pass.IsSubject(owner) || c.pass.Ignores(owner))
}

func (c checker) checkClass(class *cluster.Class) {
	if class.Fault != nil && class.Source == nil { // a copy only repeats its source
		c.pass.Report(*class.Fault)
	}
}

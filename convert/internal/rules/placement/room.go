package placement

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
)

// checkRoom warns of more replicas than there is room for. How many run is up to
// more than the file, and some of them do, so this is never an error. Like the
// other checks here, it reports whether it found pods that would stay Pending.
func (c checker) checkRoom(fits []*schedule.Fit) bool {
	limit, short := schedule.Shortage(fits)
	if !short {
		return false
	}
	p := fits[0].PodSet
	message, advice := limit.Cause, limit.Advice
	if limit.Room >= p.Replicas {
		message += ", so a rolling update stalls: its extra pod has no room until an old one goes"
		advice = "set strategy.rollingUpdate.maxUnavailable to 1, or allow more nodes"
	} else {
		message += fmt.Sprintf(", so %d of %d replicas would stay Pending", p.Replicas-limit.Room, p.Replicas)
		if p.AtOnce(limit.PerRevision) > p.Replicas {
			message += " and a rollout can stall"
		}
	}
	if stopped := fits[0].StoppedPools(); stopped != "" {
		message += "; " + stopped
	} else if pool := fits[0].GrowingPool(); pool != "" {
		advice = uncertain(advice, "pool "+pool+" may grow")
	}
	c.warn(p.Object, limit.At, message, advice, rule.Cause{Fault: schedule.NoRoom, At: limit.At})
	return true
}

// checkNeighbours warns of other workloads in the way. Of those that share a
// clash, the first in the input gets the finding.
func (c checker) checkNeighbours(f *schedule.Fit) bool {
	speaksFirst := func(other *schedule.Fit) bool { return c.reportsOn(other.Object) && precedes(other.Object, f.Object) }
	clashes := f.Clashes()
	for _, clash := range clashes {
		if !clash.Mutual || !slices.ContainsFunc(clash.Others, speaksFirst) {
			var others []*manifest.Object
			for _, other := range clash.Others {
				others = append(others, other.Object)
			}
			c.warnListing(others, f.Object, clash.At, clash.Message, clash.Advice)
		}
	}
	return len(clashes) > 0
}

// checkDaemons looks at the nodes that a DaemonSet misses, or on which its pod cannot run.
func (c checker) checkDaemons(f *schedule.Fit) bool {
	if !f.PerNode || f.Candidates == nil {
		return false
	}
	if miss, found := f.NearMiss(); found {
		c.warnListing(f.Candidates.Objects(miss.Taint.On), f.Object, miss.At,
			fmt.Sprintf("its pods tolerate %s with the value %q, but the taint has %q, so none runs on %s",
				miss.Taint.Key, miss.Toleration.Value, miss.Taint.Value, rule.List(f.Candidates.Names(miss.Taint.On))),
			"if they should, use that value, or operator: Exists with none")
	}
	filter, pending := f.PendingDaemons()
	if filter != nil {
		o, at := c.locate(f, filter.Source())
		c.warnListing(f.Candidates.Objects(pending), o, at,
			fmt.Sprintf("it makes pods for %s that stay Pending: %d %s", rule.List(f.Candidates.Names(pending)), pending.Count(), filter.Reason(f.Candidates, pending)),
			"the controller picks nodes by the template's selector, affinity and tolerations alone; leave those nodes out there, or change "+filter.Source().Title)
	}
	return filter != nil
}

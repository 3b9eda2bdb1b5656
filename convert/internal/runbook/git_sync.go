package runbook

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/deploy"
)

// These steps follow a merge, of the change or of its revert.

func (t *target) awaitEach(s *step, function string, to side) {
	for _, d := range t.deployers {
		s.run("retry %s", d.call(function+" "+string(to)))
	}
}

// remake returns the step that deletes what cannot be changed, for the deployer to make it again.
func (t *target) remake(to side) step {
	s := step{title: "Delete what cannot be changed, and resume"}
	// What takes longest goes first, so that a class is missing only for a moment.
	for _, i := range slices.Concat(t.all(in(guarded)), t.all(in(recreate)), t.all(in(reinstall))) {
		if !i.isRemade() {
			continue
		}
		s.run("if %s; then", i.compare("is_outdated", to))
		s.run("  %s", i.deployer().withBrake("is_paused"))
		s.run("  %s", i.checkDeployed())
		switch i.method {
		case recreateSet:
			s.note("A StatefulSet goes with `--cascade=orphan`, which leaves its pods running and its claims bound.")
			if i.restarts() {
				s.note("**The pods of " + i.String() + " then restart**, for its new pod template.")
			}
			s.run("  %s", i.remakable())
		case recreateClass:
			s.note("Deleting a class does not touch its volumes or claims; a claim made in the moment between waits for it.")
		default:
			s.title = dataLoss + "delete what cannot be changed, and resume"
			s.note("**" + i.String() + " is deleted, with any work in progress.**")
			s.run("  %s", needs(i.lossyStep("").confirm))
		}
		s.run("  %s delete %s %s", i.kubectl(), i.ref(), i.method.remove)
		s.run("fi")
	}
	s.note("Then each suspension ends, and what was deleted is made again from git.")
	for _, d := range t.suspended() {
		if d.changed {
			s.note("An object whose own patches changed stays suspended until it has them.")
			s.run("retry %s", d.call("sources_are "+string(to), d.saved()))
		}
		s.run("%s", d.withBrake("unpause"))
	}
	return s
}

// arrive returns a step for each object that restarts or is made again, and a last one that waits for the deployers.
func (t *target) arrive(to side) (steps []step, last step) {
	last = step{title: "Wait until the cluster has the change"}
	if t.hasDeployer(func(d deployer) bool { return d.tool == deploy.Argo }) {
		last.text = "If Argo CD does not sync by itself, sync it now."
	}
	t.awaitEach(&last, "synced", to)
	for _, d := range t.helmReleases() {
		// In a rollback the data moves back only afterwards.
		if to == newSide || !t.has(func(i item) bool { return i.deployer() == d && i.strands() }) {
			last.run("retry %s", d.call("upgraded"))
		}
	}
	for _, i := range t.inSyncOrder() {
		isTold := i.telltales() != "" && !i.method.transient
		if !isTold {
			i.awaitPods(&last, to)
			continue
		}
		if !i.restarts() && !i.isRemade() {
			// The agent's status does not show that it ignores a field, or that another writer keeps it.
			line := i.compare("is_as", to)
			if i.deployer() != i.fetcher { // whose status may still be of the old values
				line = "retry " + line
			}
			last.run("%s", line)
			continue
		}
		s := step{title: "Wait for " + i.String()}
		if len(steps) == 0 {
			s.text = last.text
		}
		s.run("retry %s", i.compare("is_as", to))
		if t.isHeld(i) {
			s.title = "Let " + i.String() + " restart"
			s.note(i.restartNote())
			s.run("%s", i.withBrake("unpause"))
		}
		i.awaitPods(&s, to)
		steps = append(steps, s)
	}
	if steps != nil {
		last.text = ""
	}
	return steps, last
}

func (i item) awaitPods(s *step, to side) {
	if to == oldSide {
		i.awaitRollback(s)
	} else {
		i.awaitArrival(s)
	}
	if i.method == recreateSet && !i.restarts() && !i.stalls() {
		s.run(`await_ready %s "$(field %[1]s .status.readyReplicas)"`, i.saved("old"))
	}
}

// inSyncOrder returns the applied items in the order in which they arrive, as
// an agent may wait for one workload to be healthy before it applies the next.
func (t *target) inSyncOrder() []item {
	position := map[deployer]int{}
	for n, d := range t.deployers {
		position[d] = n
	}
	wave := func(i item) (n int) {
		_, _ = fmt.Sscan(i.Object.Annotation("argocd.argoproj.io/sync-wave"), &n) // without one it is 0
		return n
	}
	turn := func(i item) int { // what restarts by itself must finish first
		if t.isHeld(i) {
			return 1
		}
		return 0
	}
	items := t.all(func(i item) bool { return i.isApplied() && i.isLive() })
	slices.SortStableFunc(items, func(a, b item) int {
		if a.fetcher != b.fetcher {
			return position[a.fetcher] - position[b.fetcher]
		}
		return cmp.Or(wave(a)-wave(b), turn(a)-turn(b))
	})
	return items
}

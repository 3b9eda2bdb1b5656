package runbook

import "github.com/berth/berth/convert/internal/manifest"

// rolloutBrakes keep a workload's pods as they are while its template changes. A DaemonSet has none that an agent would leave alone.
var rolloutBrakes = map[string]brake{
	deployment:  {".spec.paused", "true"},
	statefulSet: {".spec.updateStrategy.rollingUpdate.partition", "1000000"},
}

// isHeld reports whether the item's rollout waits for its turn. Where its file sets the field, the agent would undo that, and Helm would wait for it in vain.
func (t *target) isHeld(i item) bool {
	brake, hasBrake := rolloutBrakes[i.kind()]
	return hasBrake && !i.isInstalled() && i.method == rollOut && i.restarts() && i.telltales() != "" &&
		!i.Object.Has(manifest.ParsePath(brake.field)[1:]) && t.staggers
}

func (i item) withBrake(function string) string {
	brake := rolloutBrakes[i.kind()]
	return words(function, shellWord(i.Object.Namespace), i.ref(), brake.field, brake.value)
}

func (t *target) pause(to side) step {
	s := step{title: "Pause what must not act on the merge", text: "Just before you merge, add " + Code(pauseWord) + " to `CONFIRM` and paste this. To give up afterwards, use the rollback, which ends every pause."}
	if all := t.suspended(); all != nil {
		s.note("It suspends " + describeDeployers(all) + ", as a sync would fail on an immutable field or, if forced, delete the object with its pods.")
		if len(all) > 1 {
			s.note("A parent is among them because it would resume its child.")
		}
		s.note("**Nothing else that is merged arrives through them meanwhile.**")
		for _, d := range all {
			s.run("%s", d.withBrake("pause"))
			s.run("retry %s", d.withBrake("is_paused"))
		}
	}
	for _, i := range t.items {
		if t.isHeld(i) {
			s.note("It holds back rollouts, so that workloads restart one at a time.")
			s.run("%s", i.withBrake("pause"))
		}
	}
	if to == oldSide {
		s.text = "Paste this just before you merge the revert. It pauses the same objects as for the change."
	} else {
		// Otherwise a page that is pasted whole would stop deployments for as long as the review takes.
		s.precondition = needs(pauseWord)
	}
	return s
}

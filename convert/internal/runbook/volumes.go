package runbook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
)

const moveWord, moveTitle = "move-claims", "Move the data of the stranded claims"

// strands reports whether any pods of a plan cannot reach their volumes.
func strands(changes []compare.Change) bool {
	return slices.ContainsFunc(changes, func(c compare.Change) bool { return c.Stranded != nil })
}

// isInTable reports whether a finding only says what the table of stranded volumes does.
func isInTable(f Finding) bool {
	return strings.Contains(f.Advice, "lists the stranded volumes")
}

func (i item) strands() bool { return i.Stranded != nil }

// newlyStrands reports whether applying the item takes pods away from their volumes.
func (i item) newlyStrands() bool {
	return i.isApplied() && slices.ContainsFunc(i.Stranded, func(v compare.StrandedVolume) bool { return v.Caused })
}

func claimOf(v compare.StrandedVolume) string { return v.Namespace + "/" + v.Claim }

// movable returns the target's stranded volumes that a snapshot can move.
func (t *target) movable() (all []compare.StrandedVolume) {
	for _, i := range t.items {
		all = append(all, i.Stranded...)
	}
	return slices.DeleteFunc(all, func(v compare.StrandedVolume) bool { return v.Obstacle != "" })
}

// movesEarly reports whether the data moves before anything is applied, so that no pod has to wait for its turn.
func (t *target) movesEarly() bool {
	return !t.has(item.hasGroups) && !slices.ContainsFunc(t.movable(), func(v compare.StrandedVolume) bool { return !v.Early })
}

func (t *target) orderMove() {
	late := !t.movesEarly()
	for n := range t.items {
		t.items[n].waitsForMove = late
	}
}

// strandedVolumes returns the table of the target's stranded volumes and the ways out, if it has any.
func strandedVolumes(t *target) string {
	var rows, places []string
	byHand := false
	for _, i := range t.items {
		for _, v := range i.Stranded {
			to := words(cell(v.Zone), "with class", cmp.Or(cell(v.Class), "`$CLASS`"))
			if v.Obstacle != "" {
				to, byHand = "by hand: "+v.Obstacle, true
			}
			rows = append(rows, fmt.Sprintf("| %s %s | %s | %s | %s | %s |",
				escape(i.Object.Kind.Name), cell(i.qualified(i.Object.Name)), cell(claimOf(v)), escape(v.Size), cell(v.Place), to))
			places = append(places, v.Place)
		}
	}
	if rows == nil {
		return ""
	}
	slices.Sort(places)
	ways := []string{"**Keep nodes there.** Give the pods nodes in " + firstFew(slices.Compact(places)) + ", by extending their pool or widening their selector. No data moves."}
	if t.movable() != nil {
		ways = append(ways, fmt.Sprintf("**Move the data** with the step %q. Each claim's pods are down while it is copied.", moveTitle))
	}
	if byHand {
		ways = append(ways, "**Move the data by hand** where the table says so. Stop the pods, set the volume's `persistentVolumeReclaimPolicy` to `Retain`, "+
			"and back up its files from a pod that can reach it. Check the backup. Only then delete the claim, make it again under the same name, "+
			"and restore the files from a pod on the new nodes before you start the others.")
	}
	return paragraphs("A volume does not move with its pods. These lie where their pods cannot run, which leaves the pods Pending.",
		"| Owner | Claim | Size | Zone or node | Moves to |\n|---|---|---|---|---|\n"+strings.Join(rows, "\n"), "The ways out:", bullets(ways))
}

// cell returns a name for a table, where even a code span ends at a bar.
func cell(name string) string {
	if name == "" {
		return ""
	}
	return strings.ReplaceAll(Code(name), "|", `\|`)
}

// beforeStranding returns the steps that come before anything is applied.
func beforeStranding(t *target, checkFlags []string) (steps []step) {
	if t.movesEarly() {
		steps = append(steps, moveClaims(t))
	}
	if !t.has(item.newlyStrands) {
		return steps
	}
	s := step{
		title: "Make sure that no pod is stranded by surprise",
		text: "This changes nothing. It stops if the changes would still part pods from their volumes. " +
			"To leave those pods Pending until you have moved their data, add `strand` to `CONFIRM`.",
	}
	if !t.movesEarly() && t.movable() != nil {
		s.note("The data can move only after the changes, as the pods cannot yet run where it goes.")
	}
	s.saveCluster()
	s.run(`%s "$BACKUP"/new/* || confirmed strand > /dev/null ||`, words("check_with", withBoth, shellWords(checkFlags)))
	s.run(`  fail "see the ways out above, or add strand to CONFIRM"`)
	return append(steps, s)
}

// afterStranding returns the steps that come once the pods and classes are as they should be.
func afterStranding(t *target) []step {
	if t.movesEarly() {
		return nil
	}
	return []step{moveClaims(t)}
}

func (i item) needsHands() bool {
	return slices.ContainsFunc(i.Stranded, func(v compare.StrandedVolume) bool { return v.Obstacle != "" })
}

// stalls reports whether the item's rollout cannot finish before its data has moved.
func (i item) stalls() bool { return i.restarts() && i.strands() && (i.waitsForMove || i.needsHands()) }

// awaitArrival is awaitRollout for the way there.
func (i item) awaitArrival(s *step) {
	if i.stalls() {
		s.note("**Here it stalls until their data has moved.**")
		return
	}
	i.awaitRollout(s)
}

func moveClaims(t *target) step {
	s := step{title: moveTitle, confirm: moveWord, text: paragraphs(
		"One claim at a time, and **each claim's pods are down until it is done**:",
		"1. It sets the old volume to `Retain` and labels it so that no new pod can be scheduled with it, whichever controller or GitOps agent makes one.\n"+
			"2. It stops the user's workspaces and evicts the claim's pods, within their disruption budgets. A bare Pod or a running Job is left for you to end.\n"+
			"3. Once no node has the volume attached, it takes a VolumeSnapshot, restores it to a new volume, and checks that the pods' nodes can reach that.\n"+
			"4. Only then does it make the claim again on the new volume, with its name, labels, annotations and owner, and let the pods start.",
	) + "The old volume and the snapshot stay until you delete them. After an interruption, paste the block again. " +
		"To try a few claims first, list them in `ONLY`. It refuses a driver without a VolumeSnapshotClass; `SNAPSHOT_CLASS` and `CLASS` choose other classes. " +
		"If a claim's manifest names its volume or another class, update that afterwards. Its new volume then stays `Retain`, and an annotation keeps Flux off the claim."}
	if t.has(func(i item) bool { return i.method == byHand && i.strands() }) && !t.movesEarly() {
		s.note("First make the changes that are left to a person, or their pods cannot follow the data.")
	}
	volumes := t.movable()
	for len(volumes) > 0 {
		first := volumes[0]
		n := slices.IndexFunc(volumes, func(v compare.StrandedVolume) bool { return v.Nodes != first.Nodes || v.Class != first.Class })
		if n < 0 {
			n = len(volumes)
		}
		s.run("nodes=%s class=%s; class=${CLASS:-$class}", shellWord(first.Nodes), shellWord(first.Class))
		var claims []string
		for _, v := range volumes[:n] {
			claims = append(claims, claimOf(v))
		}
		s.run("for each in %s; do", wrap(claims, " "))
		s.run(`  move_claim "$each"`)
		s.run("done")
		volumes = volumes[n:]
	}
	for _, i := range t.all(item.isApplied) {
		if i.stalls() && !i.needsHands() {
			s.run(`[ -n "${ONLY:-}" ] || %s rollout status %s --timeout=10m`, i.kubectl(), i.ref())
		}
	}
	return s
}

func moveBack(t *target) step {
	s := step{
		title: "Give the claims their old volumes again", confirm: "move-back",
		text: "This undoes each move, finished or not, or those that `ONLY` lists. **The pods restart, and no longer see what they wrote since the move**; " +
			"that stays on the new volume, which is kept. First let the pods run where the old volumes are, or they are stranded again.",
	}
	if t.movable() != nil {
		s.run(`touch "$BACKUP/moves"`)
		s.run(`for each in $(cat "$BACKUP/moves"); do`)
		s.run(`  move_back "$each"`)
		s.run("done")
	}
	return s
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

const dataLoss = "DATA LOSS: "

// beyond returns the steps of section 5: first those that lose nothing, then
// those that wait for a confirmation.
func (b *book) beyond(t *target) (steps []step) {
	for _, i := range t.all(by(recreate)) {
		if i.Object.Kind == classKind {
			steps = slices.Insert(steps, 0, i.recreateClass())
		} else {
			steps = append(steps, i.recreateSet())
		}
	}
	if t.appliesWhole() && t.has(by(recreate)) {
		steps = append(steps, applyBuild(t))
	}
	for _, i := range t.all(by(untouched, inPlace, recreate)) {
		for _, g := range i.Groups {
			if i.canReplaceClaims(g) {
				steps = append(steps, i.replaceClaims(g))
			}
		}
		steps = append(steps, i.renewHealthyGroups())
	}
	for _, i := range t.all(by(replace)) {
		steps = append(steps, i.replaceObject())
	}
	return steps
}

func (i item) recreateClass() step {
	s := step{
		title: "Re-create " + i.String(),
		text:  "A class's binding mode cannot be changed. Deleting a class does not touch its volumes or claims; a claim made in the moment between waits for it.",
	}
	s.run("creatable %s", i.saved("new"))
	s.run("%s replace --force --save-config -f %s", kubectl, i.saved("new"))
	i.verify(&s)
	return s
}

func (i item) recreateSet() step {
	s := step{
		title: "Re-create " + i.String() + " around its pods",
		text: "Claim templates cannot be changed. `--cascade=orphan` leaves the pods running and the claims bound, and the new StatefulSet adopts them. " +
			"The step stops first if the file would scale the set. If its pod template differs from the live one, the pods restart as after any apply.",
	}
	replicas := 1
	if i.Spec.Replicas != nil {
		replicas = *i.Spec.Replicas
	}
	s.run(`[ "$(field %s .spec.replicas)" = %d ] || fail "the cluster has another number of replicas than the file"`, i.saved("old"), replicas)
	s.run("creatable %s", i.saved("new"))
	s.run("%s delete %s --cascade=orphan --ignore-not-found", i.kubectl(), i.ref())
	i.apply(&s)
	return s
}

// canReplaceClaims reports whether a group has stranded claims that its StatefulSet would make again.
func (i item) canReplaceClaims(g convert.PodGroup) bool {
	return (i.Object.Kind == "StatefulSet" || i.Object.Kind == m3dbKind) && i.method() != byHand && !i.Unfilled &&
		g.Stranded != nil && !slices.ContainsFunc(g.Stranded, func(c convert.StrandedClaim) bool { return c.Pod == "" })
}

const volumeZones = `'{.spec.nodeAffinity.required.nodeSelectorTerms[*].matchExpressions[*].values[*]} ` +
	`{.metadata.labels.topology\.kubernetes\.io/zone} {.metadata.labels.failure-domain\.beta\.kubernetes\.io/zone}'`

func (i item) replaceClaims(g convert.PodGroup) step {
	var facts, pods []string
	claims := map[string][]string{}
	for _, c := range g.Stranded {
		facts = append(facts, fmt.Sprintf("Pod %s: claim %s, with its volume expected in %s", code(c.Pod), code(c.Claim), code(c.Zone)))
		if claims[c.Pod] = append(claims[c.Pod], c.Claim); len(claims[c.Pod]) == 1 {
			pods = append(pods, c.Pod)
		}
	}
	s := step{
		title:   dataLoss + "replace the stranded claims of " + code(i.qualified(g.StatefulSet)),
		confirm: "delete-claims:" + i.qualified(g.StatefulSet),
		text: fmt.Sprintf("These pods must run in %s, but a StatefulSet reuses its claims by name, wherever their volumes are:\n\n%s\n", codeList(g.Zones, "or"), bullets(facts)) +
			"**This deletes those claims, and each pod starts on an empty volume without whatever was on the old one.** " +
			"A pod that never ran has written nothing. The block leaves a claim alone if its pod has a node or its volume is in the right zone. " +
			"It sets each old volume to `Retain`, so its disk stays until you delete it.",
	}
	k := i.kubectl()
	if i.Object.Kind == m3dbKind && g.Classes != nil {
		s.text += " First the operator makes the group's StatefulSet again, with the new class."
		i.renew(&s, g)
	}
	s.run("replace_claims() {")
	s.run(`  pod=$1; shift; deleted=no`)
	s.run(`  state=$(%s get "pod/$pod" --ignore-not-found -o jsonpath='{.status.phase}{.spec.nodeName}')`, k)
	s.run(`  [ "$state" = Pending ] || { echo "Pod $pod is not waiting for a node; its claims stay."; return; }`)
	s.run(`  for claim in "$@"; do`)
	s.run(`    volume=$(%s get "pvc/$claim" -o jsonpath='{.spec.volumeName}')`, k)
	s.run(`    [ -n "$volume" ] || { echo "Claim $claim has no volume; it stays."; continue; }`)
	s.run(`    zones=$(%s get "pv/$volume" -o jsonpath=%s)`, kubectl, volumeZones)
	s.run(`    case " $zones " in %s | '    ') echo "The volume of $claim is not in another zone; it stays."; continue ;; esac`, zonePatterns(g.Zones))
	s.run(`    %s patch "pv/$volume" -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`, kubectl)
	// The StatefulSet may make the claim again at once, and kubectl would then wait for that one to go.
	s.run(`    %s delete "pvc/$claim" --wait=false`, k)
	s.run(`    %s wait "pv/$volume" --for='jsonpath={.status.phase}=Released' --timeout=2m`, kubectl)
	s.run(`    deleted=yes`)
	s.run(`  done`)
	s.run(`  [ $deleted = yes ] || return 0`)
	s.run(`  %s delete "pod/$pod" --wait=false`, k)
	s.run(`  retry %s wait "pod/$pod" --for=condition=PodScheduled --timeout=0`, k)
	s.run("}")
	for _, pod := range pods {
		s.run("replace_claims %s %s", shellWord(pod), shellWords(claims[pod]))
	}
	return s
}

// zonePatterns match a zone among words, or in a label that joins several with "__".
func zonePatterns(zones []string) string {
	var patterns []string
	for _, zone := range zones {
		patterns = append(patterns, `*[\ _]`+shellWord(zone)+`[\ _]*`)
	}
	return strings.Join(patterns, " | ")
}

// renew has M3DB's operator make a group's StatefulSet again, around its pods.
func (i item) renew(s *step, g convert.PodGroup) {
	set := shellWord("statefulset/" + g.StatefulSet)
	if frozen := fmt.Sprintf(`[ "$(%s get %s -o jsonpath='{.spec.frozen}')" != true ] || fail "the M3DBCluster is frozen"`, i.kubectl(), i.ref()); !slices.Contains(s.lines, frozen) {
		s.run("%s", frozen)
	}
	s.run("%s delete %s --cascade=orphan --ignore-not-found", i.kubectl(), set)
	s.run("retry %s wait %s --timeout=0 \\", i.kubectl(), set)
	s.run("  --for=%s", shellWord("jsonpath={.spec.volumeClaimTemplates[0].spec.storageClassName}="+g.Classes[0]))
}

func (i item) renewHealthyGroups() step {
	s := step{
		title:   "Let the other groups of " + i.String() + " take their class",
		confirm: "renew:" + i.qualified(i.Object.Name),
		text: "Do this once every pod is ready, and before you add an instance or update M3DB. Until then a new instance gets the old class, and " +
			"an update through `operator.m3db.io/update` fails on the changed claim template. " +
			"No data is lost: `--cascade=orphan` leaves pods and claims alone, and the operator, which must be running, makes each StatefulSet again. " +
			"Any edit to the M3DBCluster that was never rolled out takes effect too, so the block waits for each group.",
	}
	if !slices.ContainsFunc(i.Groups, i.canReplaceClaims) {
		s.title = strings.Replace(s.title, "the other", "the", 1)
	}
	for _, g := range i.Groups {
		if i.Object.Kind == m3dbKind && g.Classes != nil && !i.canReplaceClaims(g) {
			i.renew(&s, g)
			s.run("%s rollout status %s --timeout=30m", i.kubectl(), shellWord("statefulset/"+g.StatefulSet))
		}
	}
	return s
}

var losses = map[string]string{
	"Pod": "A Pod's affinity cannot be changed. **This deletes the Pod, with its emptyDir volumes and any work in progress**, and starts a new one.",
	"Job": "A Job's pod template cannot be changed. **This deletes the Job, with its pods, logs and any work in progress, and runs it again from the start.** " +
		"Skip it if the Job has finished or must not run twice.",
	"DevWorkspace": "**The workspace starts with empty storage, without its projects and any work that was not pushed.** Have its owner push and stop it first. " +
		"The old data stays on the old claim for now, but a shared claim is deleted with the last workspace that still uses it, and ephemeral storage is lost at every stop.",
}

func (i item) replaceObject() step {
	s := step{
		title: dataLoss + "replace " + i.String(), text: losses[i.Object.Kind],
		confirm: "replace:" + strings.ToLower(i.Object.Kind) + "/" + i.qualified(i.Object.Name),
	}
	if i.isImmutable() {
		s.run("creatable %s", i.saved("new"))
		s.run("%s delete %s --cascade=foreground --ignore-not-found", i.kubectl(), i.ref())
		s.run("%s apply -f %s", kubectl, i.saved("new"))
		i.verify(&s)
		return s
	}
	s.title = dataLoss + "switch the storage of " + i.String()
	i.apply(&s)
	return s
}

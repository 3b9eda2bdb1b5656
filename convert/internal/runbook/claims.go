package runbook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/schedule"
)

// canReplaceClaims reports whether a group has stranded claims that its StatefulSet would make again.
func (i item) canReplaceClaims(g compare.PodGroup) bool {
	return (i.kind() == statefulSet || i.kind() == m3dbCluster) && i.method != byHand && !i.isUnfilled &&
		g.Stranded != nil && !slices.ContainsFunc(g.Stranded, func(c schedule.Stranding) bool { return c.Pod == "" })
}

// settle returns the steps that the item's pods need once it is applied.
func (i item) settle() (steps []step) {
	if i.method.settle != nil {
		return i.method.settle(i)
	}
	for _, g := range i.Groups {
		if i.canReplaceClaims(g) {
			s := i.claimsStep(g)
			i.replaceClaims(&s, g)
			steps = append(steps, s)
		}
	}
	return steps
}

func (i item) claimsStep(g compare.PodGroup) step {
	var facts []string
	for _, c := range g.Stranded {
		facts = append(facts, fmt.Sprintf("Pod %s: claim %s, with its volume expected in %s", Code(c.Pod), Code(c.Claim), Code(c.Zone)))
	}
	return step{
		title:   dataLoss + "replace the stranded claims of " + Code(i.qualified(g.StatefulSet)),
		confirm: "delete-claims:" + i.qualified(g.StatefulSet),
		text: fmt.Sprintf("These pods must run in %s, but a StatefulSet reuses its claims by name, wherever their volumes are:\n\n%s\n", codeList(g.Zones, "or"), bullets(facts)) +
			"**This deletes those claims, and each pod starts on an empty volume without whatever was on the old one.** " +
			"A pod that never ran has written nothing. The block leaves a claim alone if its pod has a node or its volume is in the right zone. " +
			"It sets each old volume to `Retain`, so its disk stays until you delete it, but that is no backup: take one first. " + i.keepData(),
	}
}

// keepData points from advice to delete a claim to the way that loses nothing.
func (i item) keepData() string {
	if i.strands() {
		return `To keep the data, see "Stranded volumes" above.`
	}
	return "For a step that keeps the data, make this page again with the volumes in `--with`."
}

func (i item) replaceClaims(s *step, g compare.PodGroup) {
	var pods []string
	claims := map[string][]string{}
	for _, c := range g.Stranded {
		if claims[c.Pod] == nil {
			pods = append(pods, c.Pod)
		}
		claims[c.Pod] = append(claims[c.Pod], c.Claim)
	}
	s.run("namespace=%s zones=%s word=%s", shellWord(i.Object.Namespace), shellWord(strings.Join(g.Zones, " ")), shellWord(s.confirm))
	for _, pod := range pods {
		s.run("replace_claims %s %s", shellWord(pod), shellWords(claims[pod]))
	}
}

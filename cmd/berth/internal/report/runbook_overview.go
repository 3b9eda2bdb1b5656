package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

var cheScheduling = []string{"nodeSelector", "tolerations", "workspacePodNodeSelector", "workspacePodTolerations"}

// effects say what a change does to running pods. An entry applies to an item
// of its kind that touches one of its keys, or to any if it has none.
var effects = []struct {
	kind string
	keys []string
	text string
}{
	{"CheCluster", cheScheduling, "Che copies its node selector and tolerations to every user namespace. **Running workspaces restart** when they are next reconciled. " +
		"A workspace whose volume is tied to a node or zone outside the selector stays Pending."},
	{"CheCluster", []string{"customCheProperties", "extraProperties", "cheServerEnv", "containers"}, "The Che server's pod restarts, as its settings change."},
	{"CheCluster", []string{"pvcStrategy"}, "New workspaces get the new storage strategy. Existing ones keep theirs, and no data moves."},
	{"DevWorkspace", nil, "A workspace whose storage type changes restarts **with empty storage**. No data moves."},
	{"Namespace", nil, "Workspaces in the annotated namespaces restart when they are next reconciled, and follow the annotations from then on."},
	{classKind, []string{"volumeBindingMode"}, "New claims of a class that waits stay Pending until a pod uses them, and get their volume where it runs. Existing volumes do not move."},
	{m3dbKind, []string{"storageClassName"}, "No M3DB pod restarts. The operator ignores a new class until it makes the group's StatefulSet again, and existing claims keep their class and zone."},
	{"StatefulSet", []string{"volumeClaimTemplates"}, "A StatefulSet's new class applies to new claims only. Its pods keep running, and existing claims keep their class and zone."},
	{"Template", nil, "Only CrownLabs instances that are made from now on get the Template's selector. Running ones do not move or restart."},
	{"Deployment", nil, "**The pods of each changed Deployment restart**, by its rollout strategy."},
	{"StatefulSet", []string{"template"}, "**The pods of a StatefulSet with a new affinity restart**, by its update strategy. One whose own volume is tied to another node stays Pending."},
	{"DaemonSet", nil, "**The pods of each changed DaemonSet restart**, by its update strategy, and leave the nodes that a required affinity excludes."},
	{"ReplicaSet", nil, "A ReplicaSet's running pods stay where they are. Only new pods get the affinity."},
	{"ReplicationController", nil, "A ReplicationController's running pods stay where they are. Only new pods get the affinity."},
	{"CronJob", nil, "A CronJob's running Jobs are not touched. Its next Job gets the affinity."},
	{"Job", nil, "A Job's pod template cannot change. It gets the affinity only when it is made, and so run, again."},
	{"Pod", nil, "A Pod's affinity cannot change. It gets the new one only when it is deleted and made again."},
}

// overview writes section 1.
func (b *book) overview() string {
	var changes, after, why, open []string
	for _, t := range b.targets {
		where := ""
		if len(b.targets) > 1 {
			where = " (" + code(t.name) + ")"
		}
		for _, i := range t.items {
			if text := i.summary(where); text != "" {
				changes = append(changes, text)
			}
			after, open = append(after, i.effects()...), append(open, i.chores(where)...)
		}
	}
	for _, f := range b.Result.Findings {
		if f.Fix {
			why = append(why, describeFinding(f))
		} else if f.Severity == convert.Warning {
			open = append(open, describeFinding(f))
		}
	}
	return "## 1. What changes\n\n" + paragraphs("berth edits "+codeList(b.changedFiles(), "and")+".", bullets(changes)) +
		titled("Why", why) + titled("What behaves differently afterwards", after) + titled("What still needs a person", open)
}

func titled(title string, all []string) string {
	if all == nil {
		return ""
	}
	return "### " + title + "\n\n" + bullets(all) + "\n"
}

func (b *book) changedFiles() (names []string) {
	for _, f := range b.Result.Files {
		if f.Changed {
			names = append(names, f.Name)
		}
	}
	return names
}

func describeFinding(f convert.Finding) string {
	message, _, _ := strings.Cut(subjectAndMessage(f), "\n")
	text := escape(message) + "."
	if f.File != "" {
		text = code(fmt.Sprintf("%s:%d", f.File, f.Line)) + ": " + text
	}
	// Further lines are YAML to paste, which a plan does not embed.
	switch advice, _, more := strings.Cut(f.Advice, "\n"); {
	case more:
		text += " `berth check` prints the YAML to use."
	case advice != "" && !strings.Contains(advice, "berth runbook"):
		text += " " + escapeAround(strings.ToUpper(advice[:1])+advice[1:]) + "."
	}
	return text
}

func (i item) summary(where string) string {
	text := i.String() + where
	switch {
	case i.Created:
		return text + " is new."
	case i.Converted:
		text += " is converted to " + code(i.Object.APIVersion) + "."
	case i.Fields == nil:
		return ""
	default:
		text += ":"
	}
	for _, f := range i.Fields {
		switch text += "\n  - " + code(fieldName(f.Path)); {
		case f.Removed:
			text += " is removed"
		case f.Value != "":
			text += " becomes " + code(f.Value)
		default:
			text += " is set"
		}
	}
	return text
}

func (i item) effects() (all []string) {
	for _, e := range effects {
		isKind := e.kind == i.Object.Kind || e.kind == "CheCluster" && i.Object.Kind == ""
		if isKind && i.Fields != nil && (e.keys == nil || i.touches(e.keys...)) {
			all = append(all, e.text)
		}
	}
	if i.Converted {
		all = append(all, "The v2 CheCluster needs Che 7.50 or later.")
	}
	if i.movesLayout() {
		all = append(all, "Each CrownLabs CRD knows only one place for the selector, and **changing the CRD silently drops the other**. "+
			"Until the Templates are applied again, new instances may start on any node.")
	}
	return all
}

// chores returns what the steps leave undone.
func (i item) chores(where string) (all []string) {
	switch part := growOnly[i.Object.Kind]; {
	case i.method() != byHand:
	case i.JSON == nil:
		all = append(all, "No step applies "+code(i.Build)+", which berth could not build. Deploy it as you usually do.")
	case i.isPartial():
		all = append(all, i.String()+" is no whole object, so no step applies it. Give it to the tool that reads it, as in "+
			code("chectl server:update --che-operator-cr-patch-yaml "+shellWord(i.File))+".")
	case part != "":
		all = append(all, fmt.Sprintf("No step applies %s: its operator does not move existing pods to another class. "+
			"On a running cluster, add a %s with the new class under a new name, let the data move to it, then remove the old one.", i, part))
	default:
		all = append(all, fmt.Sprintf("No step applies %s, which holds a `${PLACEHOLDER}`. Deploy it with the tool that fills those in.", i.String()+where))
	}
	for _, g := range i.Groups {
		if g.Stranded != nil && !i.canReplaceClaims(g) {
			all = append(all, fmt.Sprintf("%s: %s probably has its volume outside %s. If its pod is Pending, the claim must be deleted and made again, which loses what is on it.",
				i, codeList(claimNames(g), "or"), codeList(g.Zones, "and")))
		}
	}
	if slices.ContainsFunc(i.Groups, func(g convert.PodGroup) bool { return g.Unsure }) {
		all = append(all, fmt.Sprintf("berth cannot tell from the files where the volumes of %s are. "+
			"If the first step shows one of its pods Pending, make this page again as that step says.", i))
	}
	return all
}

func claimNames(g convert.PodGroup) (names []string) {
	for _, s := range g.Stranded {
		names = append(names, s.Claim)
	}
	return names
}

package runbook

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/rule"
)

// overview writes section 1.
func (b *book) overview() string {
	var changes, after, why, open notes
	converters := map[string]bool{}
	for _, t := range b.all {
		where := ""
		if len(b.all) > 1 {
			where = t.name
		}
		if t.isGit() {
			changes.add(where, "The change goes through git, for "+describeDeployers(distinct(slices.Concat(t.deployers, t.followers)))+" to deploy.")
		}
		open.add(t.upgradeChore())
		for _, i := range t.items {
			changes.add(where, i.summary())
			after.add("", i.effects()...)
			open.add(where, i.chores()...)
			converters[i.Rule] = converters[i.Rule] || i.Converted
		}
	}
	for _, f := range b.Findings {
		where := ""
		if f.File != "" {
			where = fmt.Sprintf("%s:%d", f.File, f.Line)
		}
		switch {
		case followsFromFlags(f) && f.Severity != rule.Warning, isInTable(f):
		case hasCommand(f) && b.converts(f):
			f.Advice = "" // a step runs it
			why.add(where, describeFinding(f))
		case f.Fix || pointsHere(f):
			why.add(where, describeFinding(f))
		case f.Severity == rule.Warning:
			open.add(where, describeFinding(f))
		case converters[f.Rule] || f.Rule == classMove: // these note what the new version or class does otherwise
			after.add(where, describeFinding(f))
		}
	}
	everyPlace := func(all []string) string { return codeList(all, "and") }
	edits := "No file changes, but some pods cannot reach their volumes."
	if len(b.Edited) > 0 {
		edits = "berth edits " + firstFew(b.changedFiles()) + "."
	}
	if strands(b.Changes) && len(b.Edited) > 0 {
		edits += ` **Some pods will not reach their volumes**; see "Stranded volumes".`
	}
	return "## 1. What changes\n\n" + paragraphs(edits, changes.list(firstFew)) +
		titled("What behaves differently afterwards", after.list(firstFew)) +
		titled("What still needs a person", open.list(everyPlace)) + titled("Why", why.list(firstFew))
}

// notes are texts, each kept once with the places that it is about.
type notes struct {
	texts  []string
	places map[string][]string
}

func (n *notes) add(place string, texts ...string) {
	if n.places == nil {
		n.places = map[string][]string{}
	}
	for _, text := range texts {
		if _, seen := n.places[text]; !seen && text != "" {
			n.texts = append(n.texts, text)
		}
		n.places[text] = append(n.places[text], place)
	}
}

// list returns the notes as bullets, with their places as name words them.
func (n *notes) list(name func(places []string) string) string {
	var all []string
	for _, text := range n.texts {
		if places := slices.Compact(n.places[text]); places[0] != "" {
			text = name(places) + ": " + text
		}
		all = append(all, text)
	}
	return bullets(all)
}

func titled(title, list string) string {
	if list == "" {
		return ""
	}
	return "### " + title + "\n\n" + list + "\n"
}

// pointsHere reports whether a finding's advice is to make this plan.
func pointsHere(f Finding) bool { return strings.Contains(f.Advice, "berth runbook") }

// commandIntro stands before a command that ends a finding's advice.
const commandIntro = "run: "

func hasCommand(f Finding) bool { return strings.Contains(f.Advice, commandIntro) }

// converts reports whether a finding is one of the conversion, and steps apply every CheCluster that is converted.
func (b *book) converts(f Finding) bool {
	isLeft := func(t *target) bool { return t.has(func(i item) bool { return i.isRewritten() && !i.isApplied() }) }
	return f.Rule == "che-v2" && b.targets != nil && !slices.ContainsFunc(b.all, isLeft)
}

func describeFinding(f Finding) string {
	message, _, _ := strings.Cut(f.Message, "\n")
	if subject := words(f.Kind, strings.Trim(f.Namespace+"/"+f.Name, "/")); subject != "" {
		message = subject + ": " + message
	}
	text := escape(message) + "."
	// Further lines are YAML to paste, which a plan does not embed.
	switch advice, _, more := strings.Cut(f.Advice, "\n"); {
	case more:
		text += " `berth check` prints the YAML to use."
	case hasCommand(f):
		intro, command, _ := strings.Cut(advice, commandIntro)
		text += " " + escapeAround(capitalize(intro)) + commandIntro + Code(command)
	case advice != "" && !pointsHere(f):
		text += " " + escapeAround(capitalize(advice)) + "."
	}
	return text
}

// plainWord matches a sentence's first word unless it is a name, such as cheFlavor or spec.server.
var plainWord = regexp.MustCompile(`^[a-z]+[ ,]`)

func capitalize(sentence string) string {
	if !plainWord.MatchString(sentence) {
		return sentence
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

func (i item) summary() string {
	text := i.String()
	switch {
	case i.Created:
		return text + " is new."
	case i.Converted:
		text += " is converted to " + Code(i.Object.APIVersion) + "."
	case i.Fields == nil:
		return ""
	default:
		text += ":"
	}
	for _, f := range i.Fields {
		switch text += "\n  - " + Code(fieldName(f.Path)); {
		case f.Removed:
			text += " is removed"
		case f.Value != "":
			text += " becomes " + Code(f.Value)
		default:
			text += " is set"
		}
	}
	return text
}

func (i item) effects() (all []string) {
	for _, r := range i.rows {
		if r.effect != "" {
			all = append(all, r.effect)
		}
	}
	if i.movesLayout() {
		all = append(all, "Each CrownLabs CRD knows only one place for the selector, and **changing the CRD silently drops the other**. "+
			"Until the Templates are applied again, new instances may start on any node.")
	}
	return all
}

// chores returns what the steps leave undone.
func (i item) chores() (all []string) {
	switch {
	case i.method != byHand:
	case i.isGit():
		all = append(all, i.mergeChore())
	case i.Object.Root == nil && i.Release == nil:
		all = append(all, "No step covers "+Code(i.file())+", which has values whose effect berth could not render. Expect pods to restart when it is deployed, by a merge or by you.")
	case i.Object.Root == nil:
		all = append(all, "No step applies "+Code(i.Build)+", which berth could not build. Deploy it as you usually do.")
	case i.isOfChart() && len(i.unknown) > 0:
		all = append(all, i.String()+": "+i.unknownEffect()+" Find out before you upgrade.")
	case i.isOfChart() && i.advice() != "":
		all = append(all, i.String()+": "+i.advice())
	case i.isOfChart(): // its release has a chore
	case i.isPartial():
		all = append(all, i.String()+" is no whole object, so no step applies it. Give it to the tool that reads it, as in "+
			Code("chectl server:update --che-operator-cr-patch-yaml "+shellWord(i.file()))+".")
	case len(i.unknown) > 0:
		all = append(all, fmt.Sprintf("No step applies %s: %s Find out from its controller's documentation, then apply it yourself.", i, i.unknownEffect()))
	case i.advice() != "":
		all = append(all, fmt.Sprintf("No step applies %s: %s", i, i.advice()))
	default:
		all = append(all, fmt.Sprintf("No step applies %s, which holds a `${PLACEHOLDER}`. Deploy it with the tool that fills those in.", i))
	}
	for _, g := range i.Groups {
		if g.Stranded != nil && !i.canReplaceClaims(g) {
			all = append(all, fmt.Sprintf("%s: %s probably has its volume outside %s. If its pod is Pending, the claim must be made again, which loses what is on it: back that up first. %s",
				i, codeList(claimNames(g), "or"), codeList(g.Zones, "and"), i.keepData()))
		}
	}
	if slices.ContainsFunc(i.Groups, func(g compare.PodGroup) bool { return g.Unsure }) {
		all = append(all, fmt.Sprintf("berth cannot tell from the files where the volumes of %s are. "+
			"If the first step shows one of its pods Pending, make this page again as that step says.", i))
	}
	return all
}

func claimNames(g compare.PodGroup) (names []string) {
	for _, s := range g.Stranded {
		names = append(names, s.Claim)
	}
	return names
}

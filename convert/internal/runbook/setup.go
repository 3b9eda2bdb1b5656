package runbook

import (
	"fmt"
	"strings"
)

const (
	needsManifest = `: "${MANIFEST:?set it to the file that holds the manifests}"`
	needsWith     = `: "${WITH:?set it to the file for --with}"`
)

func (b *book) withText() string {
	return "Set `WITH` to a file that holds what `--with` read from " + codeList(b.WithStreams, "and") + "."
}

// setup writes the first block, for the steps in plans.
func (b *book) setup(plans string) string {
	text := []string{"Paste the blocks one at a time into one sh, bash or zsh session, in the folder where this page was made. " +
		"Each step stops at its first failure and refuses to run until the one before it has passed, so you can mend the cause and paste it again."}
	var lines []string
	if b.Streams != nil {
		text = append(text, "Set `MANIFEST` to a file that holds the manifests of "+codeList(b.Streams, "and")+
			". The steps migrate a copy, so carry the changes back to their source yourself.")
		lines = append(lines, needsManifest)
	}
	if b.WithStreams != nil {
		text = append(text, b.withText())
		lines = append(lines, needsWith)
	}
	context := `CONTEXT=${CONTEXT:-$(kubectl config current-context)}`
	if b.hasSeveralTargets() {
		context = `: "${CONTEXT:?set it to the kubectl context of that part}"`
		text = append(text, "**This input may serve several clusters.** Go through the page once for each, from this block on, with `TARGET` set to "+
			"one of the names that the block lists and `CONTEXT` to its kubectl context. The steps of the other parts do nothing.")
		lines = append(lines, b.chooseTarget()...)
	} else {
		text[0] += " They act on the current kubectl context, unless you set `CONTEXT`."
	}
	text = append(text, "To go on or roll back in a new session, first set `RESUME` to the backup folder that this block prints.")
	gitText, gitLines := b.gitSetup(plans)
	text[0] = words(append(text[:1:1], gitText...)...)
	lines = append(lines, context,
		`BACKUP=${RESUME:-$(mktemp -d "$HOME/berth-backup.XXXXXX")}`,
		`echo "Cluster: $CONTEXT. Backup folder: $BACKUP"`)
	lines = append(append(lines, gitLines...), "")

	bodies, glosses := functionsFor(plans)
	lines = append(lines, bodies...)
	if b.hasSeveralTargets() {
		lines = append(lines, b.fileFunctions()...)
	}
	glossary := ""
	if glosses != nil {
		glossary = "Of these functions:\n\n" + bullets(glosses)
	}
	return "## Set up the shell\n\n" + paragraphs(text...) + "```sh\n" + strings.Join(lines, "\n") + "\n```\n\n" + paragraphs(glossary)
}

// chooseTarget returns lines that refuse an unknown TARGET, and set PART for one that shares its steps.
func (b *book) chooseTarget() []string {
	lines := []string{`case "${TARGET:?set it to the part to upgrade}" in`}
	var alone []string
	for n, p := range b.parts {
		if len(p.targets) == 1 {
			alone = append(alone, p.targets[0])
		} else {
			lines = append(lines, fmt.Sprintf("  %s) PART=%d ;;", wrap(p.targets, " | "), n+1))
		}
	}
	if len(alone) < len(b.targets) {
		lines = append([]string{"PART=''"}, lines...)
	}
	if alone != nil {
		lines = append(lines, "  "+wrap(alone, " | ")+") ;;")
	}
	return append(lines, `  *) echo "STOP: this page has no part $TARGET" >&2; false ;;`, "esac")
}

package runbook

import "strings"

// needsSteps is false if all that changes for the target is left to a person.
func (t *target) needsSteps() bool {
	return t.isGit() || t.has(item.isApplied) || t.has(item.strands) || compact(beyond(t)) != nil
}

// filesOnly is the whole plan if no target needs steps.
func (b *book) filesOnly() string {
	text := []string{"No step of this plan touches a cluster."}
	var lines []string
	if b.Streams != nil {
		text = append(text, "Set `MANIFEST` to a file that holds the manifests of "+codeList(b.Streams, "and")+", and carry its changes back to their source yourself.")
		lines = append(lines, needsManifest)
	}
	if b.WithStreams != nil {
		text = append(text, b.withText())
		lines = append(lines, needsWith)
	}
	text = append(text, "Migrate the files, then see to what still needs a person.")
	lines = append(lines, b.migrate("--write", `"$MANIFEST"`))
	return "## 2. The changes\n\n" + paragraphs(strings.Join(text, " ")) + "```sh\n" + strings.Join(lines, "\n") + "\n```\n\n"
}

package manifest

import (
	"regexp"
	"strings"
)

var (
	templateEndings = []string{".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".gotmpl", ".tftpl", ".erb"}
	// A template action where YAML expects a key or a value, not inside a string or comment.
	templateAction = regexp.MustCompile(`^[^#'"]*(\{\{|\{%|<%|%\{)`)
	blockHeader    = regexp.MustCompile(`[:-] +[|>][-+0-9]*\s*(#.*)?\s*$`)
	// What envsubst, Terraform, Jinja, Maven, sed scripts and the like fill in.
	gap      = regexp.MustCompile(`\{\{.*?\}\}|\{#.*?#\}|[$#]\{(?:[^{}\n]|\{[^{}\n]*\})+\}#?|\$\([^()\n]+\)|\$[A-Za-z_]\w*|@+[\w.-]+@+|%+\w+%+|__\w+__`)
	gapAlone = regexp.MustCompile(`(?m)^[ \t]*(?:` + gap.String() + `)[ \t]*\r?$`)
)

func (d *document) isTemplate() bool {
	if d.err != nil {
		return hasAction(d.text) || parsesOnceFilled(d.text)
	}
	// "name: {{ .Name }}" happens to parse, as a map whose key is a map.
	return d.root != nil && !d.scanned && strings.Contains(d.text, "{{") &&
		d.root.any(func(n *Node) bool { return n.IsMap() && len(n.kids()) > 0 && n.kids()[0].IsMap() })
}

// parsesOnceFilled reports whether placeholders are all that keeps text from being YAML.
func parsesOnceFilled(text string) bool {
	filled := gap.ReplaceAllString(gapAlone.ReplaceAllString(text, ""), "x")
	if filled == text {
		return false
	}
	_, err := parseYAML(filled, 1)
	return err == nil
}

// hasAction looks for a template action outside "|" and ">" blocks, where
// plain manifests keep templates for other programs.
func hasAction(text string) bool {
	blockIndent := -1
	for line := range strings.Lines(text) {
		indent := len(source(line).indent(0))
		if blockIndent >= 0 && (indent > blockIndent || strings.TrimSpace(line) == "") {
			continue
		}
		if templateAction.MatchString(line) {
			return true
		}
		if blockIndent = -1; blockHeader.MatchString(line) {
			blockIndent = indent
		}
	}
	return false
}

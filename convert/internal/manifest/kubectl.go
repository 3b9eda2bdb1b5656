package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	badSeparator = regexp.MustCompile(`^---[ \t]*[^#\s]`)
	hasKey       = regexp.MustCompile(`^[^\n]*:`)
	notFinite    = regexp.MustCompile(`(?i)^[-+]?\.(inf|nan)$`)
)

// compareWithKubectl reports valid YAML that kubectl refuses or reads otherwise.
// It leaves alone what is no Kubernetes object, such as Helm values.
func (f *File) compareWithKubectl(d *document) {
	if start := valueStart(d.text); d.skipped && hasKey.MatchString(d.text[start:]) && looksLikeManifest(f.Text) {
		line := d.line + strings.Count(d.text[:start], "\n")
		f.Warnings = append(f.Warnings, &SyntaxError{line, `kubectl, kustomize and berth skip what follows a "..." line, up to the next "---"`,
			`put a "---" line above a new object, or delete the "..." if this is part of the last one`})
	}
	if d.scanned || !d.root.Get("apiVersion").IsString() || !d.root.Get("kind").IsString() {
		return
	}
	err := separatorError(d)
	if err == nil && !d.isJSON {
		d.root.any(func(n *Node) bool {
			err = n.jsonError()
			return err != nil
		})
	}
	if err != nil {
		f.Errors, d.root = append(f.Errors, err), nil
	}
}

func separatorError(d *document) *SyntaxError {
	number := d.line
	for line := range strings.Lines(d.text) {
		if strings.HasPrefix(line, "---") && badSeparator.MatchString(line) {
			return &SyntaxError{number, `kubectl refuses a line that starts with "---" and has more than a comment`,
				"move the rest to the next line or, if the line is part of a value, indent it"}
		}
		number++
	}
	return nil
}

// jsonError says why kubectl cannot turn n itself into JSON, if it cannot.
func (n *Node) jsonError() *SyntaxError {
	if !n.IsMap() && !n.IsList() {
		return nil
	}
	for i, kid := range n.kids() {
		isKey, value := n.IsMap() && i%2 == 0, kid.target()
		switch {
		case isKey && value.kind == mergeKind:
			if slices.ContainsFunc(n.merged(), func(m *Node) bool { return !m.IsMap() }) {
				return &SyntaxError{kid.Line(), `kubectl merges only maps with "<<"`, "give it a map, an alias of one, or a list of those"}
			}
		case isKey && !value.IsScalar():
			return &SyntaxError{kid.Line(), "kubectl refuses a key that is " + value.Type(), "put the key in quotes"}
		case !isKey && value.kind == numberKind && isNotFinite(value.text()):
			return &SyntaxError{kid.Line(), fmt.Sprintf("kubectl refuses the number %s, which JSON lacks", value.text()), "put the value in quotes"}
		}
	}
	return nil
}

func isNotFinite(number string) bool {
	return len(number) <= len("-.inf") && strings.Contains(number, ".") && notFinite.MatchString(number)
}

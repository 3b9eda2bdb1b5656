package overlay

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

// variables are those that a Flux Kustomization fills in after the build. Only
// the literal ones are known; any other ${NAME} stays, and counts as unknown.
type variables struct {
	values map[string]string
	// complete means that none comes from a ConfigMap or Secret, so that defaults apply.
	complete bool
}

const optOut = flux + "/substitute"

var substitutePath = manifest.Path{"spec", "postBuild", "substitute"}

func variablesOf(deployer *manifest.Node) variables {
	values := stringMap(deployer.Get(substitutePath...))
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, "\n", "")
	}
	return variables{values, deployer.Get("spec", "postBuild", "substituteFrom").IsEmpty()}
}

func (v variables) expand(text string) string {
	if len(v.values) == 0 {
		return text
	}
	var b strings.Builder
	done := 0
	for u := range usesIn(text) {
		value, isSet := v.values[u.name]
		switch {
		case u.name == "":
			value = "${"
		case u.hasFallback && value == "" && (isSet || v.complete):
			value = u.fallback
		case !isSet:
			continue
		}
		b.Grow(len(text) - done)
		b.WriteString(text[done:u.start])
		b.WriteString(value)
		done = u.end
	}
	return b.String() + text[done:]
}

// usedIn returns a known variable that text refers to, or "".
func (v variables) usedIn(text string) string {
	for u := range usesIn(text) {
		if _, isSet := v.values[u.name]; isSet {
			return u.name
		}
	}
	return ""
}

func (d *deployment) hasVariables() bool {
	return d != nil && (len(d.variables.values) > 0 || d.parentFillsPatches())
}

func (d *deployment) parentFillsPatches() bool {
	return d.parent != nil && len(d.entries) > 0 && len(d.parent.variables.values) > 0
}

func mayUseVariable(text string) bool { return strings.Contains(text, "${") }

// fill returns an object of the build as d applies it. With nothing to fill in, that is n itself.
func (d *deployment) fill(n *manifest.Node) *manifest.Node {
	optsOut := n.Get("metadata", "annotations", optOut).Text() == "disabled" || n.Get("metadata", "labels", optOut).Text() == "disabled"
	if !d.hasVariables() || optsOut {
		return n
	}
	return d.filled(n)
}

func (d *deployment) filled(n *manifest.Node) *manifest.Node {
	switch {
	case !n.MayHold(mayUseVariable):
		return n
	case n.IsMap():
		m := map[string]any{}
		for e := range n.Members {
			m[d.expand(e.Key)] = d.filled(e.Value)
		}
		return manifest.NewNode(m)
	case n.IsList():
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, d.filled(item))
		}
		return manifest.NewNode(items)
	}
	text, filled := n.Text(), d.expand(n.Text())
	return d.repo.reread.Get([2]string{text, filled}, func() *manifest.Node { return manifest.NewNode(reread(text, filled)) })
}

// expand lets the parent go first on what the patches of d bring, as they are a part of its build.
func (d *deployment) expand(text string) string {
	if !mayUseVariable(text) {
		return text
	}
	if d.parent != nil && slices.ContainsFunc(d.entries, func(e *entry) bool { return e.file != nil && strings.Contains(e.file.Text, text) }) {
		text = d.parent.variables.expand(text)
	}
	return d.variables.expand(text)
}

// A word or URL that is longer than "false" reads as a string.
var word = regexp.MustCompile(`^[[:alpha:]][\w./:@,=-]{4,}[\w./-]$`)

// reread does as Flux does, which fills in the printed YAML and reads it again.
// kustomize prints no needless quotes, so "${COUNT}" can become a number.
func reread(text, filled string) any {
	if filled == text || word.MatchString(filled) {
		return filled
	}
	printed, _ := yaml.Marshal(text) // a string always has a YAML form
	if isQuoted := bytes.ContainsAny(printed[:1], `'"|>`); !isQuoted {
		f := &manifest.File{Name: "value.yaml", Data: []byte("value: " + filled + "\n")}
		if manifest.Read(f); len(f.Errors) == 0 && len(f.Objects()) == 1 {
			return f.Objects()[0].Root.Get("value")
		}
	}
	return filled
}

// anyText reports whether a key or a scalar in n passes test.
func anyText(n *manifest.Node, test func(string) bool) bool {
	for e := range n.Members {
		if test(e.Key) || anyText(e.Value, test) {
			return true
		}
	}
	return test(n.Text()) || slices.ContainsFunc(n.Items(), func(item *manifest.Node) bool { return anyText(item, test) })
}

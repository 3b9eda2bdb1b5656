package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// PathIgnoringCase returns keys as n spells them. kustomize decodes its own files
// with encoding/json, for which "Patches" is "patches". It sorts the keys first,
// so of two spellings the one that sorts last counts.
func PathIgnoringCase(n *manifest.Node, keys ...string) (path manifest.Path) {
	for _, key := range keys {
		key = spelling(n, key)
		path, n = append(path, key), n.Get(key)
	}
	return path
}

func spelling(n *manifest.Node, key string) (found string) {
	for e := range n.Members {
		if strings.EqualFold(e.Key, key) {
			found = max(found, e.Key)
		}
	}
	return cmp.Or(found, key)
}

// Field returns a value from one of kustomize's own files, whatever the case of its key.
func Field(n *manifest.Node, key string) *manifest.Node { return n.Get(spelling(n, key)) }

// StringMap returns the members of a map as text, or nil if it has none.
func StringMap(n *manifest.Node) map[string]string {
	if n.IsEmpty() {
		return nil
	}
	m := map[string]string{}
	for e := range n.Members {
		m[e.Key] = e.Value.Text()
	}
	return m
}

// AnyText reports whether a key or a scalar in n passes test.
func AnyText(n *manifest.Node, test func(string) bool) bool {
	for e := range n.Members {
		if test(e.Key) || AnyText(e.Value, test) {
			return true
		}
	}
	return test(n.Text()) || slices.ContainsFunc(n.Items(), func(item *manifest.Node) bool { return AnyText(item, test) })
}

// filled stands for what a template action gives.
const filled = "<templated>"

// An ApplicationSet or a chart fills in its template, patches included, before it is YAML.
var (
	action     = regexp.MustCompile(`\{\{.*?\}\}`)
	actionLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{[^}\n]*\}\}[ \t]*)+$`)
)

// HasAction reports whether text has a template's {{ }}.
func HasAction(text string) bool { return action.MatchString(text) }

// WithoutActions makes a template readable, and keeps its lines.
func WithoutActions(text string) string {
	return action.ReplaceAllLiteralString(actionLine.ReplaceAllString(text, ""), filled)
}

// IsFilledIn reports whether a deployer completes or decrypts text, which may then be anything.
func IsFilledIn(text string) bool {
	return HasAction(text) || strings.Contains(text, filled) || strings.HasPrefix(text, "ENC[") || manifest.HasPlaceholder(text)
}

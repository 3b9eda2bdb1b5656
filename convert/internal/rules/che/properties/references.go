package properties

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// A reference is a place in a CheCluster that uses a variable of the server.
type reference struct {
	variable string
	at       manifest.Path
}

// variableUse matches Kubernetes' $(NAME), Che's ${NAME}, and the $NAME that the
// shell fills in in JAVA_OPTS. The first branch skips $$(NAME), which is text.
var variableUse = regexp.MustCompile(`\$\$\(|\$[({]?(CHE_\w+)`)

// referencesIn searches all of spec, as the operator copies typed fields into
// variables too.
func referencesIn(c che.Cluster) (found []reference) {
	if !c.MayHold(manifest.Words{"$", "configMapKeyRef"}.AreIn) {
		return nil
	}
	var walk func(n *manifest.Node, at manifest.Path)
	walk = func(n *manifest.Node, at manifest.Path) {
		if text := n.Text(); strings.Contains(text, "$") {
			for _, use := range variableUse.FindAllStringSubmatch(text, -1) {
				if use[1] != "" {
					found = append(found, reference{use[1], slices.Clone(at)})
				}
			}
		}
		// The operator writes the property map to the ConfigMap "che".
		if ref := n.Get("configMapKeyRef"); ref.Get("name").Text() == "che" {
			found = append(found, reference{ref.Get("key").Text(), slices.Clone(at)})
		}
		for _, e := range n.Entries() {
			walk(e.Value, append(at, e.Key))
		}
		for i, item := range n.Items() {
			walk(item, at.Index(i))
		}
	}
	walk(c.Root.Get("spec"), append(make(manifest.Path, 0, 16), "spec"))
	return found
}

// referrer returns a place outside own that uses one of its variables, or nil.
func (m *migration) referrer(own legacy.Settings) manifest.Path {
	for _, r := range m.references {
		isUsed := slices.ContainsFunc(own, func(s legacy.Setting) bool { return s.Variable == r.variable && !s.Deletes })
		isInside := slices.ContainsFunc(own, func(s legacy.Setting) bool { return r.at.Under(s.At) })
		if isUsed && !isInside {
			return r.at
		}
	}
	return nil
}

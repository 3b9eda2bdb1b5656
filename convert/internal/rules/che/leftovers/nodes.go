package leftovers

import (
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// A nodeScan finds the settings in parsed YAML.
type nodeScan struct {
	// skip holds the values that che-properties has seen.
	skip  map[*manifest.Node]bool
	at    manifest.Path
	found []mention
}

func scanObject(o *manifest.Object) []mention {
	s := nodeScan{skip: map[*manifest.Node]bool{}}
	c, isCluster := che.AsCluster(o)
	root := o.Root
	if !isCluster {
		root = o.Input // the lines inside a rewritten inline patch are not the input's
	}
	for _, wrapped := range o.Outermost().Wrapped() { // each is scanned by itself
		s.skip[wrapped.Input] = true
	}
	if o.Kind != (manifest.Kind{}) {
		s.skip[root.Get("metadata")], s.skip[root.Get("status")] = true, true
	}
	if isCluster && o.File.Form == manifest.Plain && !o.File.Patch && !o.Encrypted() {
		// Their JAVA_OPTS may still set a property with -D.
		for _, setting := range legacy.SettingsOf(c) {
			if setting.Variable != "JAVA_OPTS" {
				s.skip[o.Get(setting.At)] = true
			}
		}
	}
	s.walk(root)
	if isCluster {
		// The dashboard and the registries read variables of the same names.
		s.found = slices.DeleteFunc(s.found, func(m mention) bool { return m.common && isOtherComponent(m.at) })
	}
	return sortMentions(s.found)
}

func isOtherComponent(at manifest.Path) bool {
	return slices.ContainsFunc(at, func(step string) bool {
		return slices.ContainsFunc([]string{"dashboard", "devfileRegistry", "pluginRegistry", "gateway", "defaultComponents"},
			func(component string) bool { return strings.HasPrefix(step, component) })
	})
}

func (s *nodeScan) add(m mention) {
	m.at = slices.Clone(s.at)
	s.found = append(s.found, m)
}

func (s *nodeScan) addProperty(name string, value *manifest.Node, line int) {
	p := legacy.WithField(name)
	if m := (mention{name: name, property: p, line: line}); p != nil && m.take(value) {
		m.common = p.Common
		s.add(m)
	}
}

func (s *nodeScan) walk(n *manifest.Node) {
	if n.IsString() {
		s.scanString(n)
		return
	}
	for i, item := range n.Items() {
		if s.at = s.at.Index(i); !s.skip[item] {
			s.walk(item)
		}
		s.at = s.at[:len(s.at)-1]
	}
	if n.IsMap() {
		s.scanEntry(n)
	}
	for e := range n.Members {
		if s.skip[e.Value] || e.Key == "managedFields" || e.Key == lastAppliedKey || e.Key == "description" {
			continue
		}
		s.at = append(s.at, e.Key)
		s.addProperty(e.Key, e.Value, e.Line)
		if m, ok := chartMention(s.at, e.Value, e.Line); ok {
			s.add(m)
		}
		if !e.Value.IsString() || !strings.Contains(e.Key, ".") || !proseFile.MatchString(e.Key) {
			s.walk(e.Value)
		}
		s.at = s.at[:len(s.at)-1]
	}
}

// scanEntry looks at a map that has the property's name as a value: an env
// entry, a Helm parameter, a JSON patch operation, or the head of a ConfigMap.
func (s *nodeScan) scanEntry(n *manifest.Node) {
	value := n.Get("value")
	if name := n.Get("name"); name.IsString() && (value != nil || n.Get("valueFrom") != nil) {
		if m, ok := chartMention(strings.Split(name.Text(), "."), value, name.Line()); ok {
			s.add(m)
		} else if !strings.Contains(name.Text(), ".") {
			s.addProperty(name.Text(), value, name.Line())
		}
	}
	if pointer := n.Get("path"); pointer.IsString() && value != nil && n.Get("op").Text() != "test" {
		s.addProperty(path.Base(pointer.Text()), value, pointer.Line())
	}
	// The operator mounts such a ConfigMap or Secret as variables of the server.
	for e := range n.Get("metadata", "annotations").Members {
		if strings.HasPrefix(e.Key, "che.eclipse.org/") && strings.HasSuffix(e.Key, "env-name") {
			s.addProperty(e.Value.Text(), mountedValue(n, e.Key), e.Line)
		}
	}
}

// mountedValue returns the data that the annotation "KEY_env-name" or, for the
// only key, "env-name" gives a name to.
func mountedValue(object *manifest.Node, annotation string) *manifest.Node {
	if key, ok := strings.CutSuffix(path.Base(annotation), "_env-name"); ok {
		return object.Get("data", key)
	}
	if data := object.Get("data").Entries(); len(data) == 1 {
		return data[0].Value
	}
	return nil
}

// scanString looks inside a string: an inline patch, a file in a ConfigMap, a
// generator's literal or a command line.
func (s *nodeScan) scanString(n *manifest.Node) {
	text := n.Text()
	hits := findNames(text)
	if hits == nil {
		return
	}
	if slices.Contains(s.at, "fieldPaths") { // the target of a kustomize replacement
		s.addProperty(text[hits[0].start:hits[0].end], nil, n.Line())
		return
	}
	var inner nodeScan
	for _, root := range parseEmbedded(text) {
		if !root.IsScalar() {
			inner.walk(root)
		}
	}
	if inner.found == nil {
		inner.found = scanText(text)
	}
	for _, m := range inner.found {
		if m.line += n.Line(); !n.IsLiteral() {
			m.line = n.Line()
		}
		s.add(m.alone()) // what parses as YAML need not be meant as YAML
	}
}

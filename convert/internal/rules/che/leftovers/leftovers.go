// Package leftovers is the rule of that name, which finds legacy Che properties
// in the places that berth does not edit.
package leftovers

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// Rule reports each legacy property that has a typed field, but is set in
// a place that berth does not edit. Release is the one that a flag names, if any.
func Rule(release che.Release) rule.Rule {
	return rule.Rule{
		ID:      legacy.LeftoversID,
		Doc:     "Report legacy Che properties that berth cannot edit, with the YAML to paste.",
		Default: "warns",
		Run: func(p *rule.Pass) {
			files := p.Files()
			scopes := make([][]scope, len(files))
			manifest.Parallel(len(files), func(i int) { scopes[i] = leftoversIn(p, files[i]) })
			for _, s := range slices.Concat(scopes...) {
				s.report(p, release)
			}
		},
	}
}

// A scope is an object, or a file that has none, with its mentions.
type scope struct {
	file     *manifest.File
	object   *manifest.Object
	mentions []mention
}

var (
	proseFile = regexp.MustCompile(`(?i)\.(md|markdown|mdx|adoc|asciidoc|rst|txt|html?)(\.[a-z0-9]+)?$`)
	envFile   = regexp.MustCompile(`(?i)(^|\.)(env|envrc|properties)($|\.)`)
	// Other text files, such as logs and program sources, only talk about properties.
	settingsFile = regexp.MustCompile(`(?i)\.(ya?ml|json|sh|bash|conf|cfg|ini|toml|tf|tfvars|hcl)(\.(in|template|example|sample|dist))?$|^(Docker|Container)file`)
	// What shows that a name such as CHE_HOST is meant for the server.
	serverContext = regexp.MustCompile(`customCheProperties|extraProperties|cheServer|cheImage|che-server|server-rhel|"name":"(che|codeready|devspaces)"`)
)

func leftoversIn(p *rule.Pass, f *manifest.File) []scope {
	name := path.Base(f.Path)
	if f.Role != manifest.Subject || proseFile.MatchString(name) && (f.Form != manifest.Plain || len(f.Errors) > 0 || f.Found) ||
		f.Form == manifest.Other && !envFile.MatchString(name) && !settingsFile.MatchString(name) {
		return nil
	}
	if f.Form == manifest.Template || f.Form == manifest.Other {
		return []scope{{file: f, mentions: scanText(f.Text)}}
	}
	objects := slices.DeleteFunc(f.Outline(), func(o *manifest.Object) bool { return o.Source != nil })
	scopes := make([][]scope, len(objects))
	manifest.Parallel(len(objects), func(i int) {
		o := objects[i]
		mayHold := o.MayHold
		if o.Changed() && o.Kind != che.CheCluster { // it is the input that is scanned
			mayHold = o.Input.MayHold
		}
		if !mayHold(func(text string) bool { return findNames(text) != nil }) {
			return
		}
		o.Load()
		for _, o := range manifest.WithWrapped(objects[i : i+1]) {
			if o.Source == nil && !p.Ignores(o) && !isOperatorOutput(p, o) {
				scopes[i] = append(scopes[i], scope{f, o, scanObject(o)})
			}
		}
	})
	return slices.DeleteFunc(slices.Concat(scopes...), func(s scope) bool { return s.mentions == nil })
}

var configMapKind, secretKind = manifest.Kind{Name: "ConfigMap"}, manifest.Kind{Name: "Secret"}

// isOperatorOutput reports whether che-operator generates o from a CheCluster.
func isOperatorOutput(p *rule.Pass, o *manifest.Object) bool {
	if slices.ContainsFunc(o.Root.Get("metadata", "ownerReferences").Items(), func(owner *manifest.Node) bool {
		return owner.Get("kind").Text() == che.CheCluster.Name
	}) {
		return true
	}
	if o.Kind != configMapKind || o.Name != "che" {
		return false
	}
	if strings.HasSuffix(o.Label("app.kubernetes.io/managed-by"), "-operator") {
		return true
	}
	// An export may have lost both marks; the old Helm chart never wrote this label.
	return o.Label("app.kubernetes.io/part-of") == "che.eclipse.org" && o.Annotation("che.eclipse.org/mount-as") == "" ||
		o.Root.Get("metadata", "uid").IsSet() && slices.ContainsFunc(p.Near(o, che.CheCluster), func(c *manifest.Object) bool { return c.Namespace == o.Namespace })
}

// text returns what to search for hints about the mentions.
func (s scope) text() string {
	if s.object != nil {
		return string(s.object.Root.JSON())
	}
	return s.file.Text
}

func (s scope) report(p *rule.Pass, release che.Release) {
	if s.mentions == nil {
		return
	}
	text := s.text()
	isForServer := slices.ContainsFunc(s.mentions, func(m mention) bool { return !m.common || slices.Contains(m.at, "configMapGenerator") }) ||
		envFile.MatchString(path.Base(s.file.Path)) || s.isKind(configMapKind, text) || serverContext.MatchString(text)
	isSecret := s.isKind(secretKind, text)
	mentions := slices.DeleteFunc(slices.Clone(s.mentions), func(m mention) bool { return m.common && !isForServer || s.file.Handled(m.line) })
	if s.isInstallerConfig(text) {
		s.reportInstallerConfig(p, mentions)
		return
	}
	if !release.IsKnown() {
		release = s.shownRelease(text)
	}
	if release.Sign != "" && release.HasOldEngine() {
		s.reportOldEngine(p, mentions, release)
		return
	}
	adviser := s.adviser(text, release)
	for _, m := range s.foldUnset(p, mentions) {
		// A Secret's values stay out of reports.
		readable := m.readable && !isSecret && !slices.Contains(m.at, "secretGenerator") && !strings.HasPrefix(m.value, "ENC[")
		name := m.name
		if legacy.WithField(name) == nil {
			name = fmt.Sprintf("%s, the old Che chart's value for %s,", name, legacy.EnvName(m.property.Name))
		}
		message := fmt.Sprintf("%s is set %s", name, s.place(m))
		if m.property.IsIgnoredBy(release) {
			message += "; Che ignores this property"
		}
		p.Report(rule.Finding{
			Severity: rule.Warning, File: s.file, Object: s.object, At: m.at, Line: m.line,
			Message: message, Advice: adviser.Advise(m.property, m.value, readable),
		})
	}
}

func (s scope) isKind(kind manifest.Kind, text string) bool {
	if s.object != nil {
		return s.object.Kind == kind
	}
	return strings.Contains(text, "kind: "+kind.Name)
}

var writtenStrategy = regexp.MustCompile(`pvcStrategy[\\"]*:[\s\\"']*([a-z-]+)`)

// adviser takes the version, strategy and delimiter from what lies near the mentions.
func (s scope) adviser(text string, release che.Release) legacy.Adviser {
	a := legacy.Adviser{Layout: che.V2, Release: release, Strategy: che.PerUser, Delimiter: ","}
	saysV2 := strings.Contains(text, che.CheCluster.Group+"/v2")
	if !saysV2 && (strings.Contains(text, che.CheCluster.Group+"/v1") || strings.Contains(text, "customCheProperties") || release.MayPrecede(che.V2Release)) {
		a.Layout = che.V1
	}
	if written := writtenStrategy.FindStringSubmatch(text); written != nil && written[1] == che.PerWorkspace ||
		slices.ContainsFunc(s.mentions, func(m mention) bool { return m.property.Name == legacy.StrategyProperty && m.value == che.PerWorkspace }) {
		a.Strategy = che.PerWorkspace
	}
	if strings.Contains(text, legacy.EnvName(legacy.DelimiterProperty)) || strings.Contains(text, legacy.DelimiterProperty) {
		a.Delimiter = ""
	}
	return a
}

// place says where a mention is, and why it is still there.
func (s scope) place(m mention) string {
	const untouched = ", which berth does not edit"
	switch o := s.object; {
	case s.file.Form == manifest.Template:
		return "in a template" + untouched
	case s.file.Form == manifest.Encrypted || o != nil && o.Encrypted():
		return "in a SOPS file, which only sops can edit"
	case s.file.Patch || slices.Contains(m.at, "patch") || slices.Contains(m.at, "patchesStrategicMerge"):
		return "in a patch that berth did not migrate"
	case slices.Contains(m.at, "configMapGenerator") || slices.Contains(m.at, "secretGenerator"):
		return "in a kustomize generator" + untouched
	case che.IsValuesFile(s.file):
		return "in a values file" + untouched
	case o == nil || o.Kind == manifest.Kind{}:
		return "in a file that berth does not edit"
	}
	if c, ok := che.AsCluster(s.object); ok {
		if strings.HasPrefix(m.name, "che.") {
			return "among the Java options" + untouched
		}
		return fmt.Sprintf("in the wrong place: %s has its properties in %s and %s", c.Layout.Version, c.Layout.Properties, c.Layout.ServerEnv)
	}
	return "in a place that berth does not edit"
}

func sortMentions(found []mention) []mention {
	slices.SortStableFunc(found, func(a, b mention) int { return cmp.Or(a.line-b.line, strings.Compare(a.name, b.name)) })
	// An alias shows one line in several places.
	return slices.CompactFunc(found, func(a, b mention) bool { return a.line == b.line && a.name == b.name && a.value == b.value })
}

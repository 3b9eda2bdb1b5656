package leftovers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// What is obsolete as a whole gets one finding, not one for each key.

// These match YAML and JSON, but no line that is commented out.
var (
	installerFlavor = regexp.MustCompile(`(?m)^[^#\n]*\bCHE_FLAVOR"?:`)
	writtenVersion  = regexp.MustCompile(`(?m)^[^#\n]*?\b(cheImageTag|che-server)"?:[ "']*([\w.-]+)`)
	oldEngineSigns  = []struct {
		pattern *regexp.Regexp
		sign    string
	}{
		{regexp.MustCompile(`(?m)^[^#\n]*\b(cheFlavor|CHE_FLAVOR)"?[:=][ "']*codeready`), "the flavor codeready"},
		{regexp.MustCompile(`(?m)^[^#\n]*\bcodeready-workspaces/server-`), "the CodeReady image"},
	}
	engineOff     = regexp.MustCompile(`(?m)^[^#\n]*\bdevWorkspace"?:[\s{"]*enable"?:[ "']*false`)
	codeReadyName = regexp.MustCompile(`(?m)^[^#\n]*\bname"?:[ "']*codeready-workspaces["']?\s*($|[,}])`)
	retiredImage  = regexp.MustCompile(`(?m)^[^#\n]*\b((cheImageTag|che-server)"?:[ "']*nightly|che-keycloak:\w)`)
	laterField    = regexp.MustCompile(`\b(runningLimit|secondsOf\w+Idling)"?:`)
)

// shownRelease returns the release that the text around the mentions shows, if any.
func (s scope) shownRelease(text string) (r che.Release) {
	if s.object != nil {
		if c, ok := che.AsCluster(s.object); ok {
			return c.Release(r)
		}
	}
	if strings.Contains(text, che.CheCluster.Group+"/v2") || strings.Contains(text, "extraProperties") {
		return r
	}
	if version := writtenVersion.FindStringSubmatch(text); version != nil {
		if r = che.ReleaseInTag(version[1], version[2]); r.IsKnown() {
			return r
		}
	}
	for _, old := range oldEngineSigns {
		if old.pattern.MatchString(text) {
			return che.OldEngine(old.sign)
		}
	}
	switch {
	case laterField.MatchString(text): // an upgrade has left the signs below behind
	case engineOff.MatchString(text):
		return che.OldEngine("devWorkspace.enable: false")
	case retiredImage.MatchString(text):
		return che.OldEngine("an image that Che no longer builds")
	case codeReadyName.MatchString(text) && strings.Contains(text, che.CheCluster.Group+"/v1"):
		return che.OldEngine("the name codeready-workspaces")
	}
	return r
}

// isInstallerConfig reports whether the scope is the ConfigMap from which the
// operator took its settings before there was a CheCluster.
func (s scope) isInstallerConfig(text string) bool {
	return s.isKind(configMapKind, text) && strings.Contains(text, "che-operator") && installerFlavor.MatchString(text)
}

func (s scope) reportInstallerConfig(p *rule.Pass, mentions []mention) {
	s.reportTogether(p, slices.DeleteFunc(mentions, mention.isUnset),
		"this ConfigMap configured an operator that had no CheCluster yet, and today's does not read it; it sets %s",
		"delete it if that installer is out of use; otherwise carry the values over to a CheCluster when you upgrade")
}

func (s scope) reportOldEngine(p *rule.Pass, mentions []mention, release che.Release) {
	s.reportTogether(p, slices.DeleteFunc(mentions, mention.isUnset),
		strings.ReplaceAll(release.Source(), "%", "%%")+"; after an upgrade, a typed field must take over from %s",
		"change nothing until then; with --che-release and the new release, berth prints the YAML to paste")
}

// foldUnset reports the mentions with no value as one, if there are several,
// and returns those that are still to report.
func (s scope) foldUnset(p *rule.Pass, mentions []mention) []mention {
	unset := slices.DeleteFunc(slices.Clone(mentions), func(m mention) bool { return !m.isUnset() })
	if len(unset) < 2 {
		return mentions
	}
	s.reportTogether(p, unset, "these legacy properties have no value: %s", "there is nothing to migrate, so delete them")
	return slices.DeleteFunc(mentions, mention.isUnset)
}

// reportTogether makes one finding of the mentions, whose names fill in format.
func (s scope) reportTogether(p *rule.Pass, mentions []mention, format, advice string) {
	var names []string
	for _, m := range mentions {
		if !slices.Contains(names, m.name) {
			names = append(names, m.name)
		}
	}
	if names != nil {
		p.Report(rule.Finding{
			Severity: rule.Warning, File: s.file, Object: s.object, At: mentions[0].at, Line: mentions[0].line,
			Message: fmt.Sprintf(format, strings.Join(names, ", ")), Advice: advice,
		})
	}
}

func (m mention) isUnset() bool { return m.readable && legacy.IsUnset(m.value) }

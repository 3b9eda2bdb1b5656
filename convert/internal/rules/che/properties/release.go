package properties

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

// leaveToOldEngine reports, in one finding, the properties that would move if
// the object did not show an engine that still reads them.
func (m *migration) leaveToOldEngine() {
	var names []string
	var at manifest.Path
	for _, s := range m.settings {
		switch {
		case s.Property == nil:
			m.comment(s) // no release reads a misspelt name
		case s.Property.Moves() && !s.Deletes && !slices.Contains(names, s.Variable):
			if at == nil {
				at = s.At
			}
			names = append(names, s.Variable)
		}
	}
	if names != nil {
		m.report(rule.Finding{
			Severity: rule.Warning, At: at,
			Message: fmt.Sprintf("%s, so berth leaves what that reads: %s", m.release.Source(), strings.Join(names, ", ")),
			Advice:  "when you upgrade, migrate with --to v2, or name the release that will read this with --che-release",
		})
	}
}

// noteAssumedRelease says what the fixes of a v1 object rest on, since every
// release reads v1.
func (m *migration) noteAssumedRelease() {
	first := slices.IndexFunc(m.findings, func(f rule.Finding) bool { return f.Fix != nil })
	if m.IsV2() || m.release.IsKnown() || first < 0 {
		return
	}
	m.report(rule.Finding{
		At:      specRoot,
		Message: fmt.Sprintf("nothing shows which release reads this v1 object, so the fixes assume the newest, Che 7.%d", che.NewestRelease),
		Advice:  "if yours is older, name it with --che-release",
	})
}

// upgradeAdvice is for a property whose field is too new for r.
func upgradeAdvice(r che.Release) string {
	switch {
	case r.Sign != "":
		return "run berth again when you have upgraded, or name the release that will read this with --che-release"
	case r.Min != r.Max:
		return "if your release has that field, give its Che release, 7.N, to --che-release"
	}
	return "run berth again when you have upgraded"
}

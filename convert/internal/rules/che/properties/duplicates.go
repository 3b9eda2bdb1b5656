package properties

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// reportHidden reports a duplicate key that hides a property from kubectl, and
// so from berth.
func (m *migration) reportHidden(texts *settingLines) bool {
	for _, twice := range m.Root.Duplicates() {
		isProperty := slices.ContainsFunc(m.settings, func(s legacy.Setting) bool {
			return twice.Under(s.At) && s.Property != nil && s.Property.Moves()
		})
		isHolder := m.Layout.Properties.Under(twice) || m.Layout.ServerEnv.Under(twice)
		if isProperty || isHolder && texts.between(m.File, m.Line(twice.Parent()), m.Line(twice)) {
			m.report(rule.Finding{
				Severity: rule.Error, At: twice, Causes: []rule.Cause{{Fault: rule.Invalid, At: twice}},
				Message: fmt.Sprintf("%s is written twice, and the last one hides a legacy setting in the other", twice),
				Advice:  "merge the two, then run berth again",
			})
		}
	}
	return len(m.findings) > 0
}

// settingLines finds, once for a file and only if asked, the lines that name a
// property which has a typed field.
type settingLines struct {
	files rule.Memo[*manifest.File, []int]
}

var variableName = regexp.MustCompile(`\bCHE_\w+`)

// between reports whether one of these lines names such a property.
func (s *settingLines) between(f *manifest.File, first, last int) bool {
	lines := s.files.Get(f, func() (lines []int) {
		for i, line := range strings.Split(f.Text, "\n") {
			line, _, _ = strings.Cut(" "+line, " #")
			if slices.ContainsFunc(variableName.FindAllString(line, -1), func(name string) bool { return legacy.WithField(name) != nil }) {
				lines = append(lines, i+1)
			}
		}
		return lines
	})
	i, _ := slices.BinarySearch(lines, first)
	return i < len(lines) && lines[i] <= last
}

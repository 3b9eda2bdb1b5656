package properties

import (
	"fmt"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// misplacedIn are the blocks of a v2 object where people who follow the v1
// documentation put its placement fields.
var misplacedIn = che.SpecPaths("server", "components.cheServer", "devEnvironments")

// moveMisplaced moves a v1 placement field that was typed into a v2 object.
func (m *migration) moveMisplaced(from, to manifest.Path, form legacy.Form) {
	value, typed := m.Get(from), m.typed(to)
	if value == nil {
		return
	}
	f := rule.Finding{At: from, Message: fmt.Sprintf("%s is a v1 field, which the API server drops from a v2 object", from)}
	move := manifest.Move(m.Object, from, to).Prune(specRoot)
	_, err := form.Read(string(value.JSON()))
	switch agrees := form.Same(value, typed); {
	case value.IsEmpty():
		f.Advice, f.Fix = "it is empty, and is removed", []manifest.Edit{manifest.Delete(m.Object, from).Prune(specRoot)}
	case value.IsScalar():
		f.Severity, f.Advice = rule.Error, fmt.Sprintf("move it to %s, and write it there as YAML, not as %s", to, value.Type())
	case err != nil:
		f.Severity, f.Message, f.Advice = rule.Error, fmt.Sprintf("%s is not valid: %v", from, err), "correct it, then run berth again"
	case !typed.IsEmpty() && !agrees && m.Prefer == "":
		f = conflictFinding(from, from.String(), value, to, typed, true)
	case !typed.IsEmpty() && (agrees || m.Prefer == "typed"):
		f.Advice, f.Fix = fmt.Sprintf("it is removed, and %s stays", to), []manifest.Edit{move.As(typed)}
	default:
		f.Severity, f.Fix = rule.Warning, []manifest.Edit{move}
		f.Message += fmt.Sprintf("; as %s it will take effect", to)
		f.Advice = stillWanted(value)
		m.remember(to, value)
	}
	m.report(f)
}

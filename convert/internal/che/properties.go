package che

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// PropertyOptions are the flags of the rule che-properties.
type PropertyOptions struct {
	// Prefer is "typed" or "legacy" to settle a conflict, or "" to report it.
	Prefer     string
	KeepLegacy bool
	// Release is the N of the Che release 7.N, or 0 for the newest.
	Release int
}

// Properties moves the legacy properties of each CheCluster to the typed fields
// of its version, and reports those that cannot move.
func Properties(opts PropertyOptions) rule.Rule {
	return rule.Rule{
		ID:      "che-properties",
		Doc:     "Move a CheCluster's legacy server properties to typed fields.",
		Default: "migrates",
		Run: func(p *rule.Pass) {
			texts := &textMentions{}
			p.Each(p.Objects(ClusterKinds...), func(p *rule.Pass, o *manifest.Object) {
				c, ok := AsCluster(o)
				if !ok {
					return
				}
				m := &propertyMigration{Cluster: c, PropertyOptions: opts, settings: propertySettings(c)}
				if !m.reportHidden(texts) {
					m.run()
				}
				for _, f := range m.findings {
					p.Report(f)
				}
			})
		},
	}
}

// A propertyMigration is the work on one CheCluster.
type propertyMigration struct {
	Cluster
	PropertyOptions
	settings []propertySetting
	findings []rule.Finding
	// written holds the values that fixes so far give to fields.
	written map[string]*manifest.Node
	// strategyOpen is set if the storage strategy cannot be told.
	strategyOpen bool
}

func (m *propertyMigration) report(f rule.Finding) {
	if f.Rule == leftoversID && slices.Contains(rule.Ignored(m.Object), leftoversID) {
		return
	}
	f.Object = m.Object
	m.findings = append(m.findings, f)
}

func (m *propertyMigration) run() {
	if m.IsV2() {
		for _, block := range misplacedIn {
			m.moveMisplaced(block.Key("workspacePodNodeSelector"), V2.NodeSelector, selectorForm)
			m.moveMisplaced(block.Key("workspacePodTolerations"), V2.Tolerations, tolerationsForm)
		}
	}
	if len(m.settings) == 0 {
		return
	}
	var lists []propertyOutcome
	for i := range migratedProperties {
		p := &migratedProperties[i]
		own := selectSettings(m.settings, p.name)
		if own == nil {
			continue
		}
		out := m.migrate(own)
		if p.name == strategyProperty {
			m.strategyOpen = out.Severity == rule.Error || out.Rule == leftoversID
		}
		if p.merging == allOrNone {
			lists = append(lists, out)
		} else if out.Message != "" {
			m.report(out.Finding)
		}
	}
	m.reportAuthorization(lists)
	m.tidy()
	for _, s := range m.settings {
		m.comment(s)
	}
}

// tidy adds to the last fix what only all of them together make needless.
func (m *propertyMigration) tidy() {
	var edits []manifest.Edit
	var last *rule.Finding
	for i, f := range m.findings {
		if f.Fix != nil {
			edits, last = append(edits, f.Fix...), &m.findings[i]
		}
	}
	if last != nil {
		last.Fix = append(last.Fix, dropBareContainer(m.Cluster, edits)...)
	}
}

// reportAuthorization lets the lists move only if all of them can: the typed
// object would overwrite one that stayed behind, and a deny list would be lost.
func (m *propertyMigration) reportAuthorization(lists []propertyOutcome) {
	stuck := slices.IndexFunc(lists, func(o propertyOutcome) bool { return o.stays })
	delimiters := selectSettings(m.settings, delimiterProperty)
	for _, out := range lists {
		switch {
		case stuck >= 0 && out.Fix != nil:
			out.Finding = rule.Finding{
				Severity: rule.Warning, At: out.At,
				Message: fmt.Sprintf("%s stays, because the authorization lists move together or not at all", out.variable),
				Advice:  fmt.Sprintf("settle %s, then run berth again", lists[stuck].variable),
			}
		case out.Fix != nil && !m.KeepLegacy:
			// The operator chooses the delimiter for the lists that it writes.
			out.Fix, delimiters = append(out.Fix, m.deletions(delimiters, nil)...), nil
		}
		if out.Message != "" {
			m.report(out.Finding)
		}
	}
}

// comment reports a setting that is never edited, if there is anything to say.
func (m *propertyMigration) comment(s propertySetting) {
	f := rule.Finding{Severity: rule.Warning, At: s.at}
	switch p := s.property; {
	case s.deletes:
		return
	case p == nil:
		right := intendedVariable(s.variable)
		if right == "" {
			return
		}
		f.Message = fmt.Sprintf("Che does not know %s, so it has never had an effect; the name is spelt %s", s.variable, right)
		f.Advice = "correct the name if you want the setting, then run berth again; otherwise delete it"
		if propertyOf(right).standing == deadWithNoField {
			f.Advice = "delete it: Che no longer reads that property either"
		}
	case p.standing == deadWithNoField:
		f.Message = fmt.Sprintf("%s is dead: today's Che does not read it, and no field takes its place", s.variable)
		f.Advice = "delete it"
		if m.Release != 0 {
			f.Advice = fmt.Sprintf("delete it, unless 7.%d still needs it", m.Release)
		}
	case p.standing == resemblesField:
		if winner, _ := selectSettings(m.settings, p.name).inForce(); !slices.Equal(winner.at, s.at) {
			return
		}
		f.Message = fmt.Sprintf("%s no longer does its job, and no field means quite the same", s.variable)
		f.Advice = m.adviser().advise(p, s.value.Text(), !s.indirect)
		if p.keep {
			f.Severity, f.Message = rule.Info, s.variable+" still acts, and stays"
		}
	default:
		return
	}
	m.report(f)
}

func (m *propertyMigration) adviser() propertyAdviser {
	return propertyAdviser{layout: m.Layout, release: m.Release, strategy: m.strategy(), delimiter: m.delimiter(), cluster: m.Object}
}

// delimiter returns what separates the names in an authorization list, or ""
// if that is not known.
func (m *propertyMigration) delimiter() string {
	own := selectSettings(m.settings, delimiterProperty)
	if own == nil || m.Release != 0 && m.Release < delimiterSince {
		return ","
	}
	s, rival := own.inForce()
	text := s.value.Text()
	if s.indirect || rival != nil || manifest.HasPlaceholder(text) || otherVariable.MatchString(text) {
		return ""
	}
	if text == "" || text == "NULL" {
		return ","
	}
	return text
}

// strategy returns the effective storage strategy after the fixes so far.
func (m *propertyMigration) strategy() string {
	strategy := effectiveStrategy(m.typed(m.Layout.PVCStrategy).Text())
	if strategy == "unique" { // v1 gave it the same fields as "common"
		return PerUser
	}
	return strategy
}

// typed returns the value of a field after the fixes so far.
func (m *propertyMigration) typed(path manifest.Path) *manifest.Node {
	if n, ok := m.written[strings.Join(path, ".")]; ok {
		return n
	}
	return m.Get(path)
}

func (m *propertyMigration) remember(path manifest.Path, value *manifest.Node) {
	if m.written == nil {
		m.written = map[string]*manifest.Node{}
	}
	m.written[strings.Join(path, ".")] = value
}

// misplacedIn are the blocks of a v2 object where people who follow the v1
// documentation put its placement fields.
var misplacedIn = specPaths("server", "components.cheServer", "devEnvironments")

// moveMisplaced moves a v1 placement field that was typed into a v2 object.
func (m *propertyMigration) moveMisplaced(from, to manifest.Path, form valueForm) {
	value, typed := m.Get(from), m.typed(to)
	if value == nil {
		return
	}
	f := rule.Finding{At: from, Message: fmt.Sprintf("%s is a v1 field, which the API server drops from a v2 object", from)}
	move := manifest.Move(m.Object, from, to).Prune(specRoot)
	_, err := form.read(string(value.JSON()))
	switch agrees := form.same(value, typed); {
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

// reportHidden reports a duplicate key that hides a property from kubectl, and
// so from berth.
func (m *propertyMigration) reportHidden(texts *textMentions) bool {
	for _, twice := range m.Root.Duplicates() {
		isProperty := slices.ContainsFunc(m.settings, func(s propertySetting) bool {
			return twice.Under(s.at) && s.property != nil && s.property.moves()
		})
		isHolder := m.Layout.Properties.Under(twice) || m.Layout.ServerEnv.Under(twice)
		if isProperty || isHolder && texts.between(m.File, m.Line(twice.Parent()), m.Line(twice)) {
			m.report(rule.Finding{
				Severity: rule.Error, At: twice,
				Message: fmt.Sprintf("%s is written twice, and the last one hides a legacy setting in the other", twice),
				Advice:  "merge the two, then run berth again",
			})
		}
	}
	return len(m.findings) > 0
}

// Package properties is the rule che-properties, which moves legacy server
// properties to typed fields.
package properties

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/legacy"
)

// Options are the flags of the rule che-properties.
type Options struct {
	// Prefer is "typed" or "legacy" to settle a conflict, or "" to report it.
	Prefer     string
	KeepLegacy bool
	// Release is the one that a flag names, if any.
	Release che.Release
}

// Rule moves the legacy properties of each CheCluster to the typed fields
// of its version, and reports those that cannot move.
func Rule(opts Options) rule.Rule {
	return rule.Rule{
		ID:             "che-properties",
		Doc:            "Move a CheCluster's legacy server properties to typed fields.",
		Default:        "migrates",
		Edits:          rule.Kinds{che.CheCluster},
		EmptyIsUnset:   rule.Kinds{che.CheCluster},
		NeverEmpty:     []manifest.Path{che.DevWorkspaceBlock},
		EditsFragments: true,
		Run: func(p *rule.Pass) {
			texts := &settingLines{}
			p.Each(p.Objects(che.ClusterKinds...), func(p *rule.Pass, o *manifest.Object) {
				c, ok := che.AsCluster(o)
				if !ok {
					return
				}
				m := &migration{Cluster: c, Options: opts, release: c.Release(opts.Release), settings: legacy.SettingsOf(c)}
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

// A migration is the work on one CheCluster.
type migration struct {
	che.Cluster
	Options
	release    che.Release
	settings   []legacy.Setting
	findings   []rule.Finding
	references []reference
	// written holds the values that fixes so far give to fields.
	written map[string]*manifest.Node
	// strategyOpen is set if the storage strategy cannot be told.
	strategyOpen bool
}

func (m *migration) report(f rule.Finding) {
	if f.Rule == legacy.LeftoversID && slices.Contains(rule.Ignored(m.Object), legacy.LeftoversID) {
		return
	}
	f.Object = m.Object
	m.findings = append(m.findings, f)
}

func (m *migration) run() {
	if m.IsV2() {
		for _, block := range misplacedIn {
			m.moveMisplaced(block.Key("workspacePodNodeSelector"), che.V2.NodeSelector, legacy.SelectorForm)
			m.moveMisplaced(block.Key("workspacePodTolerations"), che.V2.Tolerations, legacy.TolerationsForm)
		}
	}
	if len(m.settings) == 0 {
		return
	}
	if m.release.Sign != "" && m.release.HasOldEngine() {
		m.leaveToOldEngine()
		return
	}
	m.references = referencesIn(m.Cluster)
	var lists []outcome
	for i := range legacy.Migrated {
		p := &legacy.Migrated[i]
		own := legacy.Select(m.settings, p.Name)
		if own == nil {
			continue
		}
		out := m.migrate(own)
		if p.Name == legacy.StrategyProperty {
			m.strategyOpen = out.Severity == rule.Error || out.Rule == legacy.LeftoversID || m.referrer(own) != nil && !m.KeepLegacy
		}
		if p.Merging == legacy.AllOrNone {
			lists = append(lists, out)
		} else if out.Message != "" {
			m.report(out.Finding)
		}
	}
	m.reportAuthorization(lists)
	m.tidy()
	m.noteAssumedRelease()
	for _, s := range m.settings {
		m.comment(s)
	}
}

// tidy adds to the last fix what only all of them together make needless.
func (m *migration) tidy() {
	if m.Get(che.V2.ServerEnv) == nil {
		return
	}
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
func (m *migration) reportAuthorization(lists []outcome) {
	stuck := slices.IndexFunc(lists, func(o outcome) bool { return o.stays })
	delimiters := legacy.Select(m.settings, legacy.DelimiterProperty)
	if m.referrer(delimiters) != nil {
		delimiters = nil
	}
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
func (m *migration) comment(s legacy.Setting) {
	f := rule.Finding{Severity: rule.Warning, At: s.At}
	switch p := s.Property; {
	case s.Deletes, m.referrer(legacy.Settings{s}) != nil:
		return
	case p == nil:
		right := legacy.IntendedVariable(s.Variable)
		if right == "" {
			return
		}
		f.Message = fmt.Sprintf("Che does not know %s, so it has never had an effect; the name is spelt %s", s.Variable, right)
		f.Advice = "correct the name if you want the setting, then run berth again; otherwise delete it"
		if legacy.Lookup(right).Standing == legacy.DeadWithNoField {
			f.Advice = "delete it: Che no longer reads that property either"
		}
	case p.Standing == legacy.DeadWithNoField:
		f.Message = fmt.Sprintf("%s is dead: today's Che does not read it, and no field takes its place", s.Variable)
		f.Advice = "delete it"
		if m.release.IsKnown() {
			f.Advice = fmt.Sprintf("delete it, unless %s still needs it", m.release.Name)
		}
	case p.Standing == legacy.ResemblesField:
		if winner, _ := legacy.Select(m.settings, p.Name).InForce(); !slices.Equal(winner.At, s.At) || m.release.HasOldEngine() {
			return
		}
		f.Message = fmt.Sprintf("%s no longer does its job, and no field means quite the same", s.Variable)
		f.Advice = m.adviser().Advise(p, s.Value.Text(), !s.Indirect)
		if p.Keep {
			f.Severity, f.Message = rule.Info, s.Variable+" still acts, and stays"
		}
	default:
		return
	}
	m.report(f)
}

func (m *migration) adviser() legacy.Adviser {
	return legacy.Adviser{Layout: m.Layout, Release: m.release, Strategy: m.strategy(), Delimiter: m.delimiter(), Cluster: m.Object}
}

// delimiter returns what separates the names in an authorization list, or ""
// if that is not known.
func (m *migration) delimiter() string {
	own := legacy.Select(m.settings, legacy.DelimiterProperty)
	if own == nil || m.release.MayPrecede(legacy.DelimiterSince) {
		return ","
	}
	s, conflicting := own.InForce()
	text := s.Value.Text()
	if s.Indirect || conflicting != nil || manifest.HasPlaceholder(text) || legacy.HasOtherVariable(text) {
		return ""
	}
	if text == "" || text == "NULL" {
		return ","
	}
	return text
}

// strategy returns the effective storage strategy after the fixes so far.
func (m *migration) strategy() string {
	strategy := che.EffectiveStrategy(m.typed(m.Layout.PVCStrategy).Text())
	if strategy == "unique" { // v1 gave it the same fields as "common"
		return che.PerUser
	}
	return strategy
}

// typed returns the value of a field after the fixes so far.
func (m *migration) typed(path manifest.Path) *manifest.Node {
	if n, ok := m.written[strings.Join(path, ".")]; ok {
		return n
	}
	return m.Get(path)
}

func (m *migration) remember(path manifest.Path, value *manifest.Node) {
	if m.written == nil {
		m.written = map[string]*manifest.Node{}
	}
	m.written[strings.Join(path, ".")] = value
}

// Package runbook words a comparison as a plan for a cluster that runs the old
// config. Each system has a file with a table of how its fields get there.
package runbook

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// An Upgrade is a migration, with how to run it again.
type Upgrade struct {
	Invocation
	Changes  []compare.Change
	Edited   []*manifest.File
	Findings []Finding
}

// An Invocation is a convert.Invocation.
type Invocation struct{ Flags, CheckFlags, Paths, Streams, WithStreams []string }

// A Finding is one as the report has it.
type Finding struct {
	Severity                    rule.Severity
	Rule, File, Message, Advice string
	Kind, Namespace, Name       string
	Line                        int
	Fix                         bool
}

// Markdown words the upgrade as a plan.
func Markdown(u Upgrade) string {
	if len(u.Edited) == 0 && !strands(u.Changes) {
		return "Nothing to do: berth has no change to make to this input.\n"
	}
	b := newBook(u)
	var plans strings.Builder
	for n, p := range b.parts {
		b.write(&plans, p, n+1)
	}
	page := "# Upgrade plan\n\n" + b.overview()
	if b.parts == nil {
		page += b.filesOnly()
	} else {
		page += b.setup(plans.String()) + plans.String()
	}
	return strings.TrimSuffix(page, "\n")
}

// A book is a runbook that is being written.
type book struct {
	Upgrade
	// targets are those of all that need steps.
	all, targets []*target
	gitTargets   int
	// commitsUnplanned means that the files hold edits for a target that has no steps.
	commitsUnplanned bool
	parts            []*part

	steps int            // written so far
	said  map[string]int // the first step with each text
}

// A part is the steps of one target, or of several that differ only in their folder.
type part struct {
	targets  []string
	sections []section
}

type section struct {
	title, text string
	steps       []step
}

const backupTitle, rollbackTitle = "Backup", "Rollback"

// sections returns the plan for one target.
func (b *book) sections(t *target) []section {
	if t.isGit() {
		return b.gitSections(t)
	}
	return []section{
		{"Stranded volumes", strandedVolumes(t), nil},
		{"Checks before starting", "", []step{b.check(t)}},
		{backupTitle, "", compact([]step{b.backup(t)})},
		{"The changes", "", compact(b.changes(t))},
		{"What an existing cluster needs beyond that", "", compact(beyond(t))},
		{rollbackTitle, irreversible(t), compact([]step{b.rollback(t), moveBack(t)})},
	}
}

func newBook(u Upgrade) *book {
	b := &book{Upgrade: u, all: splitTargets(u.Changes), said: map[string]int{}}
	b.targets = slices.DeleteFunc(slices.Clone(b.all), func(t *target) bool { return !t.needsSteps() })
	b.surveyGit()
	byPlan := map[string]*part{}
	for _, t := range b.targets {
		sections := b.sections(t)
		plan := fmt.Sprint(sections)
		if byPlan[plan] == nil {
			byPlan[plan] = &part{sections: sections}
			b.parts = append(b.parts, byPlan[plan])
		}
		byPlan[plan].targets = append(byPlan[plan].targets, t.name)
	}
	slices.SortStableFunc(b.parts, func(x, y *part) int { return len(y.targets) - len(x.targets) })
	return b
}

func (b *book) hasSeveralTargets() bool { return len(b.targets) > 1 }

// write writes the part with a number, from section 2 on.
func (b *book) write(out *strings.Builder, p *part, number int) {
	suffix, gate := "", ""
	if b.hasSeveralTargets() {
		suffix, gate = ": "+firstFew(p.targets), fmt.Sprintf(`[ "$TARGET" = %s ] || exit 0`, shellWord(p.targets[0]))
	}
	if len(p.targets) > 1 {
		gate = fmt.Sprintf(`[ "$PART" = %d ] || exit 0`, number)
	}
	heading, previous, backedUp := 1, 0, 0
	for _, section := range p.sections {
		if section.steps == nil && section.text == "" {
			continue
		}
		heading++
		fmt.Fprintf(out, "## %d. %s%s\n\n%s", heading, section.title, suffix, paragraphs(section.text))
		if section.title == rollbackTitle {
			previous = backedUp // it is most needed after a step has failed
		}
		for _, s := range section.steps {
			needed := previous
			if s.chained {
				needed = b.steps
			}
			b.steps++
			out.WriteString(b.sayOnce(s).markdown(b.steps, needed, gate))
			if s.confirm == "" {
				previous = b.steps
			}
		}
		if section.title == backupTitle {
			backedUp = previous
		}
	}
}

var bold = regexp.MustCompile(`\*\*[^*]+\*\*`)

// sayOnce points to an earlier step with the same long text. What is bold stays, as does all of a guarded step's text.
func (b *book) sayOnce(s step) step {
	const long = 80
	switch first := b.said[s.text]; {
	case len(s.text) < long || s.confirm != "":
	case first == 0:
		b.said[s.text] = b.steps
	default:
		s.text = words(append(bold.FindAllString(s.text, -1), fmt.Sprintf("See step %d.", first))...)
	}
	return s
}

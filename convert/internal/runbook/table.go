package runbook

import (
	"slices"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
)

// systems lists what berth can plan for. A change that none of their rows names is left to a person.
var systems = []system{moves, che, storage, m3db, crownLabs, workloads}

// A system is a table of fields, and what a plan needs besides if one of them changes.
type system struct {
	rows []row
	// check adds to the first step, which changes nothing.
	check func(s *step, items []item)
	// before must pass before anything is applied, and after waits for what was applied in place.
	before, after stepFor
}

type stepFor func(items []item) step

// A row says how a field that a rule changed reaches a running cluster.
type row struct {
	rules []string
	kind  string // as in "StatefulSet.apps"
	// paths are the fields, with "[]" for any list index. Each stands for all
	// that lies below it, and a field goes by the first row that has it.
	paths  []string
	method *method
	// effect is what happens to running pods, and lasting what no rollback undoes.
	effect, lasting string
	// advice is what the step warns of or, for byHand, what the person should do.
	advice string
	// unless returns the reason, if there is one, to leave an object to a person after all.
	unless func(item) string
}

// These paths stand for changes to a whole object.
const (
	created   = "metadata.name"
	converted = "apiVersion"
)

// A method is a way to give a changed object to a cluster that has the old one.
type method struct {
	phase phase
	apply func(item) step
	// undo adds to the rollback. It is nil if the change stays.
	undo func(item, *step)
	// settle returns the steps that the item's pods need once it is applied. If it is nil, their stranded claims are replaced.
	settle func(item) []step
	// transient objects may have finished and gone, and admission adds to them.
	transient bool
	// remove, if set, is the flag with which kubectl deletes the object, for Flux or Argo CD to make it again.
	remove string
}

// A phase is when a method runs. Of an object's fields, the one with the latest phase decides.
type phase int

const (
	untouched phase = iota // only its class changed
	install                // a new object, which others may need
	inPlace
	reinstall // an object that others need is made again
	recreate  // the field is immutable, but the object can be made again at no loss
	guarded   // the change loses something, so it waits for a confirmation
	manual
)

var (
	leaveAlone = &method{phase: untouched}
	byHand     = &method{phase: manual}
)

func (r *row) names(kind string, f compare.FieldChange) bool {
	if r.kind != kind || !slices.Contains(r.rules, f.Rule) {
		return false
	}
	return slices.ContainsFunc(r.paths, func(path string) bool { return isUnder(f.Path, path) })
}

func isUnder(field []string, path string) bool {
	steps := manifest.ParsePath(path)
	return len(field) >= len(steps) && slices.EqualFunc(field[:len(steps)], steps, func(got, want string) bool {
		return got == want || want == "[]" && isIndex(got)
	})
}

// lookUp returns, in the order of the tables, the rows for the fields of one
// object, and the fields that have none.
func lookUp(kind string, fields []compare.FieldChange) (rows []*row, unknown []compare.FieldChange) {
	unknown = slices.Clone(fields)
	for _, s := range systems {
		for n := range s.rows {
			r, before := &s.rows[n], len(unknown)
			unknown = slices.DeleteFunc(unknown, func(f compare.FieldChange) bool { return r.names(kind, f) })
			if len(unknown) < before {
				rows = append(rows, r)
			}
		}
	}
	return rows, unknown
}

// applies reports whether a step applies the item by one of the system's rows.
func (s system) applies(i item) bool {
	for n := range s.rows {
		if slices.Contains(i.rows, &s.rows[n]) {
			return i.isApplied()
		}
	}
	return false
}

package rule

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Fault is something that several rules can see, each in its own words.
type Fault string

// Invalid is a value that cannot be used as it is written. Every error about a
// field counts as saying so.
const Invalid Fault = "invalid"

// NoSuchField is a field that its kind does not have.
const NoSuchField Fault = "no such field"

// A Cause is a fault in one place. Each rule reports all that it sees, and the
// driver drops a finding whose causes have been reported already.
type Cause struct {
	Fault Fault
	// Object is nil for the finding's own.
	Object *manifest.Object
	At     manifest.Path
}

// Reported remembers the causes of findings. Its zero value is ready to use.
type Reported struct{ byObject map[causeKey][]reportedCause }

// A causeKey holds the object as it was read, which is the same in every build.
type causeKey struct {
	fault Fault
	input *manifest.Node
}

type reportedCause struct {
	at       manifest.Path
	rule     string
	severity Severity
}

var ranks = map[Severity]int{Warning: 1, Error: 2}

// Exceeds reports whether s is graver than other.
func (s Severity) Exceeds(other Severity) bool { return ranks[s] > ranks[other] }

func (c Cause) key(f Finding) causeKey {
	o := cmp.Or(c.Object, f.Object)
	if o == nil {
		return causeKey{fault: c.Fault}
	}
	return causeKey{c.Fault, cmp.Or(o.Input, o.Root)}
}

// Add records f, unless it is a repeat: it has no fix, and other rules have
// reported each of its causes with at least its severity.
func (r *Reported) Add(f Finding) (added bool) {
	isNew := func(c Cause) bool {
		return !slices.ContainsFunc(r.byObject[c.key(f)], func(old reportedCause) bool {
			return old.rule != f.Rule && old.at.Overlaps(c.At) && ranks[old.severity] >= ranks[f.Severity]
		})
	}
	if len(f.Causes) > 0 && len(f.Fix) == 0 && !slices.ContainsFunc(f.Causes, isNew) {
		return false
	}
	if r.byObject == nil {
		r.byObject = map[causeKey][]reportedCause{}
	}
	causes := f.Causes
	if f.Severity == Error && len(f.At) > 0 {
		causes = append(slices.Clip(causes), Cause{Fault: Invalid, At: f.At})
	}
	for _, c := range causes {
		r.byObject[c.key(f)] = append(r.byObject[c.key(f)], reportedCause{c.At, f.Rule, f.Severity})
	}
	return true
}

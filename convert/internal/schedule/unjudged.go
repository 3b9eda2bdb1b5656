package schedule

import (
	"github.com/berth/berth/convert/internal/manifest"
)

const preferred = "preferredDuringSchedulingIgnoredDuringExecution"

// unchecked are the fields of a pod spec that bear on its node, but for which berth has no filter.
var unchecked = []struct {
	title string
	at    manifest.Path
	text  string
	// blocks means that it may keep the pod off a node.
	blocks bool
}{
	{"scheduling gates", manifest.Path{"schedulingGates"}, "the pod waits until a controller removes them", true},
	{"resource claims", manifest.Path{"resourceClaims"}, "the node must have the devices", true},
	{"preferred node affinity", manifest.Path{"affinity", "nodeAffinity", preferred}, "only a preference", false},
	{"preferred pod affinity", manifest.Path{"affinity", "podAffinity", preferred}, "only a preference", false},
	{"preferred anti-affinity", manifest.Path{"affinity", "podAntiAffinity", preferred}, "only a preference", false},
}

func uncheckedNotes(f *Fit) (notes []Note) {
	for _, field := range unchecked {
		if at := f.At.Key(field.at...); !f.Object.Get(at).IsEmpty() {
			notes = append(notes, Note{Origin{Title: field.title, Object: f.Object, At: at, Unknown: field.blocks}, field.text})
		}
	}
	if f.otherScheduler() != "" {
		name := f.SchedulerName
		notes = append(notes, Note{Origin{Title: "scheduler", Object: name.Object, At: name.At, Unknown: true}, name.Value + " may have rules of its own"})
	}
	return notes
}

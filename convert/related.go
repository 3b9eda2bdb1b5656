package convert

import (
	"encoding/json"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A RelatedObject is another object that a finding is about.
type RelatedObject struct {
	File   string    `json:"file"`
	Line   int       `json:"line"`
	Object ObjectRef `json:"object"`
}

// Related is a list of objects, and an array in JSON. It is no slice, so that a
// Finding can be compared with == and be the key of a map.
type Related struct{ objects *[]RelatedObject }

// All returns the list itself, not a copy.
func (r Related) All() []RelatedObject {
	if r.objects == nil {
		return []RelatedObject{}
	}
	return *r.objects
}

// MarshalJSON writes an array, also for the zero value.
func (r Related) MarshalJSON() ([]byte, error) { return json.Marshal(r.All()) }

// UnmarshalJSON reads an array.
func (r *Related) UnmarshalJSON(data []byte) error {
	var list []RelatedObject
	err := json.Unmarshal(data, &list)
	*r = newRelated(list)
	return err
}

func newRelated(list []RelatedObject) Related {
	if len(list) == 0 {
		return Related{}
	}
	return Related{&list}
}

func exportRelated(objects []*manifest.Object) Related {
	var list []RelatedObject
	for _, o := range objects {
		list = append(list, RelatedObject{o.File.Name, o.Line(nil), refTo(o)})
	}
	return newRelated(list)
}

// Names is a list of names, and an array in JSON. Like Related it is no slice.
type Names struct{ joined string }

const nameSeparator = "\x00"

func newNames(names []string) Names { return Names{strings.Join(names, nameSeparator)} }

// All returns the names.
func (n Names) All() []string {
	if n.joined == "" {
		return []string{}
	}
	return strings.Split(n.joined, nameSeparator)
}

// MarshalJSON writes an array, also for the zero value.
func (n Names) MarshalJSON() ([]byte, error) { return json.Marshal(n.All()) }

// UnmarshalJSON reads an array.
func (n *Names) UnmarshalJSON(data []byte) error {
	var names []string
	err := json.Unmarshal(data, &names)
	*n = newNames(names)
	return err
}

package manifest

import "slices"

// Charted are the values at a path, less those for the dependencies that were Absent.
type Charted struct {
	At     Path
	Absent []string
}

// IsCharted reports whether the effect of a value has been seen in what a chart renders.
func (o *Object) IsCharted(at Path) bool {
	return slices.ContainsFunc(o.Charted, func(c Charted) bool {
		return at.Under(c.At) && !slices.ContainsFunc(c.Absent, func(name string) bool { return slices.Contains(at, name) })
	})
}

package rule

import "github.com/berth/berth/convert/internal/manifest"

// A Coverage says what a rule made of one place, not what is wrong with it. It
// travels as a Finding, so that it is traced through builds to the line of a patch.
type Coverage struct {
	// Template is set for pods that were checked, and tells them from others of
	// their object. Against are the Nodes and pools that they were held against;
	// most templates share one list.
	Template string
	Against  *[]Candidate
	// ByShape means that it is no pod template, but a selector that looks like that of one.
	ByShape bool
	// Reason is set for a place that was not checked. With neither, the place is a
	// value that was read.
	Reason string
	// InText means that the place is a string. If that is a patch, its values may be read after all.
	InText bool
}

// A Candidate is a Node, or one of the pools of an object.
type Candidate struct {
	Object *manifest.Object
	Pool   string
}

// Cover records c for the place that f names, if the driver counts coverage.
func (p *Pass) Cover(f Finding, c Coverage) {
	if p.rule.CountsCoverage {
		f.Coverage, f.Message = &c, f.At.String()+c.Template+c.Reason
		p.Report(f)
	}
}

// Values returns the YAML documents that have no kind, such as a chart's values.
// A kustomize build has none.
func (x *Index) Values() []*manifest.Object { return x.values }

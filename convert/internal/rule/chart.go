package rule

import "github.com/berth/berth/convert/internal/manifest"

// A Chart is one release of a Helm chart, for a rule that asks what its values do.
type Chart struct {
	Release string
	// Layers are the values that the repository gives it, the weakest first.
	Layers []ValuesLayer
	// Objects are what it renders, before any post-renderer.
	Objects []*manifest.Node
	// Absent are the dependencies that berth lacks.
	Absent []string
	// Defaults returns the chart's own values, with those of each subchart as that has them.
	Defaults func() *manifest.Node
	// Render returns the output with one more layer, which may be nil. It is empty if that makes the chart fail.
	Render func(values *manifest.Node) string
	// Guessed means that nothing is known to deploy the chart with these values.
	Guessed bool
	// Deployer is the object that declares the release, if any does.
	Deployer *manifest.Object
}

// A ValuesLayer is one source of a chart's values.
type ValuesLayer struct {
	Values *manifest.Node
	// File is its path, if it is a file, which other releases may use too.
	File string
	// Locate returns where a value is written, and no file if that is not among the given ones.
	Locate func(manifest.Path) (*manifest.File, int)
}

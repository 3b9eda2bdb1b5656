// Package chart says what berth asks of Helm's engine, and what it gets back.
// The engine itself is not part of the library: see convert.Input.Helm.
package chart

import (
	"io/fs"
	"net/url"
	"strings"
)

// An Engine renders one release. It is called from several goroutines. What it
// cannot render it reports in the result, which nobody may change.
type Engine func(Request) *Result

// Required stands for a required value that is not given. berth's rules take it for a variable, whose value they cannot know.
const Required = "${REQUIRED}"

// A Source is where a chart is: a folder or an archive at Path in FS, the bytes of an
// Archive, or else a Remote. An engine may remember what it read for each *Source.
type Source struct {
	// FS also holds the chart's file:// dependencies. It follows symbolic links, and refuses what must not be read.
	FS      fs.FS
	Path    string
	Archive []byte
	Remote  Remote
}

// A Remote is a chart in a repository or a registry.
type Remote struct {
	// Repository is a URL, or "@NAME" for one that "helm repo add" has named.
	// With no Name it is the URL of the archive.
	Repository string
	Name       string
	// Version is a version, a range or an OCI digest. Empty means the newest.
	Version string
}

// Origin returns the repository without a password or a token that its URL may hold.
func (r Remote) Origin() string {
	u, err := url.Parse(r.Repository)
	if err != nil {
		return "a malformed URL"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return strings.TrimRight(u.String(), "/")
}

// String names the chart for a message, as in "redis 1.2.3 of https://charts.example".
func (r Remote) String() string {
	switch name := strings.TrimSpace(r.Name + " " + r.Version); {
	case r.Name == "":
		return r.Origin()
	case r.Repository == "":
		return name
	default:
		return name + " of " + r.Origin()
	}
}

// A Request is a chart and all that decides what it renders.
type Request struct {
	Source             *Source `json:"-"`
	Release, Namespace string
	// Defaults, if there are any, take the place of the chart's values.yaml.
	Defaults []Layer
	// Values are applied in order. Layers of one name are read once and share their
	// maps, so an assignment between two of them can outlast the second, as in Flux.
	Values []Layer
	// KubeVersion is by default the newest that the engine knows.
	KubeVersion string
	// APIVersions are served beside the built-in ones, as GROUP/VERSION or GROUP/VERSION/KIND.
	APIVersions []string
	// Mark has each value that one of these describes replaced by a marker of its own.
	Mark []Wanted
	// OnlyDefaults asks for Result.Defaults in place of the documents.
	OnlyDefaults bool
}

// A Form says how to read a Layer.
type Form int

// The last three are assignments to the layer's Key, as Helm's flags of those names make them.
const (
	YAML    Form = iota // Text is a values file
	InChart             // Text names a values file inside the chart
	Set
	SetString
	SetLiteral
)

// A Layer is one source of values.
type Layer struct {
	// Name is how a result refers to the layer.
	Name      string
	Form      Form
	Key, Text string
	// Optional forgives the absence of a file InChart.
	Optional bool
}

// A Wanted describes the values that a rendered field may have come from.
type Wanted struct {
	// Text is the value as a template prints it, and "null" for a null.
	Text string
	// Key, if set, is the last key of the value's path.
	Key string
}

// A Result is as much of a release as could be rendered.
type Result struct {
	// Documents are sorted by template. Hooks, tests and crds/ are among them.
	Documents []Document
	// Problems say why the release is not whole, or why Helm would refuse it.
	Problems []Problem
	// Lookups are the kinds that templates asked the cluster for. They got nothing.
	Lookups []string
	// Remotes are the remote charts that the release needs.
	Remotes []Use
	// Folders are those of the file:// dependencies, in the source's FS.
	Folders []string
	Marks   []Mark
	// Defaults is the chart's own values as JSON, with those of each subchart as that
	// has them. A subchart that is switched off has only "enabled": false.
	Defaults string
}

// A Document is one YAML document that a template made.
type Document struct {
	// Template is Helm's name for it, and File its path in the source's FS, if it is there.
	Template, File string
	Text           string
	// Helm3Differs is set if Helm 3 merges the values so that the template gives another text.
	Helm3Differs bool
}

// A Problem quotes no value.
type Problem struct {
	// Layer names the layer at fault, or File and Line the place in the source's FS.
	Layer  string
	File   string
	Line   int
	Reason string
	// Broken means that no values would cure it.
	Broken bool
	// Dependency names the one that is absent, if that is all. Imported means that the chart takes values from it.
	Dependency string
	Imported   bool
}

// A Use is a remote chart that a release needs.
type Use struct {
	Remote
	// Found is the version that was rendered, or "" if the chart is not at hand.
	Found string
}

// A Mark says which value a marker took the place of.
type Mark struct {
	Marker string
	// Of is the index of the Wanted that describes the value.
	Of int
	// The value is in the Layer of this name, or else among a chart's defaults: in
	// File of the source's FS or, with neither, in an archive.
	Layer, File string
	// Path leads to the value. A step is a key or, written "[2]", an index. An assignment has none.
	Path []string
	// Line counts from 1, if the value is only a part of the text at Path.
	Line int
}

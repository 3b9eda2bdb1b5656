package convert

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/berth/berth/convert/chart"
	"github.com/berth/berth/convert/internal/manifest"
)

// MaxFileSize is the size in bytes above which an input is refused.
const MaxFileSize = manifest.MaxSize

// Input is what a run reads.
type Input struct {
	// Files are checked and migrated.
	Files []File
	// With holds Nodes, volumes, CRDs and other objects that are only read.
	With []File
	// Disk, if set, is the file system that File.Path and Roots lead into. It
	// lets a run prove kustomize overlays, and is never written.
	Disk fs.FS
	// Roots are the folders of Disk to search for kustomizations, such as the
	// git repositories around Files.
	Roots []string
	// Helm, if set, renders charts. Without it, each release of a chart is counted as not rendered.
	Helm chart.Engine
	// Progress, if set, is called with the name of each step as it starts.
	Progress func(step string)
	// Immutable promises that the Data of the files never changes again. A run then
	// makes no copy of it, and its result may share that memory.
	Immutable bool
}

// A File is one input: YAML or JSON, in UTF-8 or, with a byte-order mark, UTF-16.
type File struct {
	// Name is what findings call it.
	Name string
	Data []byte
	// Path is where it is in Input.Disk, if it is there.
	Path string
	// Found marks a file met in a folder. Unlike a file asked for by name, it
	// is passed over in silence if it is not a manifest.
	Found bool
	// Untracked names the file, or the folder above it, that git ignores or that
	// links out of the repository. Such a file is edited only if it is deployed.
	Untracked string
}

func (in Input) open(f File, role manifest.Role) *manifest.File {
	return &manifest.File{Name: f.Name, Path: cmp.Or(f.Path, filepath.ToSlash(f.Name)), Data: f.Data, Found: f.Found, Role: role, Immutable: in.Immutable}
}

// files returns the input, still to be read. The subjects come first.
func (in Input) files() (all []*manifest.File) {
	for _, f := range in.Files {
		all = append(all, in.open(f, manifest.Subject))
	}
	for _, f := range in.With {
		all = append(all, in.open(f, manifest.Context))
	}
	in.markCharts(all)
	return all
}

// markCharts marks the templates of Helm charts, which need not look like templates.
func (in Input) markCharts(files []*manifest.File) {
	given := map[string]bool{}
	for _, f := range files {
		given[f.Path] = true
	}
	exists := func(name string) bool {
		if given[name] || in.Disk == nil {
			return given[name]
		}
		_, err := fs.Stat(in.Disk, name)
		return err == nil
	}
	for _, f := range files {
		for dir := path.Dir(f.Path); dir != path.Dir(dir); dir = path.Dir(dir) {
			if path.Base(dir) == "templates" && exists(path.Join(path.Dir(dir), "Chart.yaml")) {
				f.Form = manifest.Template
			}
		}
	}
}

func (in Input) step(name string) {
	if in.Progress != nil {
		in.Progress(name)
	}
}

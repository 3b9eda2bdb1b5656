package helm

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/chart"
)

// A bundle is the files of a chart, as they go to a worker.
type bundle struct {
	// Dir is the chart's folder in the source's FS, if it is there.
	Dir       string
	Files     []*archive.BufferedFile
	Archive   []byte // in place of Files
	Subcharts []*bundle
}

// A source is a chart as it was read.
type source struct {
	bundle   *bundle // nil if there is nothing to render
	digest   digest
	problems []chart.Problem
	needs    []need
	folders  []string
}

// A need is a chart that had to be looked for: the source itself, or a dependency.
type need struct {
	name    string // under which a dependency can be disabled
	use     chart.Use
	problem chart.Problem
}

func (e *Engine) read(from *chart.Source) *source {
	s := &source{}
	switch {
	case from.FS != nil:
		r := newReader(from.FS)
		if s.bundle = r.chart(from.Path); s.bundle != nil && s.bundle.Archive == nil {
			e.addDependencies(s, r)
		}
		s.problems = r.problems
	case from.Archive != nil:
		s.bundle = &bundle{Archive: from.Archive}
	default:
		var n need
		s.bundle, n = e.fetch(from.Remote, "the chart")
		if s.needs = []need{n}; s.bundle != nil && s.bundle.Archive == nil {
			e.addDependencies(s, nil)
		}
	}
	if s.bundle != nil {
		hash := sha256.New()
		s.bundle.writeTo(hash)
		s.digest = digest(hash.Sum(nil))
	}
	return s
}

func (b *bundle) writeTo(w io.Writer) {
	fmt.Fprintf(w, "%q %d %d %d %s", b.Dir, len(b.Files), len(b.Subcharts), len(b.Archive), b.Archive)
	for _, f := range b.Files {
		fmt.Fprintf(w, "%q %d %s", f.Name, len(f.Data), f.Data)
	}
	for _, sub := range b.Subcharts {
		sub.writeTo(w)
	}
}

func (e *Engine) fetch(remote chart.Remote, what string) (*bundle, need) {
	n := need{use: chart.Use{Remote: remote}}
	b, version, err := e.store.open(remote)
	switch n.use.Found = version; {
	case err != nil:
		n.problem.Reason = fmt.Sprintf("%s %s is incomplete: %v", what, remote, err)
	case b == nil:
		n.problem.Reason = fmt.Sprintf("%s %s is not at hand", what, remote)
	}
	return b, n
}

// addDependencies does what "helm dependency build" would. Like it, it leaves those of subcharts alone.
// r is nil for a folder of the store, whose dependencies are all looked for there.
func (e *Engine) addDependencies(s *source, r *reader) {
	top := s.bundle
	var lock helmchart.Lock
	_ = yaml.Unmarshal(slices.Concat(top.file("Chart.lock"), top.file("requirements.lock")), &lock) // the worker reports it
	vendored := make([]*helmchart.Metadata, len(top.Subcharts))
	for i, sub := range top.Subcharts {
		vendored[i] = sub.metadata()
	}
	for _, d := range top.metadata().Dependencies {
		if d == nil {
			continue
		}
		fits := func(m *helmchart.Metadata) bool {
			return m.Name == d.Name && (d.Repository == "" || d.Version == "" || chartutil.IsCompatibleRange(d.Version, m.Version))
		}
		if slices.ContainsFunc(vendored, fits) {
			continue
		}
		var (
			sub *bundle
			n   need
		)
		if dir, isLocal := strings.CutPrefix(d.Repository, "file://"); r != nil && (isLocal || d.Repository == "") {
			if dir = path.Join(top.Dir, dir); isLocal && dir != top.Dir && r.exists(path.Join(dir, "Chart.yaml")) {
				sub, s.folders = r.chart(dir), append(s.folders, dir)
			} else {
				n.problem.Reason = fmt.Sprintf("the dependency %s is not in the repository", d.Name)
			}
		} else {
			remote := chart.Remote{Repository: strings.Replace(d.Repository, "alias:", "@", 1), Name: d.Name, Version: d.Version}
			for _, pin := range lock.Dependencies {
				if pin != nil && pin.Repository == d.Repository && fits(&helmchart.Metadata{Name: pin.Name, Version: pin.Version}) {
					remote.Version = pin.Version
				}
			}
			sub, n = e.fetch(remote, "the dependency")
		}
		if n.name = cmp.Or(d.Alias, d.Name); r != nil {
			n.problem.File = path.Join(top.Dir, "Chart.yaml")
		}
		n.problem.Dependency, n.problem.Imported = n.name, len(d.ImportValues) > 0
		s.needs = append(s.needs, n)
		if sub != nil {
			top.Subcharts, vendored = append(top.Subcharts, sub), append(vendored, sub.metadata())
		}
	}
}

func (b *bundle) file(name string) []byte {
	if i := slices.IndexFunc(b.Files, func(f *archive.BufferedFile) bool { return f.Name == name }); i >= 0 {
		return b.Files[i].Data
	}
	return nil
}

// metadata is empty for a damaged chart, which the worker reports.
func (b *bundle) metadata() *helmchart.Metadata {
	if b.Archive != nil {
		return archiveMetadata(bytes.NewReader(b.Archive))
	}
	return parseMetadata(b.file("Chart.yaml"), b.file("requirements.yaml"))
}

func parseMetadata(files ...[]byte) *helmchart.Metadata {
	var m helmchart.Metadata
	for _, data := range files {
		_ = yaml.Unmarshal(data, &m)
	}
	return &m
}

// archiveMetadata unpacks no more than it must: Helm puts Chart.yaml first.
func archiveMetadata(r io.Reader) *helmchart.Metadata {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return parseMetadata()
	}
	for files := tar.NewReader(io.LimitReader(unzipped, archive.MaxDecompressedChartSize)); ; {
		header, err := files.Next()
		if err != nil {
			return parseMetadata()
		}
		if _, name, _ := strings.Cut(header.Name, "/"); name == "Chart.yaml" {
			data, _ := io.ReadAll(files)
			return parseMetadata(data)
		}
	}
}

// A reader reads charts from a file system, as Helm's loader does from the disk.
type reader struct {
	fs       fs.FS
	budget   int64 // in bytes; it also ends a cycle of links
	problems []chart.Problem
}

func newReader(fsys fs.FS) *reader {
	return &reader{fs: fsys, budget: archive.MaxDecompressedChartSize}
}

func (r *reader) exists(name string) bool {
	_, err := fs.Stat(r.fs, name)
	return err == nil
}

func (r *reader) fail(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.problems = append(r.problems, chart.Problem{Reason: fmt.Sprintf("the chart's %s cannot be read: %v", path.Base(name), err)})
}

// chart returns nil if name cannot be read.
func (r *reader) chart(name string) *bundle {
	info, err := fs.Stat(r.fs, name)
	if err != nil {
		r.fail(name, err)
		return nil
	}
	if !info.IsDir() {
		if data, ok := r.file(name, info); ok {
			return &bundle{Archive: data}
		}
		return nil
	}
	rules := ignore.Empty()
	if data, err := fs.ReadFile(r.fs, path.Join(name, ignore.HelmIgnore)); err == nil {
		if rules, err = ignore.Parse(bytes.NewReader(data)); err != nil {
			r.fail(ignore.HelmIgnore, err)
			return nil
		}
	}
	rules.AddDefaults()
	b := &bundle{Dir: name}
	if r.walk(b, "", rules); r.budget < 0 {
		r.problems = []chart.Problem{{Reason: fmt.Sprintf("the chart is larger than Helm's limit of %d MiB, or has a cycle of links", archive.MaxDecompressedChartSize>>20)}}
		return nil
	}
	return b.nested()
}

func (r *reader) walk(b *bundle, below string, rules *ignore.Rules) {
	const costOfFolder, maxDepth = 16 << 10, 32
	if r.budget -= costOfFolder; strings.Count(below, "/") > maxDepth {
		r.budget = -1
	}
	entries, err := fs.ReadDir(r.fs, path.Join(b.Dir, below))
	if err != nil {
		r.fail(path.Join(b.Dir, below), err)
	}
	for _, entry := range entries {
		name := path.Join(below, entry.Name())
		full := path.Join(b.Dir, name)
		switch info, err := fs.Stat(r.fs, full); {
		case r.budget < 0:
			return
		case err != nil:
			if link, _ := entry.Info(); link == nil || !rules.Ignore(name, link) {
				r.fail(full, err)
			}
		case entry.Name() == ".git" || rules.Ignore(name, info):
		case info.IsDir():
			r.walk(b, name, rules)
		default:
			if data, ok := r.file(full, info); ok {
				b.Files = append(b.Files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
			}
		}
	}
}

func (r *reader) file(name string, info fs.FileInfo) (data []byte, ok bool) {
	err := errors.New("it is not a regular file")
	if r.budget -= info.Size(); r.budget < 0 {
		err = errors.New("it is too large")
	} else if info.Mode().IsRegular() {
		data, err = fs.ReadFile(r.fs, name)
	}
	if err != nil {
		r.fail(name, err)
	}
	return data, err == nil
}

// nested makes subcharts of the files in charts/, so that each keeps its folder.
func (b *bundle) nested() *bundle {
	own, folders := &bundle{Dir: b.Dir}, map[string]*bundle{}
	for _, f := range b.Files {
		inside, isBelow := strings.CutPrefix(f.Name, "charts/")
		folder, name, inFolder := strings.Cut(inside, "/")
		switch {
		case !isBelow:
			own.Files = append(own.Files, f)
		case strings.IndexAny(folder, "_.") == 0:
		case inFolder:
			if folders[folder] == nil {
				folders[folder] = &bundle{Dir: path.Join(b.Dir, "charts", folder)}
				own.Subcharts = append(own.Subcharts, folders[folder])
			}
			folders[folder].Files = append(folders[folder].Files, &archive.BufferedFile{Name: name, Data: f.Data})
		case path.Ext(folder) == ".tgz":
			own.Subcharts = append(own.Subcharts, &bundle{Archive: f.Data})
		}
	}
	for _, sub := range folders {
		*sub = *sub.nested()
	}
	return own
}

package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/tree"
)

// A Cluster says what one cluster is given. Its paths start from the folder of Config.Path.
type Cluster struct {
	Name string `json:"name,omitempty"`
	// Each is a path with {name} in it. There is a cluster for each file or
	// folder that matches, with that name in place of {name} in every field.
	Each string `json:"each,omitempty"`
	// With are the exports that describe this cluster alone.
	With []string `json:"with,omitempty"`
	// Destination picks one, if Deploy leads to several clusters: Argo CD's name
	// or server, or the name of Flux's kubeConfig Secret.
	Destination string `json:"destination,omitempty"`
	// KubeVersion is the one that charts see. By default it is that of the Nodes.
	KubeVersion string   `json:"kubeVersion,omitempty"`
	Deploy      []Deploy `json:"deploy,omitempty"`

	line int
}

// A Deploy is something that a cluster is given, and that berth follows to any depth.
type Deploy struct {
	// Path is a file, a folder, a kustomization or a chart.
	Path string `json:"path,omitempty"`
	// The rest is for a chart: the release's name and namespace, its values files in order, and what Helm's --set would give.
	Name      string            `json:"name,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Values    []string          `json:"values,omitempty"`
	Set       map[string]string `json:"set,omitempty"`

	set *manifest.Node // as it is written, with types and lines

	line int
}

const nameMark = "{name}"

var kubeVersion = regexp.MustCompile(`^v?1\.\d+($|\.\d)`)

func (c Cluster) validate() error {
	switch {
	case c.Name == "" && c.Each == "":
		return errors.New("a cluster needs a name, or each")
	case c.Each != "" && !strings.Contains(c.Each, nameMark):
		return fmt.Errorf("each must have %s in it, as in clusters/%[1]s", nameMark)
	case c.KubeVersion != "" && !kubeVersion.MatchString(c.KubeVersion):
		return fmt.Errorf("kubeVersion: %q is not a version such as 1.34", c.KubeVersion)
	case len(c.Deploy) == 0 || slices.ContainsFunc(c.Deploy, func(d Deploy) bool { return d.Path == "" }):
		return errors.New(`a cluster needs what it is given, as in "deploy: [{path: clusters/prod}]"`)
	}
	return nil
}

// A clusterReader finds the paths of the config's clusters on the disk.
type clusterReader struct {
	*tree.Tree
	disk   fs.FS
	config *manifest.File
	// exports are by their path, as several clusters may share one.
	exports map[string]*manifest.File
	files   []*manifest.File // those of exports that were not given
	absent  []string
}

// readClusters returns the clusters of the config. A given file that one of them names as an export becomes that.
func (pl *pipeline) readClusters(files []*manifest.File) (clusters []deploy.Declared, exports []*manifest.File, err error) {
	if len(pl.cfg.Clusters) == 0 {
		return nil, nil, nil
	}
	r := &clusterReader{Tree: tree.New(files, pl.configDisk(), nil), disk: pl.configDisk(), exports: map[string]*manifest.File{}}
	r.config = &manifest.File{Path: tree.Clean(cmp.Or(pl.cfg.Path, "config"))}
	r.config.Name = r.Name(r.config.Path)
	for _, c := range pl.cfg.Clusters {
		names, err := r.namesOf(c)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range names {
			absent := len(r.absent)
			declared, err := r.read(c, name)
			if err != nil {
				return nil, nil, err
			}
			if only := pl.cfg.OnlyClusters; len(only) > 0 && !slices.Contains(only, declared.Name) {
				r.absent = r.absent[:absent]
			}
			if slices.ContainsFunc(clusters, func(other deploy.Declared) bool { return other.Name == declared.Name }) {
				return nil, nil, r.at(c.line, "there is a cluster named %q already", declared.Name)
			}
			clusters = append(clusters, declared)
		}
	}
	pl.absentExports = r.absent
	return clusters, r.files, nil
}

func (r *clusterReader) at(line int, format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %s", r.config.Name, line, fmt.Sprintf(format, args...))
}

func (r *clusterReader) locate(ref string) string { return r.Join(path.Dir(r.config.Path), ref) }

// namesOf returns what {name} stands for, or one empty name.
func (r *clusterReader) namesOf(c Cluster) (names []string, err error) {
	if c.Each == "" {
		return []string{""}, nil
	}
	pattern := tree.Clean(path.Join(path.Dir(r.config.Path), c.Each))
	var matches []string
	if r.disk != nil {
		literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`).Replace(pattern)
		matches, _ = fs.Glob(r.disk, strings.ReplaceAll(literal, nameMark, "*")) // the pattern is well formed
	}
	named := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), regexp.QuoteMeta(nameMark), "([^/]+)") + "$")
	for _, match := range matches {
		// "clusters/{name}" is for folders, and not for the README beside them.
		m := named.FindStringSubmatch(match)
		if m != nil && strings.ReplaceAll(pattern, nameMark, m[1]) == match && m[1][0] != '.' && (!strings.HasSuffix(pattern, nameMark) || r.IsDir(match)) {
			names = append(names, m[1])
		}
	}
	if names == nil {
		return nil, r.at(c.line, "each: nothing matches %s", c.Each)
	}
	return names, nil
}

func (r *clusterReader) read(c Cluster, name string) (deploy.Declared, error) {
	fill := func(text string) string {
		if c.Each == "" {
			return text
		}
		return strings.ReplaceAll(text, nameMark, name)
	}
	declared := deploy.Declared{Name: cmp.Or(fill(c.Name), name), At: render.Place{File: r.config, Line: c.line}, Destination: fill(c.Destination), KubeVersion: c.KubeVersion}
	for _, d := range c.Deploy {
		found := r.locate(fill(d.Path))
		if !r.IsFile(found) && !r.IsDir(found) {
			return declared, r.missing(d.line, "path", fill(d.Path))
		}
		entry, err := r.entry(d, found, fill)
		if err != nil {
			return declared, err
		}
		declared.Entries = append(declared.Entries, entry)
	}
	for _, ref := range c.With {
		found := r.locate(fill(ref))
		names := []string{found}
		switch {
		case r.IsDir(found):
			names = tree.New([]*manifest.File{{Path: r.config.Path}}, r.disk, []string{found}).Below(found)
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !manifest.IsDataEnding(path.Ext(name)) })
		case !r.IsFile(found) && c.Each != "":
			r.absent = append(r.absent, r.Name(found))
			continue
		case !r.IsFile(found):
			return declared, r.missing(c.line, "with", ref)
		}
		for _, name := range names {
			f, err := r.export(name, name != found)
			if err != nil {
				return declared, r.at(c.line, "with: %v", err)
			}
			f.Clusters = slices.Compact(slices.Sorted(slices.Values(append(f.Clusters, declared.Name))))
			declared.With = append(declared.With, f)
		}
	}
	return declared, nil
}

func (r *clusterReader) entry(d Deploy, found string, fill func(string) string) (deploy.Entry, error) {
	e := deploy.Entry{Path: found, At: render.Place{File: r.config, Line: d.line}, Name: fill(d.Name), Namespace: fill(d.Namespace)}
	if (d.Name+d.Namespace != "" || len(d.Values)+len(d.Set) > 0) && !deploy.IsChart(r.Tree, found) {
		return e, r.at(d.line, "name, namespace, values and set are for a chart, and %s has no Chart.yaml", fill(d.Path))
	}
	for _, ref := range d.Values {
		name := r.locate(fill(ref))
		if !r.IsFile(name) {
			return e, r.missing(d.line, "values", fill(ref))
		}
		e.Values = append(e.Values, name)
	}
	for _, key := range slices.Sorted(maps.Keys(d.Set)) {
		written := d.set.Get(key)
		e.Set = append(e.Set, deploy.Assignment{Key: key, Text: fill(d.Set[key]), IsString: written.IsString(), At: render.Place{File: r.config, Line: written.Line()}})
	}
	return e, nil
}

// readSet reads the assignments of a chart.
func (d *Deploy) readSet(n *manifest.Node) error {
	d.set, d.Set = n, map[string]string{}
	if n.IsSet() && !n.IsMap() {
		return fmt.Errorf("must be a map such as {image.tag: v2}, not %s", n.Type())
	}
	for e := range n.Members {
		if e.Value.IsMap() || e.Value.IsList() {
			return fmt.Errorf("%s is %s; join its keys with dots, or put it in a values file", e.Key, e.Value.Type())
		}
		if d.Set[e.Key] = e.Value.Text(); !e.Value.IsString() {
			d.Set[e.Key] = string(e.Value.JSON())
		}
	}
	return nil
}

func (r *clusterReader) export(name string, inFolder bool) (*manifest.File, error) {
	if r.exports[name] == nil {
		f := r.File(name)
		if f == nil {
			data, err := r.Bytes(name)
			if err != nil {
				return nil, err
			}
			f = &manifest.File{Name: r.Name(name), Path: name, Data: data, Immutable: true}
			r.files = append(r.files, f)
		}
		f.Role, f.Found, r.exports[name] = manifest.Context, inFolder, f
	}
	return r.exports[name], nil
}

// missing names the nearest path that exists.
func (r *clusterReader) missing(line int, field, ref string) error {
	steps := strings.Split(path.Clean(ref), "/")
	for i := range steps {
		dir := r.locate(path.Join(steps[:i]...))
		if next := path.Join(dir, steps[i]); r.IsDir(r.Resolve(next)) || r.disk == nil {
			continue
		}
		entries, _ := fs.ReadDir(r.disk, dir) // then there is no name to offer
		var names []string
		for _, e := range entries {
			names = append(names, e.Name())
		}
		if near := rule.Nearest(steps[i], names); near != "" {
			steps[i] = near
			return r.at(line, "%s: there is no %s; did you mean %s?", field, ref, path.Join(steps...))
		}
		break
	}
	return r.at(line, "%s: there is no %s beside the config", field, ref)
}

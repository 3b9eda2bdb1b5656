package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/berth/berth/convert/chart"
)

// A loaded chart stays in its worker, and never changes.
type loaded struct {
	chart    *helmchart.Chart // nil if Helm cannot load it
	problems []chart.Problem
	size     int
	dirs     map[*helmchart.Chart]string // of the charts that are in the source's FS
	paths    map[*common.File]string     // of their templates and other files
	schemas  map[*byte]*jsonschema.Schema
}

func load(b *bundle) *loaded {
	l := &loaded{dirs: map[*helmchart.Chart]string{}, paths: map[*common.File]string{}, schemas: map[*byte]*jsonschema.Schema{}}
	l.chart = l.add(b)
	return l
}

func (l *loaded) add(b *bundle) (c *helmchart.Chart) {
	var err error
	if b.Archive != nil {
		c, err = loader.LoadArchive(bytes.NewReader(b.Archive))
	} else {
		c, err = loader.LoadFiles(b.Files)
	}
	if err != nil {
		l.problems = append(l.problems, loadProblem(b.Dir, err))
		return nil
	}
	for _, f := range c.Raw {
		l.size += len(f.Data)
	}
	if b.Dir != "" {
		l.dirs[c] = b.Dir
		for _, f := range slices.Concat(c.Templates, c.Files) {
			l.paths[f] = path.Join(b.Dir, f.Name)
		}
	}
	for _, sub := range b.Subcharts {
		if dependency := l.add(sub); dependency != nil {
			c.AddDependency(dependency)
		}
	}
	return c
}

var (
	unloadable = regexp.MustCompile(`cannot load ([\w.]+):`)
	yamlLine   = regexp.MustCompile(`yaml: line (\d+)`)
)

// loadProblem leaves out the parser's words, which may quote a value.
func loadProblem(dir string, err error) chart.Problem {
	p := chart.Problem{Reason: "Helm cannot load the chart", Broken: true}
	if m := unloadable.FindStringSubmatch(err.Error()); m != nil {
		p.Reason += ": its " + m[1] + " is malformed"
		if dir != "" {
			p.File, p.Line = path.Join(dir, m[1]), lineOf(err)
		}
	} else if invalid, ok := errors.AsType[helmchart.ValidationError](err); ok {
		p.Reason += ": " + strings.TrimPrefix(invalid.Error(), "validation: ")
	} else if dir != "" {
		p.Reason = fmt.Sprintf("Helm cannot load the chart %s: %v", path.Base(dir), err)
	} else {
		p.Reason += ": its archive is damaged"
	}
	return p
}

func lineOf(err error) (line int) {
	if m := yamlLine.FindStringSubmatch(err.Error()); m != nil {
		line, _ = strconv.Atoi(m[1])
	}
	return line
}

// clone copies what Helm changes while it renders. Each copy gets the defaults that are made for its original.
func clone(c *helmchart.Chart, defaults func(original *helmchart.Chart) map[string]any) *helmchart.Chart {
	other, metadata := *c, *c.Metadata
	other.Metadata, other.Values, other.Templates = &metadata, defaults(c), slices.Clone(c.Templates)
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, d := range metadata.Dependencies {
		metadata.Dependencies[i] = new(*d)
	}
	other.SetDependencies()
	// Helm leaves the subcharts of an archive in any order.
	for _, sub := range slices.SortedStableFunc(slices.Values(c.Dependencies()), func(a, b *helmchart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	}) {
		other.AddDependency(clone(sub, defaults))
	}
	return &other
}

// withSubcharts returns c and the charts below it, to any depth.
func withSubcharts(c *helmchart.Chart) []*helmchart.Chart {
	all := []*helmchart.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, withSubcharts(sub)...)
	}
	return all
}

package krm

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/berth/berth/convert"
)

// FileName is the name under which convert.Run should get the list.
const FileName = "<stdin>"

type item struct {
	line        int
	annotations *yaml.RNode
}

// path returns the file that a runner read the item from and will write it to.
func (i item) path() string {
	return cmp.Or(text(i.annotations, kioutil.PathAnnotation), text(i.annotations, "config.kubernetes.io/path"))
}

// origin returns the file that kustomize's originAnnotations name.
func (i item) origin() string {
	origin, _ := yaml.Parse(text(i.annotations, "config.kubernetes.io/origin")) // nil has no fields
	path := cmp.Or(text(origin, "path"), text(origin, "configuredIn"))
	if repo := text(origin, "repo"); repo != "" {
		return repo + "//" + path
	}
	return path
}

// source returns what a line of the list is to the user: the item's file, the
// line itself if the user wrote the list, or nothing.
func (l *List) source(line int) (file string, _ int) {
	var at item
	// Items that share a line cannot be told apart.
	if i := sort.Search(len(l.items), func(i int) bool { return l.items[i].line > line }) - 1; i >= 0 && !l.reprinted &&
		(i == 0 || l.items[i-1].line != l.items[i].line) {
		at = l.items[i]
	}
	switch {
	case l.built: // any path is one that kustomize made up after an earlier function
		return at.origin(), 0
	case at.path() != "" || at.origin() != "":
		return cmp.Or(at.path(), at.origin()), 0
	case l.reprinted:
		return FileName, 0
	}
	return FileName, line
}

var placeInText = regexp.MustCompile(regexp.QuoteMeta(FileName) + `:([0-9]+)`)

// Locate points findings at the user's files. Lines of the list are not lines
// of those, so they are dropped.
func (l *List) Locate(findings []convert.Finding) {
	relocate := func(place string) string {
		line, _ := strconv.Atoi(place[len(FileName)+1:])
		if file, line := l.source(line); line == 0 {
			return cmp.Or(file, "another place in the input")
		}
		return place
	}
	for i := range findings {
		f := &findings[i]
		if f.File == FileName {
			f.File, f.Line = l.source(f.Line)
		}
		f.Message = placeInText.ReplaceAllStringFunc(f.Message, relocate)
		f.Advice = placeInText.ReplaceAllStringFunc(f.Advice, relocate)
	}
}

// writtenBack reports whether the runner saves the answer over the user's
// files, as "kustomize fn run" and kpt do.
func (l *List) writtenBack() bool {
	return !l.built && slices.ContainsFunc(l.items, func(i item) bool { return i.path() != "" })
}

package krm

import (
	"cmp"
	"slices"
	"sort"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// FileName is the name under which convert.Run should get the list.
const FileName = "<stdin>"

type item struct {
	node, annotations *yaml.RNode
}

func newItem(n *yaml.Node) item {
	node := yaml.NewRNode(n)
	return item{node, field(field(node, "metadata"), "annotations")}
}

func (i item) line() int { return i.node.YNode().Line }

func itemsOf(list *yaml.RNode) (items []item) {
	for _, node := range field(list, "items").Content() {
		items = append(items, newItem(node))
	}
	return items
}

// path returns the file that a runner read the item from and will write it to.
func (i item) path() string {
	return cmp.Or(text(i.annotations, kioutil.PathAnnotation), text(i.annotations, "config.kubernetes.io/path"))
}

// file returns the name under which convert.Run gets the item, if it is written back.
func (i item) file() string { return cmp.Or(i.path(), FileName) }

const legacyIndex = "config.kubernetes.io/index"

// index returns the item's position in that file.
func (i item) index() string {
	return cmp.Or(text(i.annotations, kioutil.IndexAnnotation), text(i.annotations, legacyIndex))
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
	if i := sort.Search(len(l.items), func(i int) bool { return l.items[i].line() > line }) - 1; i >= 0 && !l.reprinted &&
		(i == 0 || l.items[i-1].line() != l.items[i].line()) {
		at = l.items[i]
	}
	switch {
	case l.built: // any path is one that kustomize made up after an earlier function
		return at.origin(), 0
	case at.origin() != "":
		return at.origin(), 0
	case l.reprinted:
		return FileName, 0
	}
	return FileName, line
}

// writtenBack reports whether the runner saves the answer over the user's
// files, as "kustomize fn run" and kpt do.
func (l *List) writtenBack() bool {
	return !l.built && slices.ContainsFunc(l.items, func(i item) bool { return i.path() != "" })
}

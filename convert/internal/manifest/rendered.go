package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// AddRendered gives f an object that a tool has made, for reading only. Each
// part of value gets the line of the same path in source, or else of the nearest
// value above it. If source is nil, that is line.
func (f *File) AddRendered(value, source *Node, line int) *Object {
	o := &Object{File: f, isRendered: true}
	f.docs = append(f.docs, &document{objects: []*Object{o}})
	root := value.withLines(source, int32(line))
	o.bind(root, nil, typeMeta{root.Get("apiVersion").Text(), root.Get("kind").Text()})
	o.Input, o.wrapped = root, o.findWrapped()
	for _, w := range o.wrapped {
		w.isRendered = true
	}
	return o
}

// Retain drops the objects of f that fail keep. The file can then no longer be edited.
func (f *File) Retain(keep func(*Object) bool) {
	for _, d := range f.docs {
		d.objects = slices.DeleteFunc(d.objects, func(o *Object) bool { return !keep(o) })
	}
}

// IsRendered reports whether o is in no file's text, and so cannot be edited.
func (o *Object) IsRendered() bool { return o.isRendered }

// AsRead returns o as it was before any fix, for reading only.
func (o *Object) AsRead() *Object {
	old := *o
	old.isRendered, old.Edits = true, nil
	old.bind(o.Input, o.path, typeMeta{o.APIVersion, o.Kind.Name})
	old.Kind, old.wrapped = o.Kind, old.findWrapped()
	return &old
}

// Succeeds tells a rendered object what it was before the fixes, so that it is
// Changed, and has Written the paths at which the two differ.
func (o *Object) Succeeds(old *Object) {
	o.Input, o.Edits = old.Root, nil
	var compare func(was, is *Node, at Path)
	compare = func(was, is *Node, at Path) {
		switch {
		case was.Equal(is):
		case is == nil:
			o.Edits = append(o.Edits, Edit{Op: OpDelete, Object: o, Path: at})
		case was.IsMap() && is.IsMap():
			for e := range is.Members {
				compare(was.Get(e.Key), e.Value, at.Key(e.Key))
			}
			for e := range was.Members {
				if is.Get(e.Key) == nil {
					compare(e.Value, nil, at.Key(e.Key))
				}
			}
		case was.IsList() && is.IsList() && len(was.Items()) <= len(is.Items()):
			for i, item := range is.Items() {
				compare(was.Get(indexStep(i)), item, at.Index(i))
			}
		default:
			o.Edits = append(o.Edits, Edit{Op: OpSet, Object: o, Path: at})
		}
	}
	compare(old.Root, o.Root, nil)
}

// withLines copies a new value. The parts of it that were read from a file have their lines, and are shared.
func (n *Node) withLines(source *Node, line int32) *Node {
	if !n.isNew {
		return n
	}
	out := *n
	out.line, out.isNew = line, false
	if source.IsLiteral() && source.text() == n.text() {
		out.style = literal
	}
	if !n.hasKids {
		return &out
	}
	kids := make([]*Node, n.size)
	for i, kid := range n.kids() {
		step := ""
		if n.IsMap() {
			step = n.kids()[i-i%2].text()
		} else if source != nil {
			step = indexStep(i)
		}
		if mark, child := source.step(step); child != nil {
			kids[i] = kid.withLines(child, mark.line)
		} else {
			kids[i] = kid.withLines(nil, line)
		}
	}
	out.setKids(kids)
	return &out
}

// FromKustomize returns the value that kustomize prints for one of its trees.
// A string that is a key of aside stands for that value.
func FromKustomize(y *yaml.Node, aside map[string]*Node) (*Node, error) {
	switch y.Kind {
	case yaml.SequenceNode:
		items := make([]*Node, len(y.Content))
		for i, item := range y.Content {
			var err error
			if items[i], err = FromKustomize(item, aside); err != nil {
				return nil, err
			}
		}
		return newCollection(listKind, items), nil
	case yaml.MappingNode:
		if !slices.ContainsFunc(y.Content, func(key *yaml.Node) bool { return key.Tag == yaml.MergeTag }) {
			return mapFromKustomize(y, aside)
		}
	case yaml.ScalarNode:
		if y.Style&^(yaml.TaggedStyle|yaml.FlowStyle) == 0 && y.ShortTag() != yaml.NodeTagString {
			break
		}
		if n := aside[y.Value]; n != nil {
			return n, nil
		}
		return newText(y.Value), nil
	}
	var value any
	if err := y.Decode(&value); err != nil {
		return nil, err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return newFromJSON(data), nil
}

func mapFromKustomize(y *yaml.Node, aside map[string]*Node) (*Node, error) {
	keys := make([]int, len(y.Content)/2)
	for i := range keys {
		keys[i] = 2 * i
	}
	slices.SortFunc(keys, func(a, b int) int { return strings.Compare(y.Content[a].Value, y.Content[b].Value) })
	kids := make([]*Node, 0, len(y.Content))
	for i, at := range keys {
		key := y.Content[at].Value
		if i > 0 && key == y.Content[keys[i-1]].Value {
			return nil, fmt.Errorf("the key %s is given twice", key)
		}
		value, err := FromKustomize(y.Content[at+1], aside)
		if err != nil {
			return nil, err
		}
		kids = append(kids, newText(key), value)
	}
	return newCollection(mapKind, kids), nil
}

// With returns the map n with value at a path of keys. The two share all their other members.
func (n *Node) With(at Path, value any) *Node {
	if len(at) == 0 {
		return NewNode(value)
	}
	members := Map{{Key: at[0], Value: n.Get(at[0]).With(at[1:], value)}}
	for e := range n.Members {
		if e.Key != at[0] {
			members = append(members, Pair{e.Key, e.Value})
		}
	}
	slices.SortFunc(members, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
	return NewNode(members)
}

// Values returns the paths, from at, of the values in n that have no members.
func (n *Node) Values(at Path) (paths []Path) {
	for e := range n.Members {
		paths = append(paths, e.Value.Values(at.Key(e.Key))...)
	}
	for i, item := range n.Items() {
		paths = append(paths, item.Values(at.Index(i))...)
	}
	if paths == nil {
		return []Path{at}
	}
	return paths
}

// TextWith returns the text of f as it was read, with some values replaced by
// plain words. They are in the order written, and share no part.
func (f *File) TextWith(words func(*Object) (values []*Node, replacements []string)) string {
	var b strings.Builder
	for _, d := range f.docs {
		done := 0
		if len(d.objects) == 1 && !f.changed && (d.scanned || d.outlined.kind != "") { // so it has no anchors
			values, replacements := words(d.objects[0])
			for i, n := range values {
				b.WriteString(d.text[done:n.start] + replacements[i])
				done = int(n.end)
			}
		}
		b.WriteString(d.text[done:])
	}
	return b.String()
}

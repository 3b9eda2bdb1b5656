package manifest

import (
	"slices"
	"strings"
	"sync"
)

// As returns a stand-in for o that has another value, for reading only. Each
// part of the value gets the line of the same path in o.
func (o *Object) As(value *Node) *Object {
	other := *o
	other.isStandIn, other.recipe = true, nil
	other.bind(o.withLines(value), o.path, typeMeta{o.APIVersion, value.Get("kind").Text()})
	other.wrapped = other.findWrapped()
	for _, w := range other.wrapped {
		w.isStandIn = true
		if i := slices.IndexFunc(o.wrapped, func(old *Object) bool { return slices.Equal(old.path, w.path) }); i >= 0 {
			w.Input, w.Source, w.Edits = o.wrapped[i].Input, o.wrapped[i].Source, o.wrapped[i].Edits
		}
	}
	return &other
}

// A Recipe says how to make the value of a stand-in, and from what.
type Recipe struct {
	// Value has the kind of the original. But for its namespace, each of its keys
	// and scalars is in Text or in one of Parts, which start with the original.
	Value func() *Node
	Parts []*Object
	Text  string
}

type recipe struct {
	Recipe
	original *Object
	done     sync.Once
}

// Outlined is As for a value that is made only if the stand-in is loaded.
// Neither o nor the value may wrap an object.
func (o *Object) Outlined(r Recipe) *Object {
	other := *o
	other.Root, other.isStandIn, other.recipe = nil, true, &recipe{Recipe: r, original: o}
	return &other
}

func (o *Object) followRecipe() { o.setRoot(o.recipe.original.withLines(o.recipe.Value())) }

// MadeFrom returns the Parts and Text of an outlined stand-in, and else o itself, loaded.
func (o *Object) MadeFrom() (parts []*Object, text string) {
	if o.recipe != nil {
		return o.recipe.Parts, o.recipe.Text
	}
	o.Load()
	return []*Object{o}, ""
}

// IsStandIn reports whether As or Outlined made o.
func (o *Object) IsStandIn() bool { return o.isStandIn }

// MayWrap is false if no patch can give o a wrapped object, unless it brings an apiVersion.
func (o *Object) MayWrap() bool {
	return o.wrapped != nil || !o.Kind.wrapsNothing() && strings.Count(o.doc.text, "apiVersion") > 1
}

// In returns o, and what it wraps, as if they were in another file.
func (o *Object) In(f *File) *Object {
	if o.recipe != nil {
		other := o.recipe.original.Outlined(o.recipe.Recipe)
		other.File = f
		return other
	}
	o.Load()
	other := *o
	other.File, other.wrapped = f, nil
	for _, w := range o.wrapped {
		w = w.In(f)
		w.Wrapper, other.wrapped = &other, append(other.wrapped, w)
	}
	return &other
}

func (o *Object) withLines(value *Node) *Node {
	n := NewNode(value).clone()
	n.takeLines(o.Root, o.Root.line)
	return n
}

func (n *Node) takeLines(from *Node, line int32) {
	n.line, n.isNew = line, false
	for i, kid := range n.kids() {
		var mark, child *Node
		if n.IsMap() {
			mark, child = from.step(n.kids()[i-i%2].text())
		} else if from != nil {
			mark, child = from.step(indexStep(i))
		}
		if child != nil {
			kid.takeLines(child, mark.line)
		} else {
			kid.takeLines(nil, line)
		}
	}
}

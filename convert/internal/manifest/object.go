package manifest

import (
	"slices"
	"strings"
)

// A Kind is a type of object in any version.
type Kind struct{ Group, Name string }

// Bare is the Kind of a document that has a spec but no kind, as the patch
// files of chectl do.
var Bare = Kind{Name: "(no kind)"}

type typeMeta struct{ apiVersion, kind string }

func (t typeMeta) groupKind() Kind {
	if group, _, ok := strings.Cut(t.apiVersion, "/"); ok && t.kind != "" {
		return Kind{group, t.kind}
	}
	return Kind{Name: t.kind}
}

// An Object is a document, an item of a List, or an object wrapped in either.
// Its fields follow the fixes of earlier rules; the pointer stays the same.
type Object struct {
	File       *File
	Root       *Node
	APIVersion string
	// Kind is zero for YAML that is not a Kubernetes object.
	Kind      Kind
	Namespace string
	Name      string
	// Source is the object that a fix copied to make this one.
	Source *Object
	// Input is Root as it was read, and nil for an object that a fix made.
	Input *Node
	// Edits are those applied so far, in order.
	Edits []Edit
	// Wrapper is the document or List item that holds this object, if any: an
	// OpenShift Template, a policy, a list of Ansible tasks or the like.
	Wrapper *Object
	// Partial marks a wrapped object that is merged into another, so that an
	// absent field may be set elsewhere.
	Partial bool
	// Charted are its parts that hold the values of a chart which was rendered.
	Charted []Charted
	// Layer is set if it is, or holds, a layer of some release's values. Only a move has it.
	Layer *Layer

	doc     *document
	path    Path // from the document's root
	wrapped []*Object
	// isRendered means that Root does not come from a document's text.
	isRendered bool
}

func (o *Object) bind(n *Node, path Path, t typeMeta) {
	o.setRoot(n)
	o.path, o.APIVersion, o.Kind = path, t.apiVersion, t.groupKind()
	foreign := func(e Entry) bool { return e.Key != "apiVersion" && e.Key != "metadata" && e.Key != "spec" }
	if t.kind == "" && n.Get("spec").IsMap() && !slices.ContainsFunc(n.Entries(), foreign) {
		o.Kind = Bare
	}
}

func (o *Object) setRoot(n *Node) {
	o.Root, o.Namespace, o.Name = n, n.Get("metadata", "namespace").Text(), n.Get("metadata", "name").Text()
}

// Load parses the objects that are still outlines, on all cores, and returns objects.
func Load(objects []*Object) []*Object {
	Parallel(len(objects), func(i int) { objects[i].Load() })
	return objects
}

// Load parses o if it is still an outline.
func (o *Object) Load() {
	if d := o.doc; o.startsAsOutline() {
		d.loaded.Do(func() {
			d.root, _ = d.parse(d.text) // outline takes only text that parses
			o.Input = d.root
			o.setRoot(d.root)
		})
	}
}

func (o *Object) startsAsOutline() bool {
	return !o.isRendered && o.doc != nil && o.doc.outlined.kind != ""
}

// Mentions is MayHold for a key or value that has one of words.
func (o *Object) Mentions(words ...string) bool { return o.MayHold(Words(words).AreIn) }

// MayHold is false if no key or value of o passes test, which looks for words
// without blanks. Only an escape can keep such a word out of the text of an
// outline, so one with none is not parsed.
func (o *Object) MayHold(test func(text string) bool) bool {
	if o.startsAsOutline() {
		return test(o.doc.text) || strings.Contains(o.doc.text, `\`)
	}
	return test(o.APIVersion) || test(o.Kind.Name) || o.Root.MayHold(test) // an item may have its type from its List
}

// IsDocument is false for an item of a List, and for a wrapped object.
func (o *Object) IsDocument() bool { return len(o.path) == 0 }

// FirstLine returns a line of the input that is not after the object's start,
// nor before the end of the object before it. It works on an outline.
func (o *Object) FirstLine() int {
	if o.IsDocument() && o.doc != nil {
		return o.doc.line
	}
	return o.Input.Line()
}

// Get returns the value at path, or nil.
func (o *Object) Get(path Path) *Node { return o.Root.Get(path...) }

// Has reports whether there is a value other than null at path.
func (o *Object) Has(path Path) bool { return o.Get(path).IsSet() }

// Version returns the apiVersion without its group.
func (o *Object) Version() string { return o.APIVersion[strings.LastIndexByte(o.APIVersion, '/')+1:] }

// Label returns the value of a label, or "".
func (o *Object) Label(key string) string { return o.Root.Get("metadata", "labels", key).Text() }

// Annotation returns the value of an annotation, or "".
func (o *Object) Annotation(key string) string {
	return o.Root.Get("metadata", "annotations", key).Text()
}

// Line returns the input's line for path or, if nothing is there, for the
// nearest value above it.
func (o *Object) Line(path Path) int {
	n, line := o.Root, o.Root.Line()
	for _, step := range path {
		var mark *Node
		if mark, n = n.step(step); n == nil {
			break
		}
		line = mark.Line()
	}
	return line
}

// LastLine returns the line of the input on which the object's last value starts.
func (o *Object) LastLine() (line int) {
	o.Root.any(func(n *Node) bool {
		line = max(line, n.Line())
		return false
	})
	return line
}

// Encrypted reports whether SOPS has sealed the object, so that no edit can be made.
// It works on an outline.
func (o *Object) Encrypted() bool {
	return !o.startsAsOutline() && o.Root.isSealed()
}

func (n *Node) isSealed() bool { return n.Get("sops", "mac").IsSet() }

// Changed reports whether a fix made or edited the object.
func (o *Object) Changed() bool { return o.Source != nil || len(o.Edits) > 0 }

// Written reports whether a fix wrote the value at path, a value around it or
// a value inside it.
func (o *Object) Written(path Path) bool {
	return slices.ContainsFunc(o.Edits, func(e Edit) bool { return e.Op != OpDelete && e.Path.Overlaps(path) })
}

// String names the object for a message, as in "CheCluster ide/che".
func (o *Object) String() string {
	switch {
	case o.Name == "":
		return o.Kind.Name
	case o.Namespace == "":
		return o.Kind.Name + " " + o.Name
	}
	return o.Kind.Name + " " + o.Namespace + "/" + o.Name
}

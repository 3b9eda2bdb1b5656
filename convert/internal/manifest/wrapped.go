package manifest

import (
	"regexp"
	"slices"
	"strings"
)

// Outermost returns the document or List item that o is, or is wrapped in.
func (o *Object) Outermost() *Object {
	if o.Wrapper != nil {
		return o.Wrapper
	}
	return o
}

// Wrapped returns the objects inside a document or List item, at any depth and
// in the order written. It works on an outline. Do not modify the slice.
func (o *Object) Wrapped() []*Object { return o.wrapped }

// WithWrapped returns objects, each followed by those inside it.
func WithWrapped(objects []*Object) []*Object {
	if !slices.ContainsFunc(objects, func(o *Object) bool { return o.wrapped != nil }) {
		return objects
	}
	all := make([]*Object, 0, len(objects))
	for _, o := range objects {
		all = append(append(all, o), o.wrapped...)
	}
	return all
}

// Owns reports whether a value inside o is o's own to apply: it is neither
// another object, nor the place of one that is to be deleted or absent.
func (o *Object) Owns(n *Node) bool {
	isOther := n.Get("kind").IsSet() && slices.ContainsFunc(o.Outermost().wrapped, func(w *Object) bool { return w != o && w.Root == n })
	return !isOther && useIn(n) != unapplied
}

// PathInWrapper leads from the root of o.Wrapper to o.
func (o *Object) PathInWrapper() Path { return slices.Clip(o.path[len(o.Outermost().path):]) }

// MayBePartial reports whether o is a fragment, or is of a kind whose fragments
// look whole and is in a list of tasks, which may merge it into an object that exists.
func (o *Object) MayBePartial() bool {
	_, known := wholeKinds[o.Kind]
	return o.Partial || o.Wrapper != nil && o.Wrapper.Root.IsList() && !known
}

// CanCopy reports whether there is a place for a copy of o: in a wrapper, only
// a list has one.
func (o *Object) CanCopy() bool {
	return o.Wrapper == nil || o.Wrapper.Get(o.PathInWrapper().Parent()).IsList()
}

var (
	// wholeKinds has, for the kinds that berth can tell from a fragment, the
	// fields that a whole one cannot lack. None of them wraps other objects.
	wholeKinds = map[Kind][]Path{
		{"", "Namespace"}:                      nil,
		{"", "Pod"}:                            {ParsePath("spec.containers[0].image")},
		{"", "PersistentVolume"}:               {ParsePath("spec.capacity")},
		{"", "PersistentVolumeClaim"}:          {ParsePath("spec.resources"), ParsePath("spec.accessModes")},
		{"", "ReplicationController"}:          {podImage},
		{"apps", "DaemonSet"}:                  {podImage, podSelector},
		{"apps", "Deployment"}:                 {podImage, podSelector},
		{"apps", "ReplicaSet"}:                 {podImage, podSelector},
		{"apps", "StatefulSet"}:                {podImage, podSelector},
		{"batch", "CronJob"}:                   {ParsePath("spec.jobTemplate").Key(podImage...)},
		{"batch", "Job"}:                       {podImage},
		{"karpenter.sh", "NodePool"}:           {ParsePath("spec.template.spec")},
		{"machine.openshift.io", "MachineSet"}: {ParsePath("spec.template.spec")},
		{"node.k8s.io", "RuntimeClass"}:        {{"handler"}},
		{"operator.m3db.io", "M3DBCluster"}:    {ParsePath("spec.isolationGroups"), ParsePath("spec.replicationFactor")},
		{"storage.k8s.io", "StorageClass"}:     {{"provisioner"}},
	}
	podImage, podSelector = ParsePath("spec.template.spec.containers[0].image"), ParsePath("spec.selector")

	// What looks like an object in one of these is an example, a record of the
	// past or a patch that the overlays see to.
	closedKinds = []string{"CustomResourceDefinition", "CompositeResourceDefinition", "ControllerRevision", "AdmissionReview", "Kustomization", "Component"}

	// What stands below one of these keys is compared with objects, or deleted, and never applied.
	unappliedKey = regexp.MustCompile(`(?i)^(asserts?|assertions?|errors?|expect(ed|ations?|s)?([_-].*|[a-z]*(objects?|outputs?|results?|resources?))?|want|testcases|examples?|(any)?pattern|delete)$`)
	patchKey     = regexp.MustCompile(`(^|[_-])patch(es)?($|[_A-Z-])|[a-z]Patch(es)?$`)
	templateKey  = regexp.MustCompile(`^template$|(?i:claim|pvc|pod|job|volume)_?(?i:templates?)$`)
)

// A use is what a wrapper does with the objects in some part of it.
type use int

const (
	applied use = iota
	ensured     // made if it is missing, or else merged into the one that exists
	merged
	unapplied
)

// useIn returns what the settings of a map say of the objects beside them: those
// of Ansible's k8s module, an ACM policy or a Crossplane composition.
func useIn(n *Node) use {
	state, compliance := n.Get("state").Text(), strings.ToLower(n.Get("complianceType").Text())
	switch {
	case state == "absent" || compliance == "mustnothave":
		return unapplied
	case state == "patched" || n.Get("base").IsMap() && n.Get("patches").IsList():
		return merged
	case compliance == "musthave" || n.Get("merge_type").IsSet():
		return ensured
	}
	return applied
}

func useBelow(key string, value *Node) use {
	switch {
	case unappliedKey.MatchString(key) || key == "tests" && value.IsList():
		return unapplied
	case patchKey.MatchString(key):
		return merged
	}
	return applied
}

// A search finds the objects inside one wrapper by their shape.
type search struct {
	wrapper *Object
	at      Path
	found   []*Object
}

// findWrapped returns the objects inside o.
func (o *Object) findWrapped() []*Object {
	if o.Root == nil || o.Root.isSealed() {
		return nil
	}
	s := search{wrapper: o, at: slices.Clone(o.path)}
	s.inside(o.Root, o.Kind, applied)
	return s.found
}

func (k Kind) wrapsNothing() bool {
	_, isLeaf := wholeKinds[k]
	return isLeaf || slices.Contains(closedKinds, k.Name)
}

// inside searches the members of n, which is an object if it has a kind.
func (s *search) inside(n *Node, kind Kind, u use) {
	if kind.wrapsNothing() {
		return
	}
	if n.IsList() {
		for i, item := range n.kids() {
			if item.holdsKind() {
				s.visit(indexStep(i), item, u)
			}
		}
		return
	}
	u = max(u, useIn(n))
	// An alias is passed over: its object is found where it is written.
	for i := 0; i < len(n.kids()); i += 2 {
		key, value := n.kids()[i].target().canonical(), n.kids()[i+1]
		isRecord := kind.Name != "" && (key == "metadata" || key == "status")
		if !isRecord && value.holdsKind() && n.Get(key) == value {
			s.visit(key, value, max(u, useBelow(key, value)))
		}
	}
}

// holdsKind reports whether n or a map written in it may have a kind, if only by inheriting one.
func (n *Node) holdsKind() bool {
	return len(n.kids()) > 0 && n.any(func(key *Node) bool { return key.text() == "kind" || key.kind == mergeKind })
}

func (s *search) visit(step string, n *Node, u use) {
	if u == unapplied {
		return
	}
	s.at = append(s.at, step)
	defer func() { s.at = s.at[:len(s.at)-1] }()

	t := typeMeta{n.Get("apiVersion").Text(), n.Get("kind").Text()}
	// A reference has its name beside the kind.
	if t.apiVersion == "" || t.kind == "" || !n.Get("metadata").IsSet() && !n.Get("spec").IsSet() || n.Get("name").IsSet() {
		s.inside(n, Kind{}, u)
		return
	}
	o := &Object{File: s.wrapper.File, Wrapper: s.wrapper, Input: n, doc: s.wrapper.doc}
	o.bind(n, slices.Clone(s.at), t)
	o.Partial = o.isFragment(u)
	awaited := o.Partial && !n.Get("status").IsEmpty()
	if !awaited && !s.isTemplate(o) && !n.isSealed() {
		s.found = append(s.found, o)
		s.inside(n, o.Kind, u)
	}
}

// isTemplate reports whether o is what a controller makes its pods or claims from.
func (s *search) isTemplate(o *Object) bool {
	if !slices.Contains([]string{"Pod", "PersistentVolumeClaim", "Job"}, o.Kind.Name) {
		return false
	}
	key := s.at[len(s.at)-1]
	if _, isItem := StepIndex(key); isItem && len(s.at) > 1 {
		key = s.at[len(s.at)-2]
	}
	return !o.isNamed() || templateKey.MatchString(key)
}

func (o *Object) isNamed() bool {
	return o.Name != "" || o.Root.Get("metadata", "generateName").IsSet()
}

func (o *Object) isFragment(u use) bool {
	if u == merged || !o.isNamed() {
		return true
	}
	if needed, known := wholeKinds[o.Kind]; known {
		return slices.ContainsFunc(needed, func(at Path) bool { return !o.Has(at) })
	}
	hasBody := slices.ContainsFunc(o.Root.Entries(), func(e Entry) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, e.Key)
	})
	return u == ensured || !hasBody
}

// nestedKeys notes, with a bit for each depth, where a document has the
// keys of an object below its top.
type nestedKeys struct{ apiVersion, kind, body uint64 }

func (k *nestedKeys) note(keyDepth int, key string) {
	depth := uint64(1) << min(keyDepth, 63)
	switch key {
	case "apiVersion":
		k.apiVersion |= depth
	case "kind":
		k.kind |= depth
	case "metadata", "spec":
		k.body |= depth
	}
}

// mayWrap is false for a document that surely wraps nothing, and so need not be parsed yet.
func (k nestedKeys) mayWrap() bool { return k.apiVersion&k.kind&k.body != 0 }

// noteInWrapper records edits of o as edits of its wrapper too, so that the
// patches of the wrapper can follow them.
func (o *Object) noteInWrapper(edits ...Edit) {
	if o.Wrapper == nil {
		return
	}
	for _, e := range edits {
		e.Object, e.Path = o.Wrapper, o.PathInWrapper().Key(e.Path...)
		if e.Op == OpMove {
			e.From = o.PathInWrapper().Key(e.From...)
		}
		o.Wrapper.Edits = append(o.Wrapper.Edits, e)
	}
}

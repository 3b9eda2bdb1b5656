package manifest

import "slices"

// A draft is a value being edited: a node and, once opened, its members.
type draft struct {
	node   *Node
	slots  []*slot
	byKey  map[string][]*slot // of a large map
	fresh  bool               // the node is not in the document's text
	opened bool
	// anchors means that values may change for their aliases too, which the caller checks.
	anchors bool
}

// A slot is a member of a map or list.
type slot struct {
	key   string
	index int // the list index that edits know it by, or -1
	value *draft
	// replaced is the draft of the written value, once another has taken its place.
	replaced *draft

	parent *Node // the collection in whose text it stands; nil if it is new
	place  int   // its position there
	mark   *Node // its key there, or the item itself

	renamed      bool // key is not what mark says
	gone         bool
	dropComments bool
	carried      bool    // its comments are printed where it moved to
	from         []*slot // the slots that moved here
	after        *slot   // the sibling that it was put behind
	copies       []*slot // of a List item, waiting for their place
}

// open returns the members, the removed ones among them.
func (d *draft) open() []*slot {
	if d.opened {
		return d.slots
	}
	d.opened = true
	n := d.node.target()
	width := 1
	if n.IsMap() {
		width = 2
	}
	d.slots = make([]*slot, 0, len(n.kids())/width)
	slots, values := make([]slot, cap(d.slots)), make([]draft, cap(d.slots))
	for i := 0; i < len(n.kids()); i += width {
		s, value := &slots[i/width], &values[i/width]
		*value = draft{node: n.kids()[i+width-1], fresh: d.fresh, anchors: d.anchors}
		*s = slot{index: i / width, place: i / width, mark: n.kids()[i], value: value}
		if n.IsMap() {
			s.key = n.kids()[i].target().canonical()
		}
		if !d.fresh {
			s.parent = n
		}
		d.slots = append(d.slots, s)
	}
	return d.slots
}

// live returns the members that are not removed.
func (d *draft) live() []*slot {
	return slices.DeleteFunc(slices.Clone(d.open()), func(s *slot) bool { return s.gone })
}

func (d *draft) isEmpty() bool {
	if !d.opened {
		return len(d.node.target().kids()) == 0
	}
	return !slices.ContainsFunc(d.slots, func(s *slot) bool { return !s.gone })
}

// find returns the live member at step, and whether its key is there twice.
func (d *draft) find(step string) (found *slot, twice bool) {
	i, isIndex := StepIndex(step)
	isMap, slots := d.node.IsMap(), d.open()
	if !isMap && isIndex && i < len(slots) && slots[i].index == i && !slots[i].gone {
		return slots[i], false
	}
	if isMap && len(slots) > fewKeys {
		slots = d.withKey(step)
	}
	for _, s := range slots {
		if !s.gone && (isMap && s.key == step || !isMap && isIndex && s.index == i) {
			found, twice = s, found != nil
		}
	}
	return found, twice
}

func (d *draft) withKey(key string) []*slot {
	if d.byKey == nil {
		d.byKey = make(map[string][]*slot, len(d.slots))
		for _, s := range d.slots {
			d.byKey[s.key] = append(d.byKey[s.key], s)
		}
	}
	return d.byKey[key]
}

// add puts s behind after and whatever was put there before it, or last.
func (d *draft) add(s, after *slot) {
	at := len(d.open())
	if d.byKey != nil {
		d.byKey[s.key] = append(d.byKey[s.key], s)
	}
	if after != nil && slices.Contains(d.slots, after) {
		s.after = after
		for at = slices.Index(d.slots, after) + 1; at < len(d.slots) && d.slots[at].follows(after); {
			at++
		}
	}
	d.slots = slices.Insert(d.slots, at, s)
}

func (s *slot) follows(t *slot) bool { return s.after != nil && (s.after == t || s.after.follows(t)) }

// written returns the value that stands in the text at the slot, if any.
func (s *slot) written() *Node {
	switch {
	case s.parent == nil:
		return nil
	case s.parent.IsMap():
		return s.parent.kids()[2*s.place+1]
	}
	return s.parent.kids()[s.place]
}

// line returns the input's line that the slot came from, or else fallback.
func (s *slot) line(fallback int32) int32 {
	switch {
	case len(s.from) > 0:
		return s.from[0].line(fallback)
	case s.parent != nil:
		return s.mark.line
	}
	return fallback
}

// result returns the value that the draft stands for.
func (d *draft) result() *Node {
	n := d.node.target()
	if !d.opened || !n.IsMap() && !n.IsList() {
		return n
	}
	var kids []*Node
	for _, s := range d.live() {
		if n.IsMap() {
			kids = append(kids, s.keyNode())
		}
		kids = append(kids, s.value.result())
	}
	out := &Node{kind: n.kind}
	out.setKids(kids)
	return out
}

func (s *slot) keyNode() *Node {
	if s.renamed {
		return newString(s.key, s.mark.style)
	}
	if s.mark != nil {
		return s.mark.target()
	}
	return newString(s.key, plain)
}

// matches reports whether n, which was parsed from the edited text, is the
// value that the draft stands for. It gives n the input's lines.
func (d draft) matches(n *Node, line int32) bool {
	if n.line = line; !d.fresh {
		n.line = d.node.line
	}
	want, got := d.node.target(), n.target()
	switch {
	case d.anchors && d.node.kind == aliasKind:
		return n.kind == aliasKind
	case want.kind != got.kind:
		return false
	case !want.IsMap() && !want.IsList():
		return want.canonical() == got.canonical()
	case !d.opened:
		for i, kid := range want.kids() {
			part := draft{node: kid, fresh: d.fresh, anchors: d.anchors}
			if i >= len(got.kids()) || !part.matches(got.kids()[i], line) {
				return false
			}
		}
		return len(want.kids()) == len(got.kids())
	}
	rest := got.kids()
	for _, s := range d.slots {
		if s.gone {
			continue
		}
		at := s.line(line)
		if want.IsMap() {
			if len(rest) == 0 || !(draft{node: s.keyNode(), fresh: true}).matches(rest[0], at) {
				return false
			}
			rest = rest[1:]
		}
		if len(rest) == 0 || !s.value.matches(rest[0], at) {
			return false
		}
		rest = rest[1:]
	}
	return len(rest) == 0
}

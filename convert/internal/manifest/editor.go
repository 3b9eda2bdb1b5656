package manifest

import (
	"fmt"
	"slices"
)

// An editor applies one object's edits to a draft of it.
type editor struct {
	object *Object
	before *Node
	root   *slot
	copies []*editor
	edits  []Edit
	isCopy bool
	err    *EditError
}

func newEditor(o *Object) *editor {
	return &editor{object: o, before: o.Root, root: &slot{value: &draft{node: o.Root}}}
}

func (ed *editor) refuse(at Path, message, advice string) {
	if ed.err == nil {
		name := at.String()
		if name == "" {
			name = "the object"
		}
		ed.err = &EditError{ed.object, at, fmt.Sprintf("cannot edit %s: %s", name, message), advice}
	}
}

func (ed *editor) refuseShared(at Path) {
	ed.refuse(at, "it is shared through a YAML anchor, so the edit would reach other values too",
		"write the value out in full in each place, then run berth again")
}

func (ed *editor) refuseForm(at Path) {
	ed.refuse(at, `the YAML around it has a form that berth cannot edit safely, such as a tag or a "? key"`,
		"write that part in ordinary block style, or make the change by hand")
}

func (ed *editor) apply(e Edit) {
	switch e.Op {
	case OpCopy:
		c := newEditor(ed.object)
		c.isCopy = true
		for _, e := range e.edits {
			c.apply(e)
		}
		ed.copies = append(ed.copies, c)
		if ed.err == nil {
			ed.err = c.err
		}
		return
	case OpDelete:
		trail := ed.remove(e.Path, e.dropComments)
		if heir := ed.walk(e.commentsTo, nil, nil); trail != nil && len(heir) > 1 {
			heir[len(heir)-1].from = append(heir[len(heir)-1].from, trail[len(trail)-1])
		}
		ed.prune(e, trail)
	case OpMove:
		ed.move(e)
	case OpSet:
		if trail := ed.walk(e.Path, &e, nil); trail != nil {
			ed.assign(trail[len(trail)-1], e.Value, e.Path)
		}
	case OpInsert:
		ed.insert(e)
	}
	ed.edits = append(ed.edits, e)
}

// walk returns the slots from the root to path, or nil if there is none. With
// create it makes what is missing, next to the slots of near where it can.
func (ed *editor) walk(path Path, create *Edit, near []*slot) []*slot {
	trail := append(make([]*slot, 0, 1+len(path)), ed.root)
	for i, step := range path {
		holder := trail[i]
		index, isIndex := StepIndex(step)
		if create != nil && holder.value.node.target().IsNull() && !holder.value.node.shared {
			holder.value = emptyCollection(isIndex)
		}
		d := holder.value
		switch n := d.node.target(); {
		case create == nil && !d.opened && n.Get(path[i:]...) == nil:
			return nil
		case d.node.kind == aliasKind || n.shared && !d.anchors:
			ed.refuseShared(path[:i])
			return nil
		case n.odd:
			ed.refuseForm(path[:i])
			return nil
		case !n.IsMap() && (!n.IsList() || !isIndex):
			if create != nil {
				ed.refuse(path[:i], fmt.Sprintf("it is %s, so it cannot hold %s", n.Type(), path[i:]), "correct or delete it")
			}
			return nil
		}
		s, twice := d.find(step)
		if twice {
			ed.refuse(path[:i+1], "the key is written twice, and only the last one counts", "keep one of them, then run berth again")
			return nil
		}
		if d.node.IsMap() {
			// Removing the key would uncover the merged one.
			if _, merged := d.node.inherited(step); merged != nil && !d.anchors && (s == nil || create == nil && i == len(path)-1) {
				ed.refuseShared(path[:i+1])
				return nil
			}
		}
		if s == nil {
			if create == nil {
				return nil
			}
			s = &slot{key: step, index: index, value: &draft{node: &Node{}, fresh: true}}
			var after *slot
			if i+1 < len(near) {
				after = near[i+1]
			}
			if sibling, _ := d.find(create.after); create.after != "" && sibling != nil {
				after = sibling
			}
			d.add(s, after)
		}
		trail = append(trail, s)
	}
	return trail
}

func emptyCollection(list bool) *draft {
	if list {
		return &draft{node: &Node{kind: listKind}, fresh: true}
	}
	return &draft{node: &Node{kind: mapKind}, fresh: true}
}

// release checks that the value of s may be taken out of the text.
func (ed *editor) release(s *slot, at Path) {
	shared := func(n *Node) bool { return n.shared }
	if !s.value.anchors && (s.value.node.any(shared) || s.mark != nil && s.mark.shared) {
		ed.refuseShared(at)
	}
}

func (ed *editor) remove(path Path, dropComments bool) []*slot {
	trail := ed.walk(path, nil, nil)
	if len(trail) < 2 {
		return nil
	}
	ed.drop(trail[len(trail)-1], path)
	trail[len(trail)-1].dropComments = dropComments || ed.isCopy
	return trail
}

func (ed *editor) drop(s *slot, at Path) {
	ed.release(s, at)
	s.gone, s.dropComments = true, ed.isCopy // the original still has them
}

func (ed *editor) prune(e Edit, trail []*slot) {
	for i := len(trail) - 2; e.prune && i > len(e.floor) && trail[i].value.isEmpty(); i-- {
		trail[i].gone, trail[i].dropComments = true, ed.isCopy
	}
}

// rename makes a Move that only gives a key a free name, and reports whether it is one.
func (ed *editor) rename(e Edit) bool {
	if len(e.From) == 0 || e.after != "" || !slices.Equal(e.From.Parent(), e.Path.Parent()) {
		return false
	}
	trail, key := ed.walk(e.From, nil, nil), e.Path[len(e.Path)-1]
	if trail == nil {
		return false
	}
	holder, s := trail[len(trail)-2].value, trail[len(trail)-1]
	if taken, _ := holder.find(key); taken != nil || !s.parent.IsMap() || s.mark.shared || holder.node.merged() != nil {
		return false
	}
	s.key, s.renamed = key, true
	if e.Value != nil {
		ed.assign(s, e.Value, e.Path)
	}
	return true
}

func (ed *editor) move(e Edit) {
	if ed.rename(e) {
		return
	}
	source := ed.remove(e.From, false)
	if source == nil {
		return
	}
	trail := ed.walk(e.Path, &e, source)
	if trail == nil {
		return
	}
	from, to := source[len(source)-1], trail[len(trail)-1]
	from.dropComments = false
	switch isNew := to.parent == nil && to.value.node.IsNull(); {
	case e.Value != nil && (!isNew || !e.Value.Equal(from.value.result())):
		ed.assign(to, e.Value, e.Path)
	case isNew:
		to.value = from.value
	default:
		ed.assign(to, NewNode(from.value.result()), e.Path)
	}
	to.from = append(to.from, from)
	ed.prune(e, source)
}

func (ed *editor) insert(e Edit) {
	// Walking to an index that no item has makes the list and a last item.
	const unused = 1 << 30
	trail := ed.walk(e.Path.Parent().Index(unused), &e, nil)
	if trail == nil {
		return
	}
	list, s := trail[len(trail)-2].value, trail[len(trail)-1]
	s.index, s.value = -1, &draft{node: e.Value, fresh: true}
	index, _ := StepIndex(e.Path[len(e.Path)-1])
	if at := slices.IndexFunc(list.slots, func(t *slot) bool { return t.index == index }); at >= 0 {
		list.slots = slices.Insert(list.slots[:len(list.slots)-1], at, s)
	}
}

// assign gives s a new value, and keeps the members that the old one shares with it.
func (ed *editor) assign(s *slot, value *Node, at Path) {
	d := s.value
	if d.result().Equal(value) {
		return
	}
	if d.node.kind != value.kind || len(value.kids()) == 0 || d.node.shared && !d.anchors || d.node.odd || d.node.IsMap() && d.node.merged() != nil {
		ed.release(s, at)
		if !d.fresh {
			s.replaced = d
		}
		s.value = &draft{node: value, fresh: true}
		return
	}
	if value.IsList() {
		ed.assignItems(d, value.Items(), at)
		return
	}
	for _, old := range d.live() {
		if value.Get(old.key) == nil {
			ed.drop(old, at.Key(old.key))
		}
	}
	for _, e := range value.Entries() {
		switch old, twice := d.find(e.Key); {
		case twice:
			ed.walk(at.Key(e.Key), nil, nil) // refuses
		case old == nil:
			d.add(&slot{key: e.Key, value: &draft{node: e.Value, fresh: true}}, nil)
		default:
			ed.assign(old, e.Value, at.Key(e.Key))
		}
	}
}

// assignItems keeps the old items that are still wanted, in order, and turns
// the others into the new ones.
func (ed *editor) assignItems(d *draft, items []*Node, at Path) {
	old := d.open()
	d.slots = nil
	for i, s := range old {
		if !s.gone {
			value := s.value.result()
			wanted := slices.IndexFunc(items, value.Equal)
			nextIsOld := len(items) > 0 && slices.ContainsFunc(old[i+1:], func(t *slot) bool {
				return !t.gone && t.value.result().Equal(items[0])
			})
			switch {
			case wanted >= 0:
				d.appendNew(items[:wanted])
				items = items[wanted+1:]
			case len(items) == 0 || nextIsOld:
				ed.drop(s, at.Index(i))
			default:
				ed.assign(s, items[0], at.Index(i))
				items = items[1:]
			}
		}
		d.slots = append(d.slots, s)
	}
	d.appendNew(items)
}

func (d *draft) appendNew(items []*Node) {
	for _, item := range items {
		d.slots = append(d.slots, &slot{index: -1, value: &draft{node: item, fresh: true}})
	}
}

package manifest

import "slices"

// A Layer is one source of a chart's values.
type Layer struct {
	// Chart is the name of the chart, if that is known.
	Chart string
	// Later are the values that are laid over it.
	Later []*Node
	// Earlier has, for each release that reads it, the values that it is laid over, nearest first.
	Earlier [][]*Node
}

// Inherited returns the list that the earlier layers have at a path, if all releases agree on that.
func (l *Layer) Inherited(at Path) (list *Node) {
	if l == nil {
		return nil
	}
	for _, layers := range l.Earlier {
		i := slices.IndexFunc(layers, func(values *Node) bool { return values.Get(at...) != nil })
		if i < 0 || !layers[i].Get(at...).IsList() || list != nil && !list.Equal(layers[i].Get(at...)) {
			return nil
		}
		list = layers[i].Get(at...)
	}
	return list
}

// Overrides reports whether an edit has the same effect whatever its object is
// laid over, as a values file is over a chart's defaults or a patch over its
// base. Maps merge and lists replace, so that holds for a value replaced in place,
// and for any edit in a list that the object has, or is known to inherit.
func (e Edit) Overrides() bool {
	for i := range e.Path {
		isInherited := e.Object.Get(e.Path[:i]) == nil && e.Object.Layer.Inherited(e.Path[:i]) != nil
		if (isInherited || e.Object.Get(e.Path[:i]).IsList()) && (e.Op != OpMove || e.From.Under(e.Path[:i])) {
			return true
		}
	}
	old := e.Object.Get(e.Path)
	return e.Op == OpSet && (old.IsScalar() || old.IsList())
}

// IsMerged reports whether a wrapper merges o into the live object, if there is
// one, so that a key which o no longer has stays there.
func (o *Object) IsMerged() bool {
	if o.Wrapper == nil {
		return false
	}
	at := o.PathInWrapper()
	for i := range at {
		n := o.Wrapper.Get(at[:i])
		isOn := func(option string) bool { on, _ := n.Get(option).Bool(); return on }
		isTask := o.Wrapper.Root.IsList() && slices.Contains([]string{"definition", "resource_definition"}, at[i])
		if useIn(n) != applied || isTask && !isOn("apply") && !isOn("force") {
			return true
		}
	}
	return false
}

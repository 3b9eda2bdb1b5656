package manifest

// An Op is a kind of Edit.
type Op int

// The kinds of Edit; each has a constructor of its name.
const (
	OpSet Op = iota
	OpDelete
	OpMove
	OpInsert
	OpCopy
)

// An Edit is one change to one object. A rule's edits are applied in order,
// but a list index always means the item that the rule saw there: deleting
// item 0 does not renumber item 1.
type Edit struct {
	Op     Op
	Object *Object
	Path   Path
	From   Path  // of a Move
	Value  *Node // nil for a Delete, a Copy, and a Move that keeps its value

	after      string
	floor      Path
	commentsTo Path
	edits      []Edit // of a Copy

	prune, dropComments, throughAnchors bool
}

// Set writes value, which is as for NewNode, at path. Missing or null parents
// are made, and an index just past the end appends. Where a map or list is
// replaced, the members that stay keep their bytes.
func Set(o *Object, path Path, value any) Edit {
	return Edit{Op: OpSet, Object: o, Path: path, Value: NewNode(value)}
}

// Insert adds value to a list, before the item at path.
func Insert(o *Object, path Path, value any) Edit {
	return Edit{Op: OpInsert, Object: o, Path: path, Value: NewNode(value)}
}

// Append adds value to the end of the list at path, which it makes if need be.
func Append(o *Object, path Path, value any) Edit {
	return Insert(o, path.Index(len(o.Get(path).Items())), value)
}

// Delete removes the value at path, if there is one. Its comments stay.
func Delete(o *Object, path Path) Edit { return Edit{Op: OpDelete, Object: o, Path: path} }

// Move takes a value and its comments to another path, as if by Delete and Set.
// A key that only gets a new name keeps its place and its quotes.
func Move(o *Object, from, to Path) Edit { return Edit{Op: OpMove, Object: o, From: from, Path: to} }

// Copy adds a copy of o right after it, and after earlier copies. The edits,
// made with o as their object, are applied to the copy.
func Copy(o *Object, edits ...Edit) Edit { return Edit{Op: OpCopy, Object: o, edits: edits} }

// As makes a Move write value in place of what it took.
func (e Edit) As(value any) Edit {
	e.Value = NewNode(value)
	return e
}

// After puts a new key behind its sibling key, if that exists, and not last.
func (e Edit) After(key string) Edit {
	e.after = key
	return e
}

// Prune makes a Delete or Move also remove each map or list below floor that
// it leaves empty. Their comments stay.
func (e Edit) Prune(floor Path) Edit {
	e.prune, e.floor = true, floor
	return e
}

// WithComments makes a Delete remove the comments on and in the value too.
func (e Edit) WithComments() Edit {
	e.dropComments = true
	return e
}

// CommentsTo makes a Delete hand the comments that are left on and in the value
// to the one at path, if that exists.
func (e Edit) CommentsTo(path Path) Edit {
	e.commentsTo = path
	return e
}

// On returns the same edit for another object.
func (e Edit) On(o *Object) Edit {
	e.Object = o
	return e
}

// An EditError says why an edit was refused.
type EditError struct {
	Object  *Object
	At      Path
	Message string
	Advice  string
}

func (e *EditError) Error() string { return e.Message }

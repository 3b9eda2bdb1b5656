package overlay

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

// placementKey matches the keys under which a move changes anything.
var placementKey = regexp.MustCompile(`(?i)node_?selector|affinity|tolerations|topolog|storage_?class|placement`)

// An edit is one difference, or two that rename a key.
type edit struct {
	compare.Difference
	// from is the path of the key that Path takes the place of. Got is then its value.
	from manifest.Path
}

// editsOf pairs each key that goes with one that comes to the same map.
func editsOf(differences []compare.Difference) (edits []edit) {
	paired := map[int]bool{}
	for _, d := range differences {
		if e := (edit{Difference: d}); d.Want != nil {
			for i, old := range differences {
				if d.Got == nil && d.Want.IsScalar() && old.Want == nil && old.Got.IsScalar() && !paired[i] && slices.Equal(old.Path.Parent(), d.Path.Parent()) {
					e.from, e.Got, paired[i] = old.Path, old.Got, true
					break
				}
			}
			edits = append(edits, e)
		}
	}
	for i, d := range differences {
		if d.Want == nil && !paired[i] {
			edits = append(edits, edit{Difference: d})
		}
	}
	return edits
}

// origin is the path of the value that is there now.
func (e edit) origin() manifest.Path {
	if e.from != nil {
		return e.from
	}
	return e.Path
}

// isInPlace reports whether e only replaces one value with another.
func (e edit) isInPlace() bool { return e.from == nil && e.Got.IsScalar() && e.Want.IsScalar() }

// movedTo returns e for a document that has its origin at another path.
func (e edit) movedTo(origin manifest.Path) edit {
	if e.from != nil {
		e.Path, e.from = origin.Parent().Key(e.Path[len(e.Path)-1]), origin
	} else {
		e.Path = origin
	}
	return e
}

// withVariables returns want with the variables back in the items or lines that it keeps of filled, which was written as unfilled.
func withVariables(want, filled, unfilled *manifest.Node) *manifest.Node {
	switch {
	case want.IsList() && len(filled.Items()) == len(unfilled.Items()):
		return manifest.NewNode(substituted(want.Items(), filled.Items(), unfilled.Items(), (*manifest.Node).Equal))
	case want.IsString() && strings.Count(filled.Text(), "\n") == strings.Count(unfilled.Text(), "\n"):
		lines := func(n *manifest.Node) []string { return strings.Split(n.Text(), "\n") }
		return manifest.NewNode(strings.Join(substituted(lines(want), lines(filled), lines(unfilled), func(a, b string) bool { return a == b }), "\n"))
	}
	return want
}

// substituted replaces each of items that is next among old with its counterpart.
func substituted[T any](items, old, counterparts []T, equal func(a, b T) bool) []T {
	items = slices.Clone(items)
	next := 0
	for i, item := range items {
		if j := slices.IndexFunc(old[next:], func(other T) bool { return equal(item, other) }); j >= 0 {
			items[i], next = counterparts[next+j], next+j+1
		}
	}
	return items
}

func (e edit) on(o *manifest.Object) manifest.Edit {
	switch {
	case e.from != nil && e.Got.Equal(e.Want):
		return manifest.Move(o, e.from, e.Path)
	case e.from != nil:
		return manifest.Move(o, e.from, e.Path).As(e.Want)
	case e.Want == nil:
		return manifest.Delete(o, e.Path)
	}
	after := ""
	for member := range o.Get(e.Path.Parent()).Members {
		if placementKey.MatchString(member.Key) {
			after = member.Key
		}
	}
	return manifest.Set(o, e.Path, e.Want).After(after)
}

func (e edit) operations(state *manifest.Node) (operations []operation) {
	if e.from != nil || e.Want == nil {
		operations = append(operations, operation{Op: "remove", Path: trace.ToPointer(e.origin())})
	}
	old := e.Got.Items()
	switch {
	case e.Want == nil:
	case len(old) > 0 && len(e.Want.Items()) > len(old) && slices.EqualFunc(old, e.Want.Items()[:len(old)], (*manifest.Node).Equal):
		for _, item := range e.Want.Items()[len(old):] { // so that the base's list stays in force
			operations = append(operations, operation{Op: "add", Path: trace.ToPointer(e.Path) + "/-", Value: item})
		}
	default:
		operations = append(operations, putOperation(state, e.Path, e.Want, "replace"))
	}
	return operations
}

// holds reports whether o has what e replaces, or for an addition nothing.
func (e edit) holds(o *manifest.Object) bool {
	written := o.Get(e.origin())
	return written.Equal(e.Got) || written.IsEmpty() && e.Got.IsEmpty()
}

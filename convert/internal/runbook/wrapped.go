package runbook

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/compare"
)

// leaveWrapped takes the steps away from each wrapped object, which reaches a
// cluster only through its wrapper, and from those that need such a class first.
func (t *target) leaveWrapped(changes []compare.Change) {
	class := slices.IndexFunc(changes, func(c compare.Change) bool { return c.Object.Wrapper != nil && c.Object.Kind.Name == "StorageClass" })
	for n, i := range t.items {
		source := cmp.Or(i.Build, i.file())
		var reason string
		switch {
		case i.isWrapped():
			reason = "it is wrapped in a template, a policy, a task or the like, in " + Code(source) + ". Deploy that as you usually do."
		case class >= 0 && !i.isGit() && (i.Groups != nil || i.namesClass()):
			reason = "it may need the class " + Code(changes[class].Object.Name) + ", which no step applies. Deploy the wrapper of that class first, and then this."
		default:
			continue
		}
		t.items[n].method, t.items[n].unknown = byHand, nil
		t.items[n].rows = []*row{{method: byHand, advice: reason}}
	}
}

// namesClass reports whether the migration wrote the name of a class into the item.
func (i item) namesClass() bool { return slices.ContainsFunc(i.Fields, isClassField) }

func isClassField(f compare.FieldChange) bool {
	return slices.Contains(f.Path, "storageClassName") || slices.Contains(f.Path, "storageClass")
}

package compare

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

var (
	// These are compared and shown whole: a key too many changes their meaning.
	placementFields = []string{
		"nodeSelector", "tolerations", "workspacePodNodeSelector", "workspacePodTolerations", "nodeAffinity", "allowedTopologies", "topologyKey",
	}
	// With those above, these are all the fields whose values are shown.
	storageFields = []string{
		"storageClassName", "storageClass", "class", "volumeBindingMode", "pvcStrategy", "controller.devfile.io/storage-type",
		"controller.devfile.io/node-selector", "controller.devfile.io/pod-tolerations",
		"scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector",
	}
)

// A FieldChange is a value that a migration set or removed.
type FieldChange struct {
	Path    manifest.Path
	Removed bool
	// Value is the new value as YAML, but only for fields that never hold a secret.
	Value string
	// Rule is the id of the last rule that edited it, or empty if it only follows from another edit.
	Rule string
}

func changedFields(old, now *manifest.Object) []FieldChange {
	from, _ := che.AsCluster(old)
	to, _ := che.AsCluster(now)
	if old.APIVersion == now.APIVersion || from.Layout == nil || to.Layout == nil {
		return slices.DeleteFunc(fieldChanges(old.Root, now.Root), func(f FieldChange) bool { return f.Path[0] == "apiVersion" })
	}
	moved := func(was *manifest.Node, at manifest.Path) []FieldChange {
		return fieldChanges(alone(at, was), alone(at, now.Get(at)))
	}
	fields := slices.Concat(
		moved(old.Get(from.Layout.NodeSelector), to.Layout.NodeSelector),
		moved(old.Get(from.Layout.Tolerations), to.Layout.Tolerations),
		moved(old.Get(from.Layout.Properties), to.Layout.Properties),
	)
	if from.Strategy() != to.Strategy() {
		fields = append(fields, moved(nil, to.Layout.PVCStrategy)...)
	}
	return fields
}

// alone returns an object that has nothing but one value.
func alone(at manifest.Path, value *manifest.Node) (object *manifest.Node) {
	if !value.IsSet() {
		return nil
	}
	return object.With(at, value)
}

func endsInOneOf(at manifest.Path, keys []string) bool {
	return len(at) > 0 && slices.Contains(keys, at[len(at)-1])
}

// fieldChanges returns the smallest values that differ.
func fieldChanges(old, now *manifest.Node) (fields []FieldChange) {
	isWhole := func(at manifest.Path) bool { return endsInOneOf(at, placementFields) }
	depth := Fields{Whole: isWhole, Lax: func(at manifest.Path) bool { return !isWhole(at) }, IntoLists: true}
	for _, d := range depth.Differences(old, now) {
		f := FieldChange{Path: d.Path, Removed: !d.Want.IsSet()}
		if !f.Removed && now.Get("kind").Text() != "Secret" && (isWhole(d.Path) || endsInOneOf(d.Path, storageFields)) {
			f.Value = manifest.Inline(d.Want)
		}
		if d.Got.IsSet() || d.Want.IsSet() {
			fields = append(fields, f)
		}
	}
	return fields
}

// ownFields leaves out the changes to the objects that o wraps, which are listed by themselves.
func ownFields(o *manifest.Object, fields []FieldChange) []FieldChange {
	own := slices.DeleteFunc(fields, func(f FieldChange) bool {
		return slices.ContainsFunc(o.Outermost().Wrapped(), func(w *manifest.Object) bool {
			inside := w != o && w.PathInWrapper().Under(o.PathInWrapper())
			return inside && w.PathInWrapper().Overlaps(o.PathInWrapper().Key(f.Path...))
		})
	})
	if len(own) == 0 {
		return nil
	}
	return own
}

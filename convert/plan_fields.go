package convert

import (
	"slices"
	"strings"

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
	// In these a ${NAME} is usually meant for the container's own shell.
	scriptFields = []string{"command", "args", "commandLine", "value"}
)

func changedFields(old, now *manifest.Object) []FieldChange {
	if old.APIVersion == now.APIVersion {
		return compare(old.Root, now.Root, nil)
	}
	from, _ := che.AsCluster(old)
	to, _ := che.AsCluster(now)
	if from.Layout == nil || to.Layout == nil {
		return slices.DeleteFunc(compare(old.Root, now.Root, nil), func(f FieldChange) bool { return f.Path[0] == "apiVersion" })
	}
	fields := slices.Concat(
		compare(old.Get(from.Layout.NodeSelector), now.Get(to.Layout.NodeSelector), to.Layout.NodeSelector),
		compare(old.Get(from.Layout.Tolerations), now.Get(to.Layout.Tolerations), to.Layout.Tolerations),
		compare(old.Get(from.Layout.Properties), now.Get(to.Layout.Properties), to.Layout.Properties),
	)
	if from.Strategy() != to.Strategy() {
		fields = append(fields, compare(nil, now.Get(to.Layout.PVCStrategy), to.Layout.PVCStrategy)...)
	}
	return fields
}

// compare returns the smallest values that differ.
func compare(old, now *manifest.Node, at manifest.Path) (fields []FieldChange) {
	if old.Equal(now) || !old.IsSet() && !now.IsSet() {
		return nil
	}
	name := ""
	if len(at) > 0 {
		name = at[len(at)-1]
	}
	whole := slices.Contains(placementFields, name)
	switch {
	case !whole && (old.IsMap() || !old.IsSet()) && (now.IsMap() || !now.IsSet()):
		for _, e := range now.Entries() {
			fields = append(fields, compare(old.Get(e.Key), e.Value, at.Key(e.Key))...)
		}
		for _, e := range old.Entries() {
			if now.Get(e.Key) == nil {
				fields = append(fields, compare(e.Value, nil, at.Key(e.Key))...)
			}
		}
	case !whole && old.IsList() && now.IsList() && len(old.Items()) == len(now.Items()):
		for i, item := range now.Items() {
			fields = append(fields, compare(old.Items()[i], item, at.Index(i))...)
		}
	case now.IsSet() && (whole || slices.Contains(storageFields, name)):
		fields = []FieldChange{{Path: at, Value: manifest.Inline(now)}}
	default:
		fields = []FieldChange{{Path: at, Removed: !now.IsSet()}}
	}
	return fields
}

func hasPlaceholder(n *manifest.Node) bool {
	// An object may well hold {{ actions }} for the programs that it runs.
	return strings.Contains(n.Text(), "${") && manifest.HasPlaceholder(n.Text()) || slices.ContainsFunc(n.Items(), hasPlaceholder) ||
		slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool {
			if slices.Contains(scriptFields, e.Key) {
				return manifest.IsPlaceholder(e.Value.Text())
			}
			return e.Key != "kubectl.kubernetes.io/last-applied-configuration" && hasPlaceholder(e.Value)
		})
}

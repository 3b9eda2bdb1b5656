package che

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// A propertySetting is one entry of the property map or of the server's env.
type propertySetting struct {
	variable string
	property *property // nil if Che does not know the name
	at       manifest.Path
	value    *manifest.Node
	inEnv    bool
	// indirect marks an env entry with valueFrom.
	indirect bool
	// deletes marks a merge patch's way to delete the property.
	deletes bool
}

// propertySettings returns the settings of c, the weakest first.
func propertySettings(c Cluster) (all []propertySetting) {
	for _, e := range c.Get(c.Layout.Properties).Entries() {
		all = append(all, propertySetting{
			variable: e.Key, property: propertyOf(e.Key), at: c.Layout.Properties.Key(e.Key), value: e.Value,
			// YAML reads Che's NULL, and a blank, as null too; in a whole object they mean "no value".
			deletes: e.Value.IsNull() && (c.IsPatch() || !isUnsetText(e.Value.NullText())),
		})
	}
	for i, item := range c.Get(c.Layout.ServerEnv).Items() {
		name := item.Get("name").Text()
		all = append(all, propertySetting{
			variable: name, property: propertyOf(name), at: c.Layout.ServerEnv.Index(i), value: item.Get("value"),
			inEnv: true, indirect: !item.Get("valueFrom").IsEmpty(),
		})
	}
	return all
}

// settingsOf are all the settings of one property, the weakest first.
type settingsOf []propertySetting

func selectSettings(all []propertySetting, name string) (own settingsOf) {
	for _, s := range all {
		if s.property != nil && s.property.name == name {
			own = append(own, s)
		}
	}
	return own
}

// inForce returns the setting that Che sees. Only a variable of the very same
// name hides another, so an alias with a different value is a rival.
func (own settingsOf) inForce() (winner propertySetting, rival *propertySetting) {
	var visible []propertySetting
	for _, s := range slices.Backward(own) {
		if !s.deletes && !slices.ContainsFunc(visible, func(v propertySetting) bool { return v.variable == s.variable }) {
			visible = append(visible, s)
		}
	}
	if visible == nil {
		return own[len(own)-1], nil
	}
	if i := slices.IndexFunc(visible, func(s propertySetting) bool { return s.indirect }); i >= 0 {
		return visible[i], nil
	}
	for _, s := range visible[1:] {
		if s.value.Text() != visible[0].value.Text() {
			return visible[0], &s
		}
	}
	return visible[0], nil
}

var (
	specRoot        = manifest.Path{"spec"}
	serverContainer = V2.ServerEnv.Parent()
)

// pruneFloor returns what must stay when the value at path goes. Without its
// first container, the next in the list would become the server's.
func pruneFloor(c Cluster, path manifest.Path) manifest.Path {
	if path.Under(serverContainer) && len(c.Get(serverContainer.Parent()).Items()) > 1 {
		return serverContainer
	}
	return specRoot
}

// dropBareContainer removes the server's container if the edits leave nothing
// in it but its name.
func dropBareContainer(c Cluster, edits []manifest.Edit) []manifest.Edit {
	removed := 0
	for _, e := range edits {
		if e.From.Under(V2.ServerEnv) || e.Op == manifest.OpDelete && e.Path.Under(V2.ServerEnv) {
			removed++
		}
	}
	if removed == 0 || removed < len(c.Get(V2.ServerEnv).Items()) || len(c.Get(serverContainer.Parent()).Items()) > 1 ||
		slices.ContainsFunc(c.Get(serverContainer).Entries(), func(e manifest.Entry) bool { return e.Key != "name" && e.Key != "env" }) {
		return nil
	}
	return []manifest.Edit{manifest.Delete(c.Object, serverContainer).Prune(specRoot)}
}

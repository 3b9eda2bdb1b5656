package legacy

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

// A Setting is one entry of the property map or of the server's env.
type Setting struct {
	Variable string
	Property *Property // nil if Che does not know the name
	At       manifest.Path
	Value    *manifest.Node
	InEnv    bool
	// Indirect marks an env entry with valueFrom.
	Indirect bool
	// Deletes marks a merge patch's way to delete the property.
	Deletes bool
}

// SettingsOf returns the settings of c, the weakest first.
func SettingsOf(c che.Cluster) (all []Setting) {
	for _, e := range c.Get(c.Layout.Properties).Entries() {
		all = append(all, Setting{
			Variable: e.Key, Property: Lookup(e.Key), At: c.Layout.Properties.Key(e.Key), Value: e.Value,
			// YAML reads Che's NULL, and a blank, as null too; in a whole object they mean "no value".
			Deletes: e.Value.IsNull() && (c.IsPatch() || !IsUnset(e.Value.NullText())),
		})
	}
	for i, item := range c.Get(c.Layout.ServerEnv).Items() {
		name := item.Get("name").Text()
		all = append(all, Setting{
			Variable: name, Property: Lookup(name), At: c.Layout.ServerEnv.Index(i), Value: item.Get("value"),
			InEnv: true, Indirect: !item.Get("valueFrom").IsEmpty(),
		})
	}
	return all
}

// Settings are all the settings of one property, the weakest first.
type Settings []Setting

func Select(all []Setting, name string) (own Settings) {
	for _, s := range all {
		if s.Property != nil && s.Property.Name == name {
			own = append(own, s)
		}
	}
	return own
}

// InForce returns the setting that Che sees. Only a variable of the very same
// name hides another, so an alias with a different value conflicts with it.
func (own Settings) InForce() (winner Setting, conflicting *Setting) {
	var visible []Setting
	for _, s := range slices.Backward(own) {
		if !s.Deletes && !slices.ContainsFunc(visible, func(v Setting) bool { return v.Variable == s.Variable }) {
			visible = append(visible, s)
		}
	}
	if visible == nil {
		return own[len(own)-1], nil
	}
	if i := slices.IndexFunc(visible, func(s Setting) bool { return s.Indirect }); i >= 0 {
		return visible[i], nil
	}
	for _, s := range visible[1:] {
		if s.Value.Text() != visible[0].Value.Text() {
			return visible[0], &s
		}
	}
	return visible[0], nil
}

package legacy

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

var (
	toEnvName    = strings.NewReplacer("_", "__", ".", "_")
	toDottedName = strings.NewReplacer("__", "_", "_", ".")
	dropJoiners  = strings.NewReplacer("_", "", ".", "", "-", "")
)

// EnvName returns the variable that sets a property.
func EnvName(dotted string) string { return strings.ToUpper(toEnvName.Replace(dotted)) }

// A propertyIndex finds properties by each of their names, aliases included.
type propertyIndex struct {
	byDotted map[string]*Property
	byEnv    map[string]*Property
	// byLetters maps a name without its joiners to the variable.
	byLetters map[string]string
}

var knownProperties = sync.OnceValue(func() propertyIndex {
	x := propertyIndex{map[string]*Property{}, map[string]*Property{}, map[string]string{}}
	add := func(name string, p *Property) {
		x.byDotted[name], x.byEnv[EnvName(name)], x.byLetters[dropJoiners.Replace(name)] = p, p, EnvName(name)
	}
	for _, name := range strings.Fields(readPropertyNames) {
		add("che."+name, &Property{Name: "che." + name})
	}
	for _, name := range strings.Fields(deadPropertyNames) {
		add("che."+name, &Property{Name: "che." + name, Standing: DeadWithNoField})
	}
	for _, p := range nearProperties {
		p.Standing = ResemblesField
		add(p.Name, &p)
	}
	for i, p := range Migrated {
		add(p.Name, &Migrated[i])
	}
	for _, old := range slices.Sorted(maps.Keys(propertyAliases)) {
		add("che."+old, x.byDotted["che."+propertyAliases[old]])
	}
	return x
})

// Lookup returns the property that Che takes a variable for, or nil.
func Lookup(variable string) *Property {
	if !strings.HasPrefix(variable, "CHE_") {
		return nil
	}
	if p := knownProperties().byEnv[variable]; p != nil {
		return p
	}
	if p := knownProperties().byDotted[toDottedName.Replace(strings.ToLower(variable))]; p != nil && !p.exact {
		return p
	}
	return nil
}

// IntendedVariable returns the variable that differs from name only in its
// underscores, dots or case, or "".
func IntendedVariable(name string) string {
	return knownProperties().byLetters[dropJoiners.Replace(strings.ToLower(strings.TrimSpace(name)))]
}

// Moves reports whether berth migrates the property.
func (p *Property) Moves() bool { return p.Standing == FeedsField || p.Standing == ignoredByChe }

// WithField returns the property with this variable or dotted name, if it has a typed field.
func WithField(name string) *Property {
	p := Lookup(name)
	if dotted := knownProperties().byDotted[name]; dotted != nil && !dotted.exact {
		p = dotted
	}
	if p == nil || !p.hasField() {
		return nil
	}
	return p
}

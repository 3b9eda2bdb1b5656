package che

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

// envName returns the variable that sets a property.
func envName(dotted string) string { return strings.ToUpper(toEnvName.Replace(dotted)) }

// A propertyIndex finds properties by each of their names, aliases included.
type propertyIndex struct {
	byDotted map[string]*property
	byEnv    map[string]*property
	// byLetters maps a name without its joiners to the variable.
	byLetters map[string]string
}

var knownProperties = sync.OnceValue(func() propertyIndex {
	x := propertyIndex{map[string]*property{}, map[string]*property{}, map[string]string{}}
	add := func(name string, p *property) {
		x.byDotted[name], x.byEnv[envName(name)], x.byLetters[dropJoiners.Replace(name)] = p, p, envName(name)
	}
	for _, name := range strings.Fields(readPropertyNames) {
		add("che."+name, &property{name: "che." + name})
	}
	for _, name := range strings.Fields(deadPropertyNames) {
		add("che."+name, &property{name: "che." + name, standing: deadWithNoField})
	}
	for _, p := range nearProperties {
		p.standing = resemblesField
		add(p.name, &p)
	}
	for i, p := range migratedProperties {
		add(p.name, &migratedProperties[i])
	}
	for _, old := range slices.Sorted(maps.Keys(propertyAliases)) {
		add("che."+old, x.byDotted["che."+propertyAliases[old]])
	}
	return x
})

// propertyOf returns the property that Che takes a variable for, or nil.
func propertyOf(variable string) *property {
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

// intendedVariable returns the variable that differs from name only in its
// underscores, dots or case, or "".
func intendedVariable(name string) string {
	return knownProperties().byLetters[dropJoiners.Replace(strings.ToLower(strings.TrimSpace(name)))]
}

// moves reports whether berth migrates the property.
func (p *property) moves() bool { return p.standing == feedsField || p.standing == ignoredByChe }

package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// unknown reports a field that s does not list, and returns the one that it is
// likely a typo for, if any.
func (c *checker) unknown(s *jsonschema.Schema, e manifest.Entry, at manifest.Path) (meant string) {
	if _, isKept := c.retired(c.object, at); c.crd != nil && !isClosed(s) || c.crd == nil && isKept {
		return ""
	}
	names := fieldNames(s)
	// A built-in schema that is open lists only some fields, so only a near miss counts.
	if meant = rule.Nearest(e.Key, names); meant == "" && !isClosed(s) {
		return ""
	}
	if c.written(at) {
		advice := c.suggest(s, e, at, meant)
		if c.inOtherReleases(at) {
			advice = "upgrade the operator first and give berth its new CRD" + olderReleaseFlags[c.typ.Kind.Group]
		}
		c.report(rule.Error, at, fmt.Sprintf("berth would write %s, but %s has no such field, so the cluster would drop it", at, c.source()), advice)
		return meant
	}
	if !c.inScope(at) && !isPlacementField(meant) && !holdsPlacement(e.Value) {
		return meant
	}
	c.reportAlways(rule.Warning, at, fmt.Sprintf("%s has no field %s, so it has no effect", c.source(), at), c.suggest(s, e, at, meant),
		rule.Cause{Fault: rule.NoSuchField, At: at.Key()})
	if meant != "" && !c.guessing {
		c.guessing = true
		c.check(s.Properties[meant], e.Value, at)
		c.guessing = false
	}
	return meant
}

// olderReleaseFlags ends the advice for an API group whose rule can write for another release.
var olderReleaseFlags = map[string]string{
	"org.eclipse.che":     ", or name this release with --che-release",
	"crownlabs.polito.it": ", or choose this release's layout with --crownlabs-layout",
}

// inOtherReleases reports whether berth knows a field that the CRD lacks.
func (c *checker) inOtherReleases(at manifest.Path) bool {
	return c.crd != nil && lookUp(builtIn(c.typ), at) != nil
}

// suggest says where the value of an unknown field may belong.
func (c *checker) suggest(s *jsonschema.Schema, e manifest.Entry, at manifest.Path, near string) string {
	if advice, _ := c.retired(c.object, at); advice != "" {
		return advice
	}
	if c.inOtherReleases(at) {
		return "other releases have this field; check that the CRD is that of your cluster"
	}
	if near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	if fits := holders(s, e.Value); len(fits) > 0 && len(fits) <= maxSuggestions {
		return fmt.Sprintf("did you mean %s?", strings.Join(fits, " or "))
	}
	for _, version := range []string{"v1", "v2"} {
		if version != c.typ.Version && lookUp(builtIn(Type{c.typ.Kind, version}), at) != nil {
			return fmt.Sprintf("it belongs to %s; write its %s form, or delete it", version, c.typ.Version)
		}
	}
	if places := placesOf(c.root, e.Key); len(places) > 0 && len(places) <= maxSuggestions {
		return fmt.Sprintf("did you mean %s?", strings.Join(places, " or "))
	}
	if names := fieldNames(s); len(names) > 0 && len(names) <= maxListed {
		return "delete it, or use one of " + strings.Join(names, ", ")
	}
	if c.crd == nil {
		return "delete it; if your release does have it, give berth that CRD with --with"
	}
	return "delete it"
}

const maxSuggestions, maxListed = 2, 6

func fieldNames(s *jsonschema.Schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

// holders returns the fields of s that have every member of value.
func holders(s *jsonschema.Schema, value *manifest.Node) []string {
	members := value.Entries()
	return slices.DeleteFunc(fieldNames(s), func(name string) bool {
		lacks := func(e manifest.Entry) bool { return resolve(s.Properties[name]).Properties[e.Key] == nil }
		return len(members) == 0 || slices.ContainsFunc(members, lacks)
	})
}

// lookUp returns the schema that s has for a path, or nil.
func lookUp(s *jsonschema.Schema, path manifest.Path) *jsonschema.Schema {
	for _, step := range path {
		if s == nil {
			return nil
		}
		if _, isIndex := manifest.StepIndex(step); isIndex {
			s, _ = resolve(s).Items.(*jsonschema.Schema)
		} else {
			s = resolve(s).Properties[step]
		}
	}
	return s
}

// placesOf returns the shortest paths, through maps only, to a field of this name.
func placesOf(root *jsonschema.Schema, name string) (places []string) {
	level := map[string]*jsonschema.Schema{"": root}
	for len(level) > 0 && places == nil {
		next := map[string]*jsonschema.Schema{}
		for prefix, s := range level {
			for field, member := range resolve(s).Properties {
				if field == name {
					places = append(places, prefix+field)
				}
				if prefix+field != "status" {
					next[prefix+field+"."] = member
				}
			}
		}
		level = next
	}
	slices.Sort(places)
	return places
}

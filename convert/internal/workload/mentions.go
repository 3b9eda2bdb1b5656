package workload

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// stems are in the name of every field that Search knows, whatever its first letter's case.
var stems = manifest.Words{"odeSelector", "ode_selector", "node.selector.", "odeAffinity", "ode_affinity", "olerations", "topologyKey", preferred, required}

// MayHavePlaces is false for an object in which Search would find nothing.
func MayHavePlaces(o *manifest.Object) bool { return o.Mentions(stems...) }

var (
	// A field counts as a key, or as a step of a path such as a patch or --set has.
	selectorMention = regexp.MustCompile(`[nN]ode(Selector|Affinity|_selector|_affinity)(\\?["']?\s*[:=]|\.\w|/)|/node(Selector|Affinity)\b|node\.selector\.`)
	otherMention    = regexp.MustCompile(`(olerations|topologyKey)\\?["']?\s*[:=]|/tolerations\b`)
	commentOrEmpty  = regexp.MustCompile(`^\s*(#|//)|^[^{]*[:=]\s*(\{\s*\}|\[\s*\]|null|~|"")\s*,?\s*(#.*)?$`)
)

// Mentions returns the lines, from 1, on which text that cannot be parsed seems
// to have a selector or node affinity; failing those, its first other placement.
func Mentions(text string) (lines []int) {
	if !stems.AreIn(text) {
		return nil
	}
	number, other, inSchema := 0, 0, false
	for line := range strings.Lines(text) {
		number++
		inSchema = inSchema && !strings.HasPrefix(line, "---") || strings.Contains(line, "openAPIV3Schema")
		switch {
		case inSchema || !stems.AreIn(line) || commentOrEmpty.MatchString(strings.TrimSpace(line)):
		case selectorMention.MatchString(line):
			lines = append(lines, number)
		case other == 0 && otherMention.MatchString(line):
			other = number
		}
	}
	if lines == nil && other > 0 {
		return []int{other}
	}
	return lines
}

// onlyNamesField is true of a string that holds a path and comes with no value: what
// a JSON patch removes, or a kustomize replacement's target, which counts where it lands.
func onlyNamesField(o *manifest.Object, at manifest.Path) bool {
	return o.Get(at.Parent()).Get("op").Text() == "remove" || slices.Contains(at, "fieldPaths")
}

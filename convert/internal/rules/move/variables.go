package move

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// defaulted matches a variable with a default, as in ${POOL:-old} or ${POOL:="old"}.
var defaulted = regexp.MustCompile(`^(\$\{\w+:?[-=]"?)([^"${}]+)("?\})$`)

// defaultOf returns what a value is where no variable is set.
func defaultOf(value string) string {
	if m := defaulted.FindStringSubmatch(value); m != nil {
		return m[2]
	}
	return value
}

// replaceDefault returns a variable whose default is old with now in its place.
// It does not if now would be filled in as a number or a boolean.
func replaceDefault(value, old, now string) (result string, ok bool) {
	m := defaulted.FindStringSubmatch(value)
	if m == nil || m[2] != old || m[3] == "}" && strings.TrimSpace(manifest.YAML(now)) != now {
		return "", false
	}
	return m[1] + now + m[3], true
}

// withDefaults returns moves, and one more for each variable of the sites whose default they replace.
func withDefaults(moves []labelMove, sites []site) []labelMove {
	for _, m := range moves {
		for _, s := range sites {
			for _, value := range s.valuesOf(m.from.key) {
				now, ok := replaceDefault(value, m.from.value, m.to.value)
				own := labelMove{from: label{key: m.from.key, value: value}, to: label{key: m.to.key, value: now}}
				if ok && !slices.Contains(moves, own) {
					moves = slices.Concat([]labelMove{own}, moves)
				}
			}
		}
	}
	return moves
}

// renamesVariable reports whether m gives a variable another key, which would also hold for the values that it is set to.
func (m labelMove) renamesVariable() bool {
	return m.from.key != m.to.key && defaulted.MatchString(m.from.value)
}

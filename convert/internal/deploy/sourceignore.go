package deploy

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/berth/berth/convert/internal/tree"
)

// An ignorePattern is a line of a .sourceignore, which is written as in .gitignore.
type ignorePattern struct {
	glob             string
	negated, dirOnly bool
}

// Flux leaves these manifests out of every source.
var ignoredByDefault = parseIgnore(".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
	"codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml")

func parseIgnore(text string) (patterns []ignorePattern) {
	for line := range strings.Lines(text) {
		var p ignorePattern
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		line, p.negated = strings.CutPrefix(line, "!")
		if line, p.dirOnly = strings.CutSuffix(line, "/"); !strings.Contains(line, "/") {
			line = "**/" + line
		}
		p.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		patterns = append(patterns, p)
	}
	return patterns
}

// matches reports whether the pattern names a file, or a folder above it.
func (p ignorePattern) matches(name string) bool {
	return doublestar.MatchUnvalidated(p.glob+"/**/*", name) || !p.dirOnly && doublestar.MatchUnvalidated(p.glob, name)
}

// sourceIgnore returns the test for the files that Flux does not get from the
// repository at top. The last pattern that matches decides, and an inner folder's come last.
func (r *Repo) sourceIgnore(top string) func(name string) bool {
	return func(name string) bool {
		if name = tree.Clean(name); !tree.Under(name, top) {
			return false
		}
		for dir := path.Dir(name); ; dir = path.Dir(dir) {
			patterns, isRead := r.ignores[dir]
			if !isRead {
				data, _ := r.Bytes(path.Join(dir, ".sourceignore")) // most folders have none
				patterns = parseIgnore(string(data))
				r.ignores[dir] = patterns
			}
			if dir == top {
				patterns = slices.Concat(ignoredByDefault, patterns)
			}
			if len(patterns) > 0 {
				rest := strings.TrimPrefix(name, dir+"/")
				for _, p := range slices.Backward(patterns) {
					if p.matches(rest) {
						return !p.negated
					}
				}
			}
			if dir == top || dir == "." {
				return false
			}
		}
	}
}

package files

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// globs are --exclude patterns, each cut at its slashes. As in .gitignore, one
// with no slash inside matches at any depth, "**" stands for any number of
// folders, and a folder takes all that is in it.
type globs [][]string

func parseGlobs(patterns []string) (all globs) {
	for _, pattern := range patterns {
		if pattern = strings.TrimRight(filepath.ToSlash(pattern), "/"); pattern == "" {
			continue
		}
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		all = append(all, steps(path.Clean(pattern)))
	}
	return all
}

func steps(name string) []string { return strings.Split(strings.TrimPrefix(name, "/"), "/") }

// anchored returns the patterns that do not match at any depth.
func (g globs) anchored() globs {
	return slices.DeleteFunc(slices.Clone(g), func(glob []string) bool { return glob[0] == "**" })
}

func (g globs) match(name string) bool {
	return name != "." && slices.ContainsFunc(g, func(glob []string) bool { return matchSteps(glob, steps(name)) })
}

func matchSteps(glob, name []string) bool {
	switch {
	case len(glob) == 0:
		return true
	case len(name) == 0:
		return false
	case glob[0] == "**":
		return matchSteps(glob[1:], name) || matchSteps(glob, name[1:])
	case name[0] == "..":
		return glob[0] == ".." && matchSteps(glob[1:], name[1:])
	}
	ok, _ := path.Match(glob[0], name[0]) // Config.Validate has refused a bad pattern
	return ok && matchSteps(glob[1:], name[1:])
}

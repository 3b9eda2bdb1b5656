package files

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

// realPath resolves links before it cleans, since "link/.." is not ".".
func realPath(name string) (string, error) {
	if !filepath.IsAbs(name) && filepath.VolumeName(name) == "" && !os.IsPathSeparator((name + ".")[0]) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = cwd + string(filepath.Separator) + name
	}
	real, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(real)
}

// join is filepath.Join, but leaves ".." alone for the same reason.
func join(folder, name string) string {
	if strings.Contains(folder, "..") {
		return strings.TrimSuffix(filepath.FromSlash(folder), string(filepath.Separator)) + string(filepath.Separator) + name
	}
	return filepath.Join(folder, name)
}

// within returns the way from folder down to name, with slashes, if there is one.
func within(folder, name string) (string, bool) {
	rel, err := filepath.Rel(folder, name)
	if rel = filepath.ToSlash(rel); err != nil || name == "" || rel == ".." || strings.HasPrefix(rel, "../") {
		return "", false
	}
	return rel, true
}

// repository returns the top of the git work tree around folder, or "".
func repository(folder string) string {
	for ; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
		if folder == filepath.Dir(folder) {
			return ""
		}
	}
}

// DiffNames returns the name that each file has in a diff. git patches nothing
// through a link or above its directory, so the names are real paths from the
// working directory. If a changed file lies outside that, they start from the
// repository or folder around all the input, which is returned as elsewhere.
func (s *Set) DiffNames(outputs []convert.Output) (elsewhere string, names []string) {
	var changed []string
	for i, real := range s.real {
		if real != "" && outputs[i].Changed {
			changed = append(changed, real)
		}
	}
	base, _ := realPath(".") // no file lies within ""
	if !holds(base, changed) {
		all := slices.Concat(s.folders, changed)
		for base = all[0]; !holds(base, all) && base != filepath.Dir(base); {
			base = filepath.Dir(base)
		}
		if repo := repository(base); repo != "" {
			base = repo
		}
		elsewhere = base
	}
	for i, f := range s.Input.Files {
		name, ok := within(base, s.real[i])
		if !ok {
			name = strings.Trim(path.Clean(filepath.ToSlash(f.Name)), "/<>")
		}
		names = append(names, name)
	}
	return elsewhere, names
}

func holds(folder string, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, ok := within(folder, name)
		return !ok
	})
}

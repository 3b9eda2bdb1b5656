package tree

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

type listing struct{ files, closed []string }

// Files returns the given files and those under the roots, sorted. Do not modify the slice.
func (t *Tree) Files() []string { return t.listing().files }

// Closed returns the folders under the roots that cannot be read.
func (t *Tree) Closed() []string { return t.listing().closed }

// Below returns those of Files that lie below dir.
func (t *Tree) Below(dir string) []string {
	files := t.Files()
	if dir == "." {
		return files
	}
	start, _ := slices.BinarySearch(files, dir+"/")
	end := start
	for end < len(files) && strings.HasPrefix(files[end], dir+"/") {
		end++
	}
	return files[start:end]
}

func (t *Tree) list() (all listing) {
	for name := range t.given {
		all.files = append(all.files, name)
	}
	for i, root := range t.Roots {
		if !slices.ContainsFunc(t.Roots[i+1:], func(outer string) bool { return Under(root, outer) }) {
			all = all.and(t.below(root))
		}
	}
	slices.Sort(all.files)
	all.files = slices.Compact(all.files)
	return all
}

func (l listing) and(other listing) listing {
	return listing{append(l.files, other.files...), append(l.closed, other.closed...)}
}

func (t *Tree) below(dir string) (all listing) {
	entries, err := fs.ReadDir(t.fs, dir)
	if err != nil {
		all.closed = []string{dir}
	}
	var folders []string
	for _, e := range entries {
		if !e.IsDir() {
			all.files = append(all.files, path.Join(dir, e.Name()))
		} else if e.Name() != ".git" && e.Name() != "node_modules" {
			folders = append(folders, path.Join(dir, e.Name()))
		}
	}
	found := make([]listing, len(folders))
	manifest.Parallel(len(folders), func(i int) { found[i] = t.below(folders[i]) })
	for _, inner := range found {
		all = all.and(inner)
	}
	return all
}

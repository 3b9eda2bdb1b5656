// Package tree lays the given files over the file system that they came from.
package tree

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Tree is all that a rendering may read. Its paths are those of an fs.FS. It
// is safe for concurrent use.
type Tree struct {
	// Roots are the folders that are searched, innermost first.
	Roots []string

	fs      fs.FS // may be nil
	given   map[string]*manifest.File
	folders map[string]bool // that hold given files
	anchor  *manifest.File  // other files are named from where this one is

	listing func() listing
	types   rule.Memo[string, fileType]
	links   rule.Memo[string, string]

	mutex   sync.Mutex
	outside map[string]*manifest.File

	generated sync.Map // by path
}

type fileType struct {
	isFile, isDir bool
	size          int64
}

// New returns the tree of the subjects among files. With a nil fsys it has nothing else.
func New(files []*manifest.File, fsys fs.FS, roots []string) *Tree {
	t := &Tree{fs: fsys, given: map[string]*manifest.File{}, folders: map[string]bool{}, outside: map[string]*manifest.File{}}
	t.listing = sync.OnceValue(t.list)
	for _, f := range files {
		if f.Role != manifest.Subject {
			continue
		}
		name := Clean(f.Path)
		t.given[name] = f
		for dir := path.Dir(name); !t.folders[dir]; dir = path.Dir(dir) {
			t.folders[dir] = true
		}
		if t.anchor == nil || t.anchor.Path == t.anchor.Name {
			t.anchor = f
		}
	}
	for _, root := range roots {
		if fsys != nil && t.anchor != nil {
			t.Roots = append(t.Roots, Clean(root))
		}
	}
	slices.SortFunc(t.Roots, func(a, b string) int { return len(b) - len(a) })
	return t
}

// Clean gives a path the form that fs.FS wants.
func Clean(name string) string {
	if rest := strings.TrimPrefix(name, "/"); fs.ValidPath(rest) {
		return rest
	}
	if name = path.Join("/", name)[1:]; name == "" {
		return "."
	}
	return name
}

// Relative returns the way from dir to name.
func Relative(dir, name string) string {
	rel, _ := filepath.Rel(filepath.FromSlash("/"+dir), filepath.FromSlash("/"+name)) // both are rooted
	return filepath.ToSlash(rel)
}

// Under reports whether name is dir or lies below it.
func Under(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// HasDisk is false if the tree holds only the given files, so that what it lacks may well exist.
func (t *Tree) HasDisk() bool { return t.fs != nil }

// Resolve follows the symbolic links in a path, as kustomize does.
func (t *Tree) Resolve(name string) string {
	const maxLinks = 40
	done, todo := ".", strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := Clean(path.Join(done, todo[0]))
		todo = todo[1:]
		if target := t.link(next); target != "" && links < maxLinks {
			links++
			if path.IsAbs(target) {
				done = "."
			}
			todo = append(strings.Split(target, "/"), todo...)
			continue
		}
		done = next
	}
	return done
}

func (t *Tree) link(name string) string {
	if t.fs == nil || t.folders[name] || t.given[name] != nil {
		return ""
	}
	return t.links.Get(name, func() string {
		target, _ := fs.ReadLink(t.fs, name) // "" for what is no link
		return filepath.ToSlash(strings.TrimPrefix(target, filepath.VolumeName(target)))
	})
}

// Join resolves a reference that is written in dir.
func (t *Tree) Join(dir, ref string) string {
	if path.IsAbs(ref) {
		return t.Resolve(ref)
	}
	return t.Resolve(path.Join(dir, ref))
}

func (t *Tree) typeOf(name string) fileType {
	if _, ok := t.generated.Load(name); ok {
		return fileType{isFile: true}
	}
	if t.given[name] != nil || t.folders[name] || t.fs == nil {
		return fileType{isFile: t.given[name] != nil, isDir: t.folders[name]}
	}
	return t.types.Get(name, func() fileType {
		info, err := fs.Stat(t.fs, name)
		if err != nil {
			return fileType{}
		}
		return fileType{info.Mode().IsRegular() && info.Size() <= manifest.MaxSize, info.IsDir(), info.Size()}
	})
}

// IsFile reports whether name is a regular file within the limit of size.
func (t *Tree) IsFile(name string) bool { return t.typeOf(name).isFile }

// IsDir reports whether name is a folder.
func (t *Tree) IsDir(name string) bool { return t.typeOf(name).isDir }

// Size returns that of a file which was not given.
func (t *Tree) Size(name string) int64 { return t.typeOf(name).size }

// IsGiven reports whether name is among the given files.
func (t *Tree) IsGiven(name string) bool { return t.given[name] != nil }

// HoldsGiven reports whether a given file lies in or below dir.
func (t *Tree) HoldsGiven(dir string) bool { return t.folders[dir] }

// IsChanged reports whether a fix has edited name.
func (t *Tree) IsChanged(name string) bool {
	f := t.File(name)
	return f != nil && f.Changed()
}

// IsInGit reports whether name lies in a searched git repository.
func (t *Tree) IsInGit(name string) bool {
	return slices.ContainsFunc(t.Roots, func(root string) bool {
		return Under(name, root) && t.typeOf(path.Join(root, ".git")) != fileType{}
	})
}

// Bytes returns a file as it was before any edit.
func (t *Tree) Bytes(name string) ([]byte, error) {
	if f := t.File(name); f != nil {
		return f.Data, nil
	}
	if !t.IsFile(name) {
		return nil, &fs.PathError{Op: "open", Path: t.Name(name), Err: fs.ErrNotExist}
	}
	return fs.ReadFile(t.fs, name)
}

// File returns a file that was given or that Manifest has read, or else nil.
func (t *Tree) File(name string) *manifest.File {
	if f := t.given[name]; f != nil {
		return f
	}
	if f, ok := t.generated.Load(name); ok {
		return f.(*manifest.File)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.outside[name]
}

// Manifest returns a file that is taken for YAML, whatever its name, or nil if it cannot be read.
func (t *Tree) Manifest(name string) *manifest.File {
	f := t.File(name)
	if f == nil {
		data, err := t.Bytes(name)
		if err != nil {
			return nil
		}
		f = &manifest.File{Name: t.Name(name), Path: name, Data: data, Role: manifest.Outside, Immutable: true}
		manifest.Read(f)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case f.Role == manifest.Outside && t.outside[name] == nil:
		t.outside[name] = f
	case f.Role == manifest.Outside:
		f = t.outside[name]
	case f.Found && f.Form == manifest.Other:
		f.Found, f.Form = false, manifest.Plain
		manifest.Read(f)
	}
	return f
}

// Outside returns the files that Manifest has read and that were not given, sorted.
func (t *Tree) Outside() (files []*manifest.File) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, f := range t.outside {
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b *manifest.File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// Name returns what to call a path in a finding.
func (t *Tree) Name(name string) string {
	switch {
	case t.given[name] != nil:
		return t.given[name].Name
	case t.anchor == nil:
		return name
	}
	return filepath.Join(filepath.Dir(t.anchor.Name), Relative(path.Dir(Clean(t.anchor.Path)), name))
}

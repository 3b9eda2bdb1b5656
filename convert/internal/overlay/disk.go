package overlay

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// A disk is the given files, laid over the file system that they came from.
type disk struct {
	fs       fs.FS // may be nil
	files    map[string]*manifest.File
	folders  map[string]bool // that hold given files
	unlinked map[string]bool // paths that are known to lead through no symbolic link
	anchor   *manifest.File  // other files are named from where this one is
	outside  []*manifest.File
}

func newDisk(given []*manifest.File, fsys fs.FS) *disk {
	d := &disk{fs: fsys, files: map[string]*manifest.File{}, folders: map[string]bool{}, unlinked: map[string]bool{}}
	for _, f := range given {
		if f.Role != manifest.Subject {
			continue
		}
		name := clean(f.Path)
		d.files[name] = f
		for dir := path.Dir(name); !d.folders[dir]; dir = path.Dir(dir) {
			d.folders[dir] = true
		}
		if d.anchor == nil || d.anchor.Path == d.anchor.Name {
			d.anchor = f
		}
	}
	return d
}

// clean gives a path the form that fs.FS wants.
func clean(name string) string {
	if rest := strings.TrimPrefix(name, "/"); fs.ValidPath(rest) {
		return rest
	}
	if name = path.Join("/", name)[1:]; name == "" {
		return "."
	}
	return name
}

// resolve follows the symbolic links in a path, as kustomize does.
func (d *disk) resolve(name string) string {
	if d.unlinked[name] {
		return name
	}
	const maxLinks = 40
	done, todo := ".", strings.Split(name, "/")
	for links := 0; len(todo) > 0; {
		next := clean(path.Join(done, todo[0]))
		todo = todo[1:]
		if d.fs != nil && !d.folders[next] && links < maxLinks {
			if target, err := fs.ReadLink(d.fs, next); err == nil {
				links++
				target = filepath.ToSlash(strings.TrimPrefix(target, filepath.VolumeName(target)))
				if path.IsAbs(target) {
					done = "."
				}
				todo = append(strings.Split(target, "/"), todo...)
				continue
			}
		}
		done = next
	}
	return done
}

// locate resolves a reference that is written in dir.
func (d *disk) locate(dir, ref string) string {
	if path.IsAbs(ref) {
		return d.resolve(ref)
	}
	return d.resolve(path.Join(dir, ref))
}

func (d *disk) stat(name string) (isFile, isDir bool) {
	if d.files[name] != nil || d.folders[name] || d.fs == nil {
		return d.files[name] != nil, d.folders[name]
	}
	info, err := fs.Stat(d.fs, name)
	return err == nil && info.Mode().IsRegular() && info.Size() <= manifest.MaxSize, err == nil && info.IsDir()
}

// bytes returns a file as it was before any edit.
func (d *disk) bytes(name string) ([]byte, error) {
	if f := d.files[name]; f != nil {
		return f.Data, nil
	}
	if isFile, _ := d.stat(name); !isFile {
		return nil, &fs.PathError{Op: "open", Path: d.name(name), Err: fs.ErrNotExist}
	}
	return fs.ReadFile(d.fs, name)
}

// manifest returns a file that a kustomization takes for YAML, whatever its
// name, or nil if it cannot be read.
func (d *disk) manifest(name string) *manifest.File {
	f := d.files[name]
	if f == nil {
		data, err := d.bytes(name)
		if err != nil {
			return nil
		}
		f = &manifest.File{Name: d.name(name), Path: name, Data: data, Role: manifest.Outside}
		d.files[name], d.outside = f, append(d.outside, f)
		manifest.Read(f)
	}
	if f.Found && f.Form == manifest.Other {
		f.Found, f.Form = false, manifest.Plain
		manifest.Read(f)
	}
	return f
}

// load parses those of names that are given, on all cores.
func (d *disk) load(names []string) {
	manifest.Parallel(len(names), func(i int) {
		if f := d.files[names[i]]; f != nil {
			f.Objects()
		}
	})
}

// name returns what to call a path in a finding.
func (d *disk) name(name string) string {
	if f := d.files[name]; f != nil {
		return f.Name
	}
	return filepath.Join(filepath.Dir(d.anchor.Name), relative(path.Dir(clean(d.anchor.Path)), name))
}

func relative(dir, name string) string {
	rel, _ := filepath.Rel(filepath.FromSlash("/"+dir), filepath.FromSlash("/"+name)) // both are rooted
	return filepath.ToSlash(rel)
}

func under(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// list returns the given files and those under roots, sorted.
func (d *disk) list(roots []string, wanted func(name string) bool) (names []string) {
	for name, f := range d.files {
		if f.Role == manifest.Subject && wanted(name) {
			names = append(names, name)
		}
	}
	for _, root := range roots {
		root = clean(root)
		isUnlinked := d.resolve(root) == root
		for _, e := range d.below(root, wanted) {
			if d.unlinked[e.path] = isUnlinked && e.mode&fs.ModeSymlink == 0; !e.mode.IsDir() {
				names = append(names, e.path)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type dirEntry struct {
	path string
	mode fs.FileMode
}

// below returns the folders and the wanted files in a folder, at any depth.
func (d *disk) below(dir string, wanted func(name string) bool) []dirEntry {
	entries, _ := fs.ReadDir(d.fs, dir) // a folder that cannot be read holds nothing that kustomize could build
	found := make([][]dirEntry, len(entries))
	manifest.Parallel(len(entries), func(i int) {
		switch e := (dirEntry{path.Join(dir, entries[i].Name()), entries[i].Type()}); {
		case e.mode.IsDir() && entries[i].Name() != ".git" && entries[i].Name() != "node_modules":
			found[i] = append(d.below(e.path, wanted), e)
		case !e.mode.IsDir() && wanted(e.path):
			found[i] = []dirEntry{e}
		}
	})
	return slices.Concat(found...)
}

package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/berth/berth/convert"
)

// A disk has the files that a walker reads, by the names that the user gives them.
type disk interface {
	stat(name string) (fs.FileInfo, error)
	readDir(name string) ([]fs.DirEntry, error)
	open(name string) (fs.File, error)
	realPath(name string) (string, error)
}

type ownDisk struct{}

func (ownDisk) stat(name string) (fs.FileInfo, error)      { return os.Stat(name) }
func (ownDisk) readDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }
func (ownDisk) open(name string) (fs.File, error)          { return os.Open(name) }
func (ownDisk) realPath(name string) (string, error)       { return realPath(name) }

// A Base is the disk as it was before a change. Close it after use.
type Base struct {
	// Title says what it is, as in "the folder old".
	Title string

	head     *Set
	cwd      string
	mount    *mount
	revision *revision // nil for a folder
}

// OpenBase takes a folder, a file or else a git revision, which stands in the place of the paths of s.
func (s *Set) OpenBase(ref string) (*Base, error) {
	for _, name := range s.request.Paths {
		if info, err := os.Stat(name); name == Stdin || err == nil && !info.IsDir() && (!info.Mode().IsRegular() || IsJsonnet(name)) {
			return nil, fmt.Errorf("%s has no earlier version to read; write the output of each side to a folder, and compare those", name)
		}
	}
	if len(s.folders) == 0 || s.volume == "" {
		return nil, errors.New("there is no file to compare")
	}
	b := &Base{Title: ref, head: s, mount: &mount{outer: s.Input.Disk, from: "."}}
	b.cwd, _ = realPath(".") // the paths have been read from it
	var err error
	if _, missing := os.Stat(ref); missing == nil {
		err = b.mountFolder(ref)
	} else {
		err = b.mountRevision(ref)
	}
	b.mount.lent = []string{path.Join(b.mount.at, ".git")}
	return b, err
}

func (b *Base) mountRevision(ref string) (err error) {
	top := repository(b.head.folders[0])
	if top == "" || slices.ContainsFunc(b.head.folders, func(folder string) bool { return !holds(top, []string{folder}) }) {
		return fmt.Errorf("%q is no folder, and the paths do not lie in one git repository", ref)
	}
	b.mount.at = b.head.inDisk(top)
	// What git ignores is no part of a change, but may be needed to render: the archives that Helm puts in charts/.
	ignores := b.head.untracked.test(top)
	b.mount.isIgnored = func(name string, isDir bool) bool {
		for ; name != b.mount.at; name, isDir = path.Dir(name), true {
			if ignores(filepath.Join(b.head.volume, name), isDir) {
				return true
			}
		}
		return false
	}
	if b.revision, err = openRevision(top, ref); err != nil {
		return err
	}
	b.mount.inner = b.revision
	for _, name := range b.head.request.Paths {
		if fsys, _ := b.mount.route(b.locate(name)); fsys != b.mount.inner {
			return fmt.Errorf("git ignores %s, so %s has none of it; give the earlier version as a folder", name, ref)
		}
	}
	return nil
}

// mountFolder works out what a folder is the earlier version of: the repository, the working directory, or the one path.
func (b *Base) mountFolder(ref string) error {
	folder, err := realPath(ref)
	if err != nil {
		return cannot("read", ref, err)
	}
	var reals []string
	for _, name := range b.head.request.Paths {
		real, _ := realPath(name) // it has been read
		if reals = append(reals, real); holds(folder, []string{real}) {
			return fmt.Errorf("%s lies in %s; give a folder beside it", name, ref)
		}
	}
	mirrors := func(top string) bool {
		return slices.ContainsFunc(reals, func(real string) bool {
			rel, ok := within(top, real)
			return ok && rel != "." && exists(filepath.Join(folder, rel))
		})
	}
	at, top := reals[0], repository(b.head.folders[0])
	switch {
	case top != "" && exists(filepath.Join(folder, ".git")):
		at = top
	case mirrors(b.cwd):
		at = b.cwd
	case top != "" && mirrors(top):
		at = top
	case len(reals) > 1:
		at = b.cwd
	}
	// The overlay in another copy of a project has its bases in that copy.
	for filepath.Base(at) == filepath.Base(folder) && !isShared(filepath.Dir(folder)) &&
		slices.ContainsFunc(b.head.Input.Roots, func(root string) bool { return isUnder(b.head.inDisk(filepath.Dir(at)), root) }) {
		at, folder = filepath.Dir(at), filepath.Dir(folder)
	}
	b.mount.at, b.mount.inner, b.mount.from = b.head.inDisk(at), os.DirFS(filepath.Dir(folder)), filepath.Base(folder)
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		b.Title = "the folder " + ref
	}
	return nil
}

// Close returns an error if a part of the base could not be read.
func (b *Base) Close() error {
	if b.revision == nil {
		return nil
	}
	return b.revision.Close()
}

// locate returns the path in the mount, with no links, of a name that the user gives.
func (b *Base) locate(name string) string {
	if !filepath.IsAbs(name) {
		name = b.cwd + string(filepath.Separator) + name // "link/.." is not "."
	}
	return b.mount.resolve(filepath.ToSlash(name[min(len(b.head.volume), len(name)):]))
}

func (b *Base) stat(name string) (fs.FileInfo, error)      { return fs.Stat(b.mount.route(b.locate(name))) }
func (b *Base) readDir(name string) ([]fs.DirEntry, error) { return b.mount.ReadDir(b.locate(name)) }
func (b *Base) open(name string) (fs.File, error)          { return b.mount.Open(b.locate(name)) }

func (b *Base) realPath(name string) (string, error) {
	_, err := b.stat(name)
	return filepath.Join(b.head.volume, b.locate(name)), err
}

// Config returns the base's own version of the config of this name or, with no name, the one that it has at its top.
func (b *Base) Config(name string) (found string, data []byte, ok bool) {
	if name == "" {
		name, _ = filepath.Rel(b.cwd, filepath.Join(b.head.volume, b.mount.at, ConfigName)) // both are on one volume
	}
	if fsys, _ := b.mount.route(b.locate(name)); fsys != b.mount.inner {
		return "", nil, false
	}
	data, err := (&entry{name: name}).load(b, nil)
	return name, data, err == nil
}

// Folder returns one of the base, or nil if that is the same as the work tree's or is not there.
func (b *Base) Folder(name string) fs.FS {
	if info, err := b.stat(name); err != nil || !info.IsDir() {
		return nil
	}
	if fsys, _ := b.mount.route(b.locate(name)); fsys != b.mount.inner {
		return nil
	}
	return confined{b.mount, b.locate(name)}
}

// Read reads the paths that the work tree was read from, with the base's own
// settings. The exports in shared, and those that the base lacks, are the work tree's.
func (b *Base) Read(config string, with, shared, exclude []string) (*Set, error) {
	r := Request{Config: config, Exclude: exclude, Jsonnet: b.head.request.Jsonnet}
	isThere := func(name string) bool {
		_, err := b.stat(name)
		return err == nil
	}
	r.Paths = slices.DeleteFunc(slices.Clone(b.head.request.Paths), func(name string) bool { return !isThere(name) })
	var streams []convert.File
	for _, name := range with {
		isStream := func(f convert.File) bool {
			return f.Path == "" && (f.Name == name || name == Stdin && f.Name == stdinName)
		}
		if i := slices.IndexFunc(b.head.Input.With, isStream); i >= 0 {
			streams = append(streams, b.head.Input.With[i])
			continue
		}
		if real, err := realPath(name); err == nil && (slices.Contains(shared, name) || !isThere(name)) {
			b.mount.lent = append(b.mount.lent, b.head.inDisk(real))
		}
		if isThere(name) {
			r.With = append(r.With, name)
		}
	}
	s, err := read(r, b, b.head)
	if err != nil {
		return nil, err
	}
	if b.revision == nil && len(s.Input.Files) == 0 {
		return nil, fmt.Errorf("%s has none of the given files", b.Title)
	}
	s.Input.With, s.Input.Disk, s.Input.Roots = append(s.Input.With, streams...), b.mount, b.head.Input.Roots
	return s, nil
}

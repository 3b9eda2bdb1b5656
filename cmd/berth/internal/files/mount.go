package files

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A mount is a disk on which one folder shows other files. So a file of the base
// has the path that it has in the work tree, and what lies around it is the same.
type mount struct {
	outer fs.FS
	// at is the folder of outer in whose place stands from, of inner.
	at, from string
	inner    fs.FS
	// lent are the files and folders below at that are those of outer after all.
	lent []string
	// isIgnored, if set, tells which of the others are if inner lacks them.
	isIgnored func(name string, isDir bool) bool
}

func isUnder(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// route takes a path with no links.
func (m *mount) route(name string) (fs.FS, string) {
	if !isUnder(name, m.at) || slices.ContainsFunc(m.lent, func(lent string) bool { return isUnder(name, lent) }) {
		return m.outer, name
	}
	inner := path.Join(m.from, strings.TrimPrefix(name, m.at))
	if m.at == "." {
		inner = path.Join(m.from, name)
	}
	if m.isIgnored != nil {
		if _, err := fs.Lstat(m.inner, inner); err != nil && m.isIgnored(name, true) {
			return m.outer, name
		}
	}
	return m.inner, inner
}

// resolve follows the links in a path. What is not there is no link.
func (m *mount) resolve(name string) string {
	const maxLinks = 40
	done := "."
	if isUnder(name, m.at) && m.at != "." {
		done, name = m.at, name[len(m.at):]
	}
	for todo, links := strings.Split(name, "/"), 0; len(todo) > 0; {
		next := path.Join(done, todo[0])
		if todo = todo[1:]; next == ".." || next == done {
			continue
		}
		if target, err := fs.ReadLink(m.route(next)); err == nil && links < maxLinks {
			target, links = filepath.ToSlash(strings.TrimPrefix(target, filepath.VolumeName(target))), links+1
			if todo = append(strings.Split(target, "/"), todo...); path.IsAbs(target) {
				done = "."
			}
			continue
		}
		done = next
	}
	return done
}

// holder routes a path whose last step may be a link.
func (m *mount) holder(name string) (fs.FS, string) {
	return m.route(path.Join(m.resolve(path.Dir(name)), path.Base(name)))
}

func (m *mount) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(m.holder(name)) }
func (m *mount) ReadLink(name string) (string, error)   { return fs.ReadLink(m.holder(name)) }
func (m *mount) Stat(name string) (fs.FileInfo, error)  { return fs.Stat(m.route(m.resolve(name))) }
func (m *mount) ReadFile(name string) ([]byte, error)   { return fs.ReadFile(m.route(m.resolve(name))) }

func (m *mount) Open(name string) (fs.File, error) {
	fsys, name := m.route(m.resolve(name))
	return fsys.Open(name)
}

func (m *mount) ReadDir(name string) ([]fs.DirEntry, error) {
	name = m.resolve(name)
	entries, err := fs.ReadDir(m.route(name))
	if err != nil || m.isIgnored == nil || !isUnder(name, m.at) {
		return entries, err
	}
	own, _ := fs.ReadDir(m.outer, name) // the work tree may lack the folder
	for _, e := range own {
		at, isThere := slices.BinarySearchFunc(entries, e.Name(), func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		if !isThere && m.isIgnored(path.Join(name, e.Name()), e.IsDir()) {
			entries = slices.Insert(entries, at, e)
		}
	}
	return entries, nil
}

// confined is a folder of a mount, out of which no link leads.
type confined struct {
	mount *mount
	dir   string
}

func (c confined) resolve(name string) string {
	if name = c.mount.resolve(path.Join(c.dir, name)); isUnder(name, c.dir) {
		return name
	}
	return path.Join(c.dir, "\x00") // which is never there
}

func (c confined) Open(name string) (fs.File, error) { return c.mount.Open(c.resolve(name)) }
func (c confined) ReadDir(name string) ([]fs.DirEntry, error) {
	return c.mount.ReadDir(c.resolve(name))
}

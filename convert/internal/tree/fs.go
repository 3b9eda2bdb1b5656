package tree

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/convert/internal/manifest"
)

// Inside reports whether name, which is resolved, belongs to the repository.
func (t *Tree) Inside(name string) bool {
	if len(t.Roots) == 0 {
		return t.IsGiven(name) || t.HoldsGiven(name)
	}
	return slices.ContainsFunc(t.Roots, func(root string) bool { return Under(name, root) })
}

// AddGenerated lets a build read a file that is on no disk. It is in no list of files.
func (t *Tree) AddGenerated(f *manifest.File) { t.generated.Store(f.Path, f) }

// FS returns what lies below dir, with or without the fixes. It follows links,
// but none out of the repository. It serves fs.Stat, fs.ReadDir and fs.ReadFile.
func (t *Tree) FS(dir string, edited bool) fs.FS { return view{t, dir, edited} }

type view struct {
	tree   *Tree
	dir    string
	edited bool
}

var errOutside = errors.New("it leads out of the repository")

func (v view) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

func (v view) resolve(name string) (resolved string, err error) {
	switch resolved = v.tree.Resolve(path.Join(v.dir, name)); {
	case !fs.ValidPath(name) || !v.tree.IsFile(resolved) && !v.tree.IsDir(resolved):
		err = fs.ErrNotExist
	case !v.tree.Inside(resolved):
		err = errOutside
	default:
		return resolved, nil
	}
	return "", &fs.PathError{Op: "open", Path: name, Err: err}
}

func (v view) Stat(name string) (fs.FileInfo, error) {
	resolved, err := v.resolve(name)
	if err != nil {
		return nil, err
	}
	return info{path.Base(name), v.tree.IsDir(resolved), v.tree.Size(resolved)}, nil
}

func (v view) ReadFile(name string) ([]byte, error) {
	resolved, err := v.resolve(name)
	if err != nil {
		return nil, err
	}
	if v.edited && v.tree.IsChanged(resolved) {
		return v.tree.File(resolved).Bytes(), nil
	}
	return v.tree.Bytes(resolved)
}

func (v view) ReadDir(name string) (entries []fs.DirEntry, err error) {
	resolved, err := v.resolve(name)
	if err != nil {
		return nil, err
	}
	for _, file := range v.tree.Below(resolved) {
		child, _, isDir := strings.Cut(strings.TrimPrefix(file, resolved+"/"), "/")
		if len(entries) == 0 || entries[len(entries)-1].Name() != child {
			entries = append(entries, fs.FileInfoToDirEntry(info{name: child, isDir: isDir}))
		}
	}
	return entries, nil
}

type info struct {
	name  string
	isDir bool
	size  int64
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.isDir }
func (i info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	if i.isDir {
		return fs.ModeDir
	}
	return 0
}

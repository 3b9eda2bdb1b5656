package files

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/convert"
)

// A revision is the files of one commit, with those of its submodules. It reads
// them from git's objects, so it touches no work tree and runs no filter.
// It follows no link, and is safe for concurrent use.
type revision struct {
	name  string
	top   string // of the work tree
	files map[string]*gitFile

	mutex  sync.Mutex
	stores []*objectStore
	// err is the first failure to read. Callers of an fs.FS may take that for a missing file.
	err error
}

// A gitFile is a file, a link or a folder, and its own fs.FileInfo.
type gitFile struct {
	name, id string
	mode     fs.FileMode
	size     int64
	children []fs.DirEntry
	store    *objectStore
}

func (f *gitFile) Name() string       { return f.name }
func (f *gitFile) Size() int64        { return f.size }
func (f *gitFile) Mode() fs.FileMode  { return f.mode }
func (f *gitFile) ModTime() time.Time { return time.Time{} }
func (f *gitFile) IsDir() bool        { return f.mode.IsDir() }
func (f *gitFile) Sys() any           { return nil }

func emptyRevision() *revision {
	return &revision{files: map[string]*gitFile{".": {name: ".", mode: fs.ModeDir}}}
}

// openRevision lists the commit that name stands for in the repository at top. Close it after use.
func openRevision(top, name string) (*revision, error) {
	id, err := git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && (len(exit.Stderr) == 0 || exit.ExitCode() == 1) {
		return nil, unknownRevision(top, name)
	} else if err != nil {
		return nil, gitError(err)
	}
	r := emptyRevision()
	r.name, r.top = name, top
	if err := r.list(".", strings.TrimSpace(string(id))); err != nil {
		return nil, err
	}
	for _, f := range r.files {
		slices.SortFunc(f.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return r, nil
}

func unknownRevision(top, name string) error {
	if shallow, _ := git(top, "rev-parse", "--is-shallow-repository").Output(); string(shallow) == "true\n" {
		return fmt.Errorf("%q is no folder, and no revision that this shallow clone has; run `git fetch --unshallow`, or in GitHub Actions check out with fetch-depth: 0", name)
	}
	return fmt.Errorf("%q is no folder, and no revision that git has; fetch it, as with `git fetch origin main` for origin/main", name)
}

func gitError(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		first, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = errors.New(first)
	}
	return fmt.Errorf("git cannot read the repository: %w", err)
}

func (r *revision) lacks(name string) error {
	return fmt.Errorf("this clone lacks a part of %s (%s); run `git fetch --refetch --no-filter`, or `git submodule update --init` after `git fetch --recurse-submodules`", r.name, name)
}

// list adds a commit of the repository that is checked out in dir.
func (r *revision) list(dir, commit string) error {
	store := &objectStore{repo: filepath.Join(r.top, filepath.FromSlash(dir))}
	out, err := git(store.repo, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit).Output()
	if err != nil {
		return r.lacks(dir)
	}
	r.stores = append(r.stores, store)
	for line := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields, parent := strings.Fields(about), r.files[path.Dir(path.Join(dir, name))]
		if len(fields) != 4 || !fs.ValidPath(name) || parent == nil {
			continue
		}
		name = path.Join(dir, name)
		f := &gitFile{name: path.Base(name), id: fields[2], store: store}
		if fields[1] != "blob" {
			f.mode = fs.ModeDir
		} else if f.size, err = strconv.ParseInt(fields[3], 10, 64); err != nil {
			return r.lacks(name)
		} else if fields[0] == "120000" {
			f.mode = fs.ModeSymlink
		}
		r.files[name], parent.children = f, append(parent.children, fs.FileInfoToDirEntry(f))
		// A submodule that is not checked out is empty on both sides.
		if fields[1] == "commit" && exists(filepath.Join(r.top, filepath.FromSlash(name), ".git")) {
			if err := r.list(name, f.id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *revision) find(name string) (*gitFile, error) {
	if f := r.files[name]; f != nil {
		return f, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

func (r *revision) Lstat(name string) (fs.FileInfo, error) {
	f, err := r.find(name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (r *revision) Stat(name string) (fs.FileInfo, error) { return r.Lstat(name) }

func (r *revision) ReadDir(name string) ([]fs.DirEntry, error) {
	f, err := r.find(name)
	if err != nil {
		return nil, err
	}
	return slices.Clone(f.children), nil
}

func (r *revision) ReadLink(name string) (string, error) {
	if f := r.files[name]; f == nil || f.mode != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := r.ReadFile(name)
	return string(target), err
}

func (r *revision) ReadFile(name string) ([]byte, error) {
	f, err := r.find(name)
	switch {
	case err != nil:
		return nil, err
	case f.IsDir() || f.size > convert.MaxFileSize:
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	if data, ok := f.inWorkTree(filepath.Join(r.top, filepath.FromSlash(name))); ok {
		return data, nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	data, err := f.store.read(f)
	if err != nil && r.err == nil {
		r.err = r.lacks(name)
	}
	return data, err
}

// inWorkTree returns the work tree's file if that has the same id, as most do. That is much quicker than asking git.
func (f *gitFile) inWorkTree(name string) (data []byte, ok bool) {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != f.size {
		return nil, false
	}
	hash := sha1.New()
	if len(f.id) == hex.EncodedLen(sha256.Size) {
		hash = sha256.New()
	}
	data, err := os.ReadFile(name)
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return data, err == nil && hex.EncodeToString(hash.Sum(nil)) == f.id
}

func (r *revision) Open(name string) (fs.File, error) {
	f, err := r.find(name)
	if err != nil {
		return nil, err
	}
	return &openFile{f, sync.OnceValues(func() (*bytes.Reader, error) {
		data, err := r.ReadFile(name)
		return bytes.NewReader(data), err
	})}, nil
}

// An openFile asks for its content only when it is read.
type openFile struct {
	info    *gitFile
	content func() (*bytes.Reader, error)
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

func (f *openFile) Read(b []byte) (int, error) {
	content, err := f.content()
	if err != nil {
		return 0, err
	}
	return content.Read(b)
}

func (f *openFile) ReadAt(b []byte, offset int64) (int, error) {
	content, err := f.content()
	if err != nil {
		return 0, err
	}
	return content.ReadAt(b, offset)
}

// Close ends git, and returns the first failure to read.
func (r *revision) Close() error {
	for _, s := range r.stores {
		if s.cmd != nil {
			s.in.Close()
			_ = s.cmd.Wait() // a failure has shown in a read
			s.cmd = nil
		}
	}
	return r.err
}

// An objectStore is one "git cat-file --batch", which starts with the first read.
type objectStore struct {
	repo string
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
}

func (s *objectStore) read(f *gitFile) ([]byte, error) {
	if s.cmd == nil {
		cmd := git(s.repo, "cat-file", "--batch")
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return nil, err
		}
		s.cmd, s.in, s.out = cmd, in, bufio.NewReader(out)
	}
	fmt.Fprintln(s.in, f.id) // after a failure there is no answer
	if head, _ := s.out.ReadString('\n'); head != fmt.Sprintf("%s blob %d\n", f.id, f.size) {
		return nil, io.ErrUnexpectedEOF
	}
	data := make([]byte, f.size+1) // a line break follows
	_, err := io.ReadFull(s.out, data)
	return data[:f.size], err
}

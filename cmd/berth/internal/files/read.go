// Package files reads berth's input from the disk and writes its results back.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const stdinName = "<stdin>"

// A Request says what to read.
type Request struct {
	Paths, With []string
	Exclude     []string
	// Config is the file of settings, which is no input if it lies in a given folder.
	Config  string
	Stdin   io.Reader
	Jsonnet Jsonnet
	// Base is what the paths are to be compared with. If that is a folder, it is no part of them.
	Base string
	// Write says that the files will be edited, so Read may undo a write that was cut off.
	Write bool
}

// A Set is the input of a run, and remembers where it came from.
type Set struct {
	Input convert.Input
	// Single is true if one file or stream was asked for, and no folder.
	Single bool
	// ConfigPath is where the config lies in Input.Disk. It is empty if none of the paths lies there.
	ConfigPath string

	real    []string // for each of Input.Files; "" if it is no file that can be rewritten
	folders []string // for each path on the disk, itself or the folder that it is in

	request   Request
	volume    string // that Input.Disk shows
	untracked *untrackedFinder
}

// Read reads the files and folders of r. A file reached twice is read once.
func Read(r Request) (*Set, error) { return read(r, ownDisk{}, nil) }

// read takes the work tree's set if it is to read a base.
func read(r Request, from disk, head *Set) (*Set, error) {
	w := newWalker(r, from)
	for _, name := range r.Paths {
		if err := w.start(name, false); err != nil {
			return nil, err
		}
	}
	for _, name := range r.With {
		if err := w.start(name, true); err != nil {
			return nil, err
		}
	}

	s := &Set{folders: w.folders, request: r}
	if head != nil {
		s.volume, s.untracked = head.volume, head.untracked
	} else {
		if err := undoCutWrites(w.entries, r.Write); err != nil {
			return nil, err
		}
		s.mount(w)
		s.untracked = w.untrackedFinder()
	}
	data := make([][]byte, len(w.entries))
	err := inParallel(len(w.entries), func(i int) (err error) {
		if e := w.entries[i]; !e.found && IsJsonnet(e.name) {
			data[i], err = r.Jsonnet.evaluate(e.name)
		} else {
			data[i], err = e.load(from, r.Stdin)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(w.folders) > 0 {
		s.ConfigPath = s.inDisk(w.config)
	}
	for i, e := range w.entries {
		f := convert.File{Name: e.name, Data: data[i], Path: s.inDisk(e.real), Found: e.found, Untracked: s.untracked.top(e)}
		switch {
		case e.found && f.Data == nil:
		case e.with:
			s.Input.With = append(s.Input.With, f)
		default:
			s.Input.Files, s.real = append(s.Input.Files, f), append(s.real, e.real)
		}
	}
	s.Single = len(r.Paths) == 1 && len(s.Input.Files) == 1 && !s.Input.Files[0].Found
	return s, nil
}

// mount sets Input.Disk and Roots. Where there are several volumes, only the first file's is in it.
func (s *Set) mount(w *walker) {
	if i := slices.IndexFunc(w.entries, func(e *entry) bool { return e.real != "" }); i >= 0 {
		s.volume = filepath.VolumeName(w.entries[i].real) + string(filepath.Separator)
		s.Input.Disk = os.DirFS(s.volume)
	}
	for _, root := range w.roots {
		if root = s.inDisk(root); root != "" && !slices.Contains(s.Input.Roots, root) {
			s.Input.Roots = append(s.Input.Roots, root)
		}
	}
	// Its deployers would make clusters of their own.
	if base := s.inDisk(w.hidden); base != "" && slices.ContainsFunc(s.Input.Roots, func(root string) bool { return root != base && isUnder(base, root) }) {
		s.Input.Disk = &mount{outer: s.Input.Disk, at: base, inner: emptyRevision(), from: "."}
	}
}

// inDisk turns a real path into one in Input.Disk, or "".
func (s *Set) inDisk(real string) string {
	rel, _ := within(s.volume, real)
	return rel
}

// ReadFile reads one file, unless it is over the size limit.
func ReadFile(name string) ([]byte, error) { return (&entry{name: name}).load(ownDisk{}, nil) }

const (
	sniffSize = 8 << 10
	// Above this size a file in a folder is loaded only if it starts like a manifest.
	hugeSize      = 16 << 20
	hugeSniffSize = 1 << 20
)

var manifestEndings = []string{".yaml", ".yml", ".json"}

// load returns nil for a file in a folder that is of no interest.
func (e *entry) load(from disk, stdin io.Reader) ([]byte, error) {
	if e.stdin {
		return readAll(e.name, stdin, 0)
	}
	f, err := from.open(e.name)
	if err != nil {
		return nil, cannot("read", e.name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, cannot("read", e.name, err)
	}
	if e.found && !worthLoading(f.(io.ReaderAt), e.name, info.Size()) {
		return nil, nil
	}
	return readAll(e.name, f, info.Size())
}

// worthLoading tells text from binaries, and huge manifests from data and logs.
func worthLoading(f io.ReaderAt, name string, size int64) bool {
	isManifest := slices.Contains(manifestEndings, strings.ToLower(filepath.Ext(name)))
	head := func(n int64) []byte {
		b := make([]byte, min(n, size))
		read, _ := f.ReadAt(b, 0) // the full read reports a failure
		return b[:read]
	}
	if size > hugeSize {
		// Without its zero bytes, UTF-16 can be searched for ASCII.
		return isManifest && bytes.Contains(bytes.ReplaceAll(head(hugeSniffSize), []byte{0}, nil), []byte("apiVersion"))
	}
	if isManifest {
		return true
	}
	start := head(sniffSize)
	return !bytes.Contains(start, []byte{0}) || bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
}

// readAll reads in pieces, so that a stream that proves too long has cost the
// limit in memory, and not the several times as much of a growing buffer.
func readAll(name string, r io.Reader, expected int64) ([]byte, error) {
	var pieces [][]byte
	for total, size := int64(0), expected+512; max(total, expected) <= convert.MaxFileSize; size = min(2*size, hugeSize) {
		piece := make([]byte, size)
		n, err := io.ReadFull(r, piece)
		pieces, total = append(pieces, piece[:n]), total+int64(n)
		switch {
		case err == nil || total > convert.MaxFileSize:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, cannot("read", name, err)
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return slices.Concat(pieces...), nil
		}
	}
	return nil, fmt.Errorf("%s is larger than the limit of %d MiB; split it, or leave it out with --exclude", name, convert.MaxFileSize>>20)
}

// cannot words a failure without the name of the system call.
func cannot(verb, name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, name, err)
}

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
}

// Read reads the files and folders of r. A file reached twice is read once.
func Read(r Request) (*Set, error) {
	w := newWalker(r)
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

	if err := undoCutWrites(w.entries, r.Write); err != nil {
		return nil, err
	}

	s := &Set{folders: w.folders}
	data := make([][]byte, len(w.entries))
	err := inParallel(len(w.entries), func(i int) (err error) {
		if e := w.entries[i]; !e.found && IsJsonnet(e.name) {
			data[i], err = r.Jsonnet.evaluate(e.name)
		} else {
			data[i], err = e.load(r.Stdin)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	disk := s.mount(w.roots, w.entries)
	untracked := w.untrackedFinder()
	if len(w.folders) > 0 {
		s.ConfigPath = disk(w.config)
	}
	for i, e := range w.entries {
		f := convert.File{Name: e.name, Data: data[i], Path: disk(e.real), Found: e.found, Untracked: untracked.top(e)}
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

// mount sets Input.Disk and Roots, and returns what turns a real path into one
// in Disk. Where there are several volumes, only the first file's is in it.
func (s *Set) mount(roots []string, entries []*entry) func(real string) string {
	volume := ""
	if i := slices.IndexFunc(entries, func(e *entry) bool { return e.real != "" }); i >= 0 {
		volume = filepath.VolumeName(entries[i].real) + string(filepath.Separator)
		s.Input.Disk = os.DirFS(volume)
	}
	inDisk := func(real string) string {
		rel, _ := within(volume, real)
		return rel
	}
	for _, root := range roots {
		if root = inDisk(root); root != "" && !slices.Contains(s.Input.Roots, root) {
			s.Input.Roots = append(s.Input.Roots, root)
		}
	}
	return inDisk
}

// ReadFile reads one file, unless it is over the size limit.
func ReadFile(name string) ([]byte, error) { return (&entry{name: name}).load(nil) }

const (
	sniffSize = 8 << 10
	// Above this size a file in a folder is loaded only if it starts like a manifest.
	hugeSize      = 16 << 20
	hugeSniffSize = 1 << 20
)

var manifestEndings = []string{".yaml", ".yml", ".json"}

// load returns nil for a file in a folder that is of no interest.
func (e *entry) load(stdin io.Reader) ([]byte, error) {
	if e.stdin {
		return readAll(e.name, stdin, 0)
	}
	f, err := os.Open(e.name)
	if err != nil {
		return nil, cannot("read", e.name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, cannot("read", e.name, err)
	}
	if e.found && !worthLoading(f, info.Size()) {
		return nil, nil
	}
	return readAll(e.name, f, info.Size())
}

// worthLoading tells text from binaries, and huge manifests from data and logs.
func worthLoading(f *os.File, size int64) bool {
	isManifest := slices.Contains(manifestEndings, strings.ToLower(filepath.Ext(f.Name())))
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

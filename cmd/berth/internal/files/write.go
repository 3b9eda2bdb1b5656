package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/berth/berth/convert"
)

// A replacement is one file's new content on its way to the disk.
type replacement struct {
	name, real string
	old, new   []byte
	staged     string
}

// Write replaces each changed file and returns how many there were. It stages
// them all, checks that none has changed since it was read, and only then
// renames them. Whatever fails, each file is whole and no temporary file stays.
// Once the renaming has begun, ctx no longer stops it.
func (s *Set) Write(ctx context.Context, outputs []convert.Output) (written int, err error) {
	var all []*replacement
	for i, out := range outputs {
		if s.real[i] == "" && (out.Changed || s.Single) {
			return 0, fmt.Errorf("%s cannot be edited in place; leave out --write and redirect the output", out.Name)
		}
		if out.Changed {
			all = append(all, &replacement{name: out.Name, real: s.real[i], old: s.Input.Files[i].Data, new: out.Data})
		}
	}
	defer func() {
		for _, r := range all[written:] {
			if r.staged != "" {
				err = errors.Join(err, os.Remove(r.staged))
			}
		}
	}()
	for _, step := range []func(*replacement) error{(*replacement).stage, (*replacement).verify} {
		err := inParallel(len(all), func(i int) error {
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			return step(all[i])
		})
		if err != nil {
			return 0, fmt.Errorf("%w; nothing was written", err)
		}
	}
	for i, r := range all {
		if err := os.Rename(r.staged, r.real); err != nil {
			return i, fmt.Errorf("%w; %d of %d files were written, so mend the cause and run berth again", cannot("write", r.name, err), i, len(all))
		}
	}
	return len(all), nil
}

// stage writes beside the file, as a rename is atomic only within a file system.
func (r *replacement) stage() error {
	info, err := os.Stat(r.real)
	if err != nil {
		return cannot("write", r.name, err)
	}
	f, err := os.CreateTemp(filepath.Dir(r.real), ".berth-*")
	if err != nil {
		return cannot("write", r.name, err)
	}
	r.staged = f.Name()
	if err := fill(f, r.new, info); err != nil {
		return cannot("write", r.name, err)
	}
	return nil
}

func fill(f *os.File, data []byte, like fs.FileInfo) error {
	defer f.Close()
	if _, err := f.Write(data); err != nil {
		return err
	}
	keepOwner(f, like)
	if err := f.Chmod(like.Mode()); err != nil {
		return err
	}
	return f.Sync()
}

func (r *replacement) verify() error {
	now, err := os.ReadFile(r.real)
	if err != nil {
		return cannot("write", r.name, err)
	}
	if !bytes.Equal(now, r.old) {
		return fmt.Errorf("%s changed while berth was running", r.name)
	}
	return nil
}

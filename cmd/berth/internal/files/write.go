package files

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/convert"
)

// A replacement is one file's new content on its way to the disk.
type replacement struct {
	name, real string
	old, new   []byte
	// temporary is how the names of its staged copy and its backup start.
	temporary string
}

const temporaryPrefix = ".berth-tmp-"

func (r *replacement) staged() string { return r.temporary + ".new" }
func (r *replacement) backup() string { return r.temporary + ".old" }

// rename is a variable so that tests can make it fail.
var rename = os.Rename

// Write replaces all the changed files or none, and returns how many there
// were. It stages them, checks that none has changed since it was read, and
// only then renames them. A journal lets this run, or the next one after a
// kill, put the old ones back. Once the renaming has begun, ctx no longer stops it.
func (s *Set) Write(ctx context.Context, outputs []convert.Output) (written int, err error) {
	var all []*replacement
	for i, out := range outputs {
		if s.real[i] == "" && (out.Changed || s.Single) {
			return 0, fmt.Errorf("%s cannot be edited in place; leave out --write and redirect the output", out.Name)
		}
		if out.Changed {
			temporary := filepath.Join(filepath.Dir(s.real[i]), temporaryPrefix+rand.Text())
			all = append(all, &replacement{name: out.Name, real: s.real[i], old: s.Input.Files[i].Data, new: out.Data, temporary: temporary})
		}
	}
	if len(all) == 0 {
		return 0, nil
	}
	j, err := startJournal(all)
	if err != nil {
		return 0, fmt.Errorf("%w; nothing was written", err)
	}
	defer j.unlock()
	if err = prepare(ctx, all); err != nil {
		return 0, errors.Join(fmt.Errorf("%w; nothing was written", err), j.close())
	}
	for i, r := range all {
		if err := rename(r.staged(), r.real); err != nil {
			err = cannot("write", r.name, err)
			if failure := j.undo(j.Files[:i]); failure != nil {
				return 0, fmt.Errorf("%w\n%w; mend that and run berth again, which first puts the old files back", err, failure)
			}
			return 0, fmt.Errorf("%w; nothing was written", err)
		}
	}
	return len(all), j.close()
}

func prepare(ctx context.Context, all []*replacement) error {
	for _, step := range []func(*replacement) error{(*replacement).stage, (*replacement).verify} {
		err := inParallel(len(all), func(i int) error {
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			return step(all[i])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// stage writes beside the file, as a rename is atomic only within a file system.
func (r *replacement) stage() error {
	err := createLike(r.real, r.staged(), r.new)
	// A link keeps the very file, and needs no room. Not every file system has them.
	if err == nil && os.Link(r.real, r.backup()) != nil {
		err = createLike(r.real, r.backup(), r.old)
	}
	if err != nil {
		return cannot("write", r.name, err)
	}
	return nil
}

// createLike makes a file to which nobody has more access than to the original, at any time.
func createLike(original, name string, data []byte) error {
	info, err := os.Stat(original)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(data); err != nil {
		return err
	}
	if err := keepAccess(f, original, info); err != nil {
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

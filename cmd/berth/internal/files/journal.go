package files

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const journalName = ".berth-journal"

// A journal lists the files of a write for as long as it lasts. It lies in the
// folder around them all, where a run on any of them comes across it.
type journal struct {
	path   string
	unlock func()
	Files  []journalEntry
}

type journalEntry struct {
	Path      string // from the journal's folder
	Temporary string // beside it
	Old, New  string // digests
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func startJournal(all []*replacement) (*journal, error) {
	folder := filepath.Dir(all[0].real)
	for _, r := range all {
		for !holds(folder, []string{r.real}) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
	j, err := createJournal(folder, all)
	if own := filepath.Dir(all[0].real); err != nil && !errors.Is(err, fs.ErrExist) && own != folder {
		j, err = createJournal(own, all) // a run on the same paths still finds it
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s is from a write that was cut off; run that command again", j.path)
	} else if err != nil {
		return nil, cannot("write", all[0].name, err)
	}
	return j, nil
}

// createJournal leaves folder locked, unless it fails.
func createJournal(folder string, all []*replacement) (j *journal, err error) {
	j = &journal{path: filepath.Join(folder, journalName), unlock: lock(folder)}
	defer func() {
		if err != nil {
			j.unlock()
		}
	}()
	for _, r := range all {
		rel, err := filepath.Rel(folder, r.real)
		if err != nil {
			return j, err
		}
		j.Files = append(j.Files, journalEntry{rel, filepath.Base(r.temporary), digest(r.old), digest(r.new)})
	}
	f, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return j, err
	}
	if err = errors.Join(json.NewEncoder(f).Encode(j), f.Sync(), f.Close()); err != nil {
		_ = os.Remove(j.path) // the first failure is the one to tell
	}
	return j, err
}

func (j *journal) locate(e journalEntry) *replacement {
	real := filepath.Join(filepath.Dir(j.path), e.Path)
	return &replacement{real: real, temporary: filepath.Join(filepath.Dir(real), e.Temporary)}
}

// undo puts back those of files that were replaced, and closes the journal.
// If someone has edited one of them since, it touches none.
func (j *journal) undo(files []journalEntry) error {
	var replaced []*replacement
	for _, e := range files {
		r := j.locate(e)
		if !exists(r.backup()) || exists(r.staged()) {
			continue
		}
		now, _ := os.ReadFile(r.real) // one that is gone has changed too
		if digest(now) != e.New && digest(now) != e.Old {
			return fmt.Errorf("%s has changed since a write was cut off; restore the files that %s lists, as with git, then delete it and the %s* files", r.real, j.path, temporaryPrefix)
		}
		replaced = append(replaced, r)
	}
	for _, r := range replaced {
		if err := rename(r.backup(), r.real); err != nil {
			return cannot("put back", r.real, err)
		}
	}
	return j.close()
}

// isComplete reports whether every file was replaced, so that only the tidying up was cut off.
func (j *journal) isComplete() bool {
	return !slices.ContainsFunc(j.Files, func(e journalEntry) bool {
		now, _ := os.ReadFile(j.locate(e).real)
		return digest(now) != e.New
	})
}

// close removes the temporary files, and the journal last. A backup with no
// staged copy beside it means that its file was replaced, so it goes first.
func (j *journal) close() error {
	var names []string
	for _, e := range j.Files {
		names = append(names, j.locate(e).backup(), j.locate(e).staged())
	}
	for _, name := range append(names, j.path) {
		if err := os.Remove(name); err != nil && exists(name) {
			return cannot("remove", name, err)
		}
	}
	return nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// undoCutWrites deals with the journals that killed runs have left for entries.
// Half a move looks like a finished one, so a run that may not write stops.
func undoCutWrites(entries []*entry, mayWrite bool) error {
	given, seen := map[string]bool{}, map[string]bool{}
	var found []string
	for _, e := range entries {
		if e.real == "" || e.with {
			continue
		}
		given[e.real] = true
		for folder := filepath.Dir(e.real); !seen[folder]; folder = filepath.Dir(folder) {
			if seen[folder] = true; exists(filepath.Join(folder, journalName)) {
				found = append(found, filepath.Join(folder, journalName))
			}
		}
	}
	for _, path := range found {
		if err := undoCutWrite(path, given, mayWrite); err != nil {
			return err
		}
	}
	return nil
}

func undoCutWrite(path string, given map[string]bool, mayWrite bool) error {
	defer lock(filepath.Dir(path))()
	j, err := readJournal(path)
	if err != nil {
		return err
	}
	// Like any file in a repository, a journal has no say over what was not given.
	others := slices.DeleteFunc(slices.Clone(j.Files), func(e journalEntry) bool { return given[j.locate(e).real] })
	switch {
	case len(others) == len(j.Files) && (len(others) > 0 || !mayWrite):
		return nil
	case !mayWrite || len(others) > 0:
		return fmt.Errorf(`a write was cut off, so the files that %s lists may be half migrated; run the same "berth migrate --write" again`, path)
	case j.isComplete():
		return j.close()
	}
	return j.undo(j.Files)
}

// readJournal gives no files for one that was itself cut off, as nothing was staged by then.
func readJournal(path string) (*journal, error) {
	j := &journal{path: path}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return j, nil
	}
	data, err := ReadFile(path)
	isForeign := func(e journalEntry) bool {
		return !strings.HasPrefix(e.Temporary, temporaryPrefix) || filepath.Base(e.Temporary) != e.Temporary
	}
	if json.Unmarshal(data, j) != nil || slices.ContainsFunc(j.Files, isForeign) {
		j.Files = nil
	}
	return j, err
}

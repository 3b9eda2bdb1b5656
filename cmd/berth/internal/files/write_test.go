//go:build unix

package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

// writeAll gives every file below the working directory the content "new".
func writeAll(t *testing.T) error {
	t.Helper()
	s := mustRead(t, Request{Paths: []string{"."}, Write: true})
	var outputs []convert.Output
	for _, f := range s.Input.Files {
		outputs = append(outputs, convert.Output{Name: f.Name, Data: []byte("new"), Changed: true})
	}
	_, err := s.Write(t.Context(), outputs)
	return err
}

func wantContents(t *testing.T, want string) {
	t.Helper()
	var got []string
	check(t, filepath.WalkDir(".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _ := os.ReadFile(name)
			got = append(got, name+"="+string(data))
		}
		return err
	}))
	if strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// atRename calls fault in place of the nth rename, from 0.
func atRename(t *testing.T, n int, fault func() error) {
	t.Cleanup(func() { rename = os.Rename })
	rename = func(from, to string) error {
		if n--; n == -1 {
			return fault()
		}
		return os.Rename(from, to)
	}
}

// writeUntilKilled ends a write at its nth rename, with no tidying up.
func writeUntilKilled(t *testing.T, n int) {
	atRename(t, n, func() error { panic("killed") })
	defer func() { _ = recover() }()
	t.Errorf("the write ended with %v", writeAll(t))
}

const threeOld = "a/1=old a/2=old b/3=old"

func TestAFailedRenamePutsTheFilesBack(t *testing.T) {
	for n := range 3 {
		layOut(t, strings.Fields(threeOld)...)
		atRename(t, n, func() error { return errors.New("busy") })
		if err := writeAll(t); err == nil || !strings.HasSuffix(err.Error(), "busy; nothing was written") {
			t.Errorf("got %v", err)
		}
		wantContents(t, threeOld)
	}
}

func TestTheNextWriteUndoesAKilledOne(t *testing.T) {
	for n := range 3 {
		layOut(t, strings.Fields(threeOld)...)
		writeUntilKilled(t, n)
		for _, r := range []Request{{Paths: []string{"."}}, {Paths: []string{"b/3"}}, {Paths: []string{"b"}, Write: true}} {
			if _, err := Read(r); err == nil || !strings.Contains(err.Error(), "a write was cut off") {
				t.Errorf("%+v gave %v", r, err)
			}
		}
		if n == 2 {
			writeUntilKilled(t, 1) // while it puts the files back
		}
		mustRead(t, Request{Paths: []string{"."}, Write: true})
		wantContents(t, threeOld)
	}
}

func TestAnEditAfterAKillIsNotUndone(t *testing.T) {
	layOut(t, strings.Fields(threeOld)...)
	writeUntilKilled(t, 2)
	check(t, os.WriteFile("a/2", []byte("mine"), 0o644))
	_, err := Read(Request{Paths: []string{"."}, Write: true})
	if data, _ := os.ReadFile("a/2"); err == nil || !strings.Contains(err.Error(), "a/2 has changed since") || string(data) != "mine" {
		t.Errorf("got %v, and a/2 is %q", err, data)
	}
}

func TestAJournalReachesOnlyTheGivenFiles(t *testing.T) {
	journal := `{"Files": [{"Path": "../other", "Temporary": ".berth-tmp-x", "New": "` + digest([]byte("kept")) + `"}]}`
	layOut(t, "repo/a=a", "repo/.berth-journal="+journal, "other=kept", ".berth-tmp-x.old=planted")
	mustRead(t, Request{Paths: []string{"repo"}, Write: true})
	wantContents(t, ".berth-tmp-x.old=planted other=kept repo/.berth-journal="+journal+" repo/a=a")
}

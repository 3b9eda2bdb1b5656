//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWriteKeepsModesLinksAndUnchangedFiles(t *testing.T) {
	dir := tree{"in/secret.yaml": legacyChe, "in/web.yaml": plainObject, "out/target.yaml": legacyChe}.enter(t)
	modes := map[string]os.FileMode{"in/secret.yaml": 0o400, "out/target.yaml": 0o775}
	for name, mode := range modes {
		must(t, os.Chmod(name, mode))
	}
	must(t, os.Symlink("../out/target.yaml", "in/link.yaml"))
	stat := func(name string) os.FileInfo {
		info, err := os.Lstat(name)
		must(t, err)
		return info
	}
	if os.Geteuid() == 0 {
		must(t, os.Chown("in/secret.yaml", 1234, 5678))
	}
	web, owner := stat("in/web.yaml"), stat("in/secret.yaml").Sys().(*syscall.Stat_t)

	equal(t, berth("", "migrate", "-w", "in").expect(t, exitDone, "2 files written").stdout, "")
	readTree(t, dir).mustEqual(t, tree{"in/secret.yaml": typedChe, "in/web.yaml": plainObject, "out/target.yaml": typedChe})
	for name, mode := range modes {
		if got := stat(name).Mode(); got != mode {
			t.Errorf("%s has mode %v, want %v", name, got, mode)
		}
	}
	if now := stat("in/secret.yaml").Sys().(*syscall.Stat_t); now.Uid != owner.Uid || now.Gid != owner.Gid {
		t.Errorf("the owner became %d:%d", now.Uid, now.Gid)
	}
	if now := stat("in/web.yaml"); !os.SameFile(web, now) || !now.ModTime().Equal(web.ModTime()) {
		t.Error("a file with no change was rewritten")
	}
}

func TestAFailedWriteLeavesEverythingAsItWas(t *testing.T) {
	installBerth(t)
	input := tree{"a.yaml": legacyChe, "b.yaml": legacyChe + strings.Repeat("# padding\n", 1000), "c.yaml": legacyChe}
	dir := input.enter(t)
	shell(t, "ulimit -f 4; berth migrate --write .").expect(t, exitCannotRun, "cannot write b.yaml", "nothing was written")
	readTree(t, dir).mustEqual(t, input)
}

func TestAnInterruptedWriteLeavesWholeFiles(t *testing.T) {
	installBerth(t)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		before, after := tree{}, tree{}
		for i := range 300 {
			name := fmt.Sprintf("%d.yaml", i)
			before[name], after[name] = legacyChe, typedChe
		}
		dir := before.enter(t)
		cmd, done := command(t, "berth", "migrate", "--write", "."), make(chan error, 1)
		must(t, cmd.Start())
		go func() { done <- cmd.Wait() }()
		for len(done) == 0 {
			if staged, _ := filepath.Glob(".berth-tmp-*"); staged != nil {
				_ = cmd.Process.Signal(signal) // it may just have ended
				break
			}
		}
		// The signal may come too late to stop the renaming.
		<-done
		if got := readTree(t, dir); got["0.yaml"] == legacyChe {
			got.mustEqual(t, before)
			if code := cmd.ProcessState.ExitCode(); code != exitCannotRun {
				t.Errorf("exit %d after %v", code, signal)
			}
		} else {
			got.mustEqual(t, after)
		}
	}
}

func TestTheRunAfterAKillEndsAsAWholeRunDoes(t *testing.T) {
	installBerth(t)
	before, after := tree{}, tree{}
	for i := range 300 {
		name := fmt.Sprintf("%03d.yaml", i)
		before[name], after[name] = legacyChe, typedChe
	}
	dir := before.enter(t)
	cmd, done := command(t, "berth", "migrate", "--write", "."), make(chan error, 1)
	must(t, cmd.Start())
	go func() { done <- cmd.Wait() }()
	for len(done) == 0 {
		if first, _ := os.ReadFile("000.yaml"); string(first) == typedChe {
			_ = cmd.Process.Kill() // it may just have ended
			break
		}
	}
	<-done
	berth("", "migrate", "--write", ".").expect(t, exitDone)
	readTree(t, dir).mustEqual(t, after)
}

func TestWritesInOneFolderWaitForEachOther(t *testing.T) {
	installBerth(t)
	before, after := tree{}, tree{}
	for i := range 8 {
		name := fmt.Sprintf("%d.yaml", i)
		before[name], after[name] = legacyChe, typedChe
	}
	dir := before.enter(t)
	shell(t, "ls | xargs -n 1 -P 8 berth migrate --write").expect(t, exitDone)
	readTree(t, dir).mustEqual(t, after)
}

func TestAPipeByName(t *testing.T) {
	installBerth(t)
	tree{"che.yaml": legacyChe}.enter(t)
	equal(t, shell(t, "cat che.yaml | berth migrate /dev/stdin").expect(t, exitDone).stdout, typedChe)
	shell(t, "cat che.yaml | berth migrate -w /dev/stdin").expect(t, exitCannotRun, "cannot be edited in place")
	shell(t, "mkfifo waiting.yaml && berth check --verbose .").expect(t, exitFindings, "1 object in 1 file")
}

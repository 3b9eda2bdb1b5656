//go:build unix

package files

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// layOut enters a new folder with these entries: "name", "name=content" or "name->target".
func layOut(t *testing.T, entries ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	t.Chdir(dir)
	for _, e := range entries {
		name, target, isLink := strings.Cut(e, "->")
		name, content, _ := strings.Cut(name, "=")
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if isLink {
			check(t, os.Symlink(target, name))
		} else {
			check(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	return dir
}

func mustRead(t *testing.T, r Request) *Set {
	t.Helper()
	s, err := Read(r)
	check(t, err)
	return s
}

func wantNames(t *testing.T, files []convert.File, want string) {
	t.Helper()
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

func TestAFolderGivesEachTextFileOnce(t *testing.T) {
	layOut(t, "repo/z.yaml", "repo/.env=A", "repo/.git/config", "repo/sub/.git=gitdir", "repo/sub/notes.txt=\xff\xfea\x00", "repo/logo.png=\x89PNG\x00",
		"repo/berth.yaml", "repo/a.yaml->z.yaml", "repo/again->sub", "repo/self->self", "repo/gone->nowhere", "repo/sub/up->..", "repo/top->..",
		"repo/shared->../common", "common/c.yaml", "common/back->../repo", "stranger.yaml")
	s := mustRead(t, Request{Paths: []string{"repo", "repo/sub", "./repo/"}, Config: "repo/berth.yaml"})
	wantNames(t, s.Input.Files, "repo/.env repo/sub/notes.txt repo/z.yaml repo/shared/c.yaml")
	if slices.ContainsFunc(s.Input.Files, func(f convert.File) bool { return !f.Found }) {
		t.Error("a file in a folder is not marked as found")
	}
}

func TestTheNarrowerPathDecidesAFilesRole(t *testing.T) {
	layOut(t, "apps/web.yaml", "nodes.yaml")
	for _, r := range []Request{
		{Paths: []string{"."}, With: []string{"nodes.yaml"}},
		{Paths: []string{"apps"}, With: []string{"."}},
		{Paths: []string{"apps/web.yaml"}, With: []string{"."}},
		{Paths: []string{"."}, With: []string{"nodes.yaml"}, Exclude: []string{"nodes.yaml"}},
	} {
		s := mustRead(t, r)
		wantNames(t, s.Input.Files, "apps/web.yaml")
		wantNames(t, s.Input.With, "nodes.yaml")
	}
	if f := mustRead(t, Request{Paths: []string{".", "nodes.yaml"}}).Input.Files[1]; f.Found {
		t.Errorf("%s was asked for by name, but is marked as found", f.Name)
	}
}

func TestExclude(t *testing.T) {
	dir := layOut(t, "r/a.yaml", "r/b.json", "r/charts/x/c.yaml", "r/d/charts/e.yaml", "r/d/link.yaml->../charts/x/c.yaml")
	for glob, want := range map[string]string{
		"*.json":          "r/a.yaml r/charts/x/c.yaml r/d/charts/e.yaml",
		"charts":          "r/a.yaml r/b.json",
		"charts/":         "r/a.yaml r/b.json",
		"**/charts/**":    "r/a.yaml r/b.json",
		"./charts":        "r/a.yaml r/b.json r/d/charts/e.yaml",
		"/charts":         "r/a.yaml r/b.json r/d/charts/e.yaml",
		"charts/*":        "r/a.yaml r/b.json r/d/charts/e.yaml",
		"r/charts":        "r/a.yaml r/b.json r/d/charts/e.yaml",
		dir + "/r/charts": "r/a.yaml r/b.json r/d/charts/e.yaml",
		"r/**/*.yaml":     "r/b.json",
		"*/e.yaml":        "r/a.yaml r/b.json r/charts/x/c.yaml r/d/charts/e.yaml",
	} {
		t.Run(glob, func(t *testing.T) {
			wantNames(t, mustRead(t, Request{Paths: []string{"r"}, Exclude: []string{glob}}).Input.Files, want)
		})
	}
	wantNames(t, mustRead(t, Request{Paths: []string{"r/a.yaml", "r/charts/x/c.yaml"}, Exclude: []string{"charts"}}).Input.Files, "r/a.yaml")

	t.Chdir("r/d")
	outside := Request{Paths: []string{dir + "/r/charts/x", "../b.json"}, Exclude: []string{"charts", "*.json"}}
	wantNames(t, mustRead(t, outside).Input.Files, dir+"/r/charts/x/c.yaml")
}

func TestDiskPathsAndRoots(t *testing.T) {
	dir := layOut(t, "repo/.git/HEAD", "repo/che/a.yaml=a", "loose/b.yaml=b", "lone/c.yaml=c", "link->repo/che")[1:]
	for path, want := range map[string]struct{ file, root string }{
		"repo/che":           {"repo/che/a.yaml", "repo"},
		"link/a.yaml":        {"repo/che/a.yaml", "repo"},
		"link/../che/a.yaml": {"repo/che/a.yaml", "repo"},
		"link/..":            {"repo/che/a.yaml", "repo"},
		"loose":              {"loose/b.yaml", "loose"},
		"lone/c.yaml":        {"lone/c.yaml", ""},
	} {
		in := mustRead(t, Request{Paths: []string{path}}).Input
		var roots []string
		if want.root != "" {
			roots = []string{dir + "/" + want.root}
		}
		data, err := fs.ReadFile(in.Disk, in.Files[0].Path)
		check(t, err)
		if in.Files[0].Path != dir+"/"+want.file || string(data) != string(in.Files[0].Data) || !slices.Equal(in.Roots, roots) {
			t.Errorf("%s gave %+v", path, in)
		}
	}
	long := strings.Repeat("0123456789", 1000)
	if in := mustRead(t, Request{Paths: []string{Stdin}, Stdin: strings.NewReader(long)}).Input; in.Disk != nil || string(in.Files[0].Data) != long {
		t.Errorf("standard input gave %d bytes and the disk %v", len(in.Files[0].Data), in.Disk)
	}
}

func TestWriteStopsBeforeItRenames(t *testing.T) {
	for want, meanwhile := range map[string]func(cancel func()) error{
		"b changed while berth was running": func(func()) error { return os.WriteFile("b", []byte("OLD"), 0o644) },
		"cannot write b":                    func(func()) error { return os.Remove("b") },
		"interrupted":                       func(cancel func()) error { cancel(); return nil },
	} {
		layOut(t, "a=old", "b=old")
		s := mustRead(t, Request{Paths: []string{"."}})
		ctx, cancel := context.WithCancel(t.Context())
		check(t, meanwhile(cancel))
		_, err := s.Write(ctx, []convert.Output{{Name: "a", Data: []byte("new"), Changed: true}, {Name: "b", Data: []byte("new"), Changed: true}})
		cancel()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		a, _ := os.ReadFile("a")
		if left, _ := filepath.Glob(".berth-*"); string(a) != "old" || left != nil {
			t.Errorf("%s: a is %q, and %q are left", want, a, left)
		}
	}
}

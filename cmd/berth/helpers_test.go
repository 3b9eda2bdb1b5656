package main

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/cmd/berth/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// repoRoot is absolute, since tests change directory.
var repoRoot, _ = filepath.Abs("../..")

// An outcome is all that a user sees of one run.
type outcome struct {
	stdout, stderr string
	code           int
}

// berth runs the program in this process.
func berth(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{stdout.String(), stderr.String(), code}
}

// expect fails the test unless the run had this exit code and printed each of texts.
func (o outcome) expect(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit %d, want %d\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

// missing skips a test that lacks a program, or fails it under .ci/run.
func missing(t *testing.T, err error) {
	t.Helper()
	if os.Getenv("BERTH_NO_SKIP") == "" {
		t.Skip(err)
	}
	t.Fatal(err)
}

// sharedFile returns the path of other people's work, such as a CRD, which is
// kept beside the repository. Without that folder the test is skipped.
func sharedFile(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(repoRoot, "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("%s needs ../shared/%s", t.Name(), name)
	}
	path := filepath.Join(dir, name)
	_, err := os.Stat(path)
	must(t, err)
	return path
}

// testdata returns the files of a folder of convert/testdata.
func testdata(t *testing.T, name string) tree {
	t.Helper()
	return readTree(t, filepath.Join(repoRoot, "convert", "testdata", name))
}

// A tree maps paths with slashes to the files' contents.
type tree map[string]string

func readTree(t *testing.T, dir string) tree {
	t.Helper()
	files := tree{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err == nil && d.Name() == ".git":
			return fs.SkipDir
		case err != nil || !d.Type().IsRegular():
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func (files tree) write(t *testing.T, dir string) {
	t.Helper()
	for name, data := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o644))
	}
}

// enter writes the files to a new folder and makes that the working directory.
func (files tree) enter(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	files.write(t, dir)
	t.Chdir(dir)
	return dir
}

func (files tree) mustEqual(t *testing.T, want tree) {
	t.Helper()
	for name, data := range files {
		if wanted, ok := want[name]; !ok {
			t.Errorf("unexpected %s:\n%s", name, data)
		} else if data != wanted {
			t.Errorf("%s differs (- want, + got):\n%s", name, difference(wanted, data))
		}
	}
	for name := range want {
		if _, ok := files[name]; !ok {
			t.Errorf("%s is missing", name)
		}
	}
}

func difference(want, got string) string {
	var b strings.Builder
	_ = report.Diff(&b, []report.Change{{Name: "text", Old: []byte(want), New: []byte(got)}}, false) // a Builder never fails
	return b.String()
}

var (
	shellWord   = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	shellQuoted = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// words splits a command line as a shell would, knowing quotes but no escapes.
func words(line string) []string {
	all := shellWord.FindAllString(line, -1)
	for i, word := range all {
		all[i] = shellQuoted.ReplaceAllString(word, "$1$2")
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enterClone changes into a git repository with the manifests of a fresh clone.
func enterClone(t *testing.T) {
	t.Helper()
	files := tree{}
	for _, dir := range []string{"docs/examples", "fixtures", "golden", "convert/testdata"} {
		for name, text := range readTree(t, filepath.Join(repoRoot, dir)) {
			files[dir+"/"+name] = text
		}
	}
	files.enter(t)
	must(t, os.Mkdir(".git", 0o755))
}

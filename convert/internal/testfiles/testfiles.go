// Package testfiles finds the files that the tests of several packages read.
package testfiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// root is the top of the repository. A test starts in its package's folder.
var root = func() string {
	dir, _ := filepath.Abs(".")
	return dir[:strings.LastIndex(filepath.ToSlash(dir)+"/", "/convert/")]
}()

// Own returns the path of a file or folder in convert/testdata.
func Own(name string) string { return filepath.Join(root, "convert", "testdata", name) }

// Fixture returns the path of a file in fixtures.
func Fixture(name string) string { return filepath.Join(root, "fixtures", name) }

// Upstream returns the path of other people's work, such as a CRD, which is
// kept beside the repository. Without that folder the test is skipped.
func Upstream(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(root, "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("%s needs ../shared/%s", t.Name(), name)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// Find is Upstream for a name under public/, and Own for any other.
func Find(t testing.TB, name string) string {
	t.Helper()
	if strings.HasPrefix(name, "public/") {
		return Upstream(t, name)
	}
	return Own(name)
}

// Read returns the text of a file.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const generatedMarker = `<!-- "make golden" writes the rest of this page from the code. -->` + "\n"

// Reference fails if the generated part of a page in docs/reference is not
// tables. With UPDATE set, it rewrites that part instead.
func Reference(t testing.TB, name, tables string) {
	t.Helper()
	path := filepath.Join(root, "docs", "reference", name)
	prose, got, _ := strings.Cut(Read(t, path), generatedMarker)
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(prose+generatedMarker+tables), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != tables {
		t.Errorf(`docs/reference/%s is out of date; run "make golden"`, name)
	}
}

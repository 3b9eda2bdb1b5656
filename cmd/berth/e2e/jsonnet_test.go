//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func cppJsonnet(t *testing.T) string {
	t.Helper()
	path := program(t, "jsonnet")
	if version := run(t, "", path, "--version").stdout; strings.Contains(version, "Go implementation") {
		t.Fatalf("%s is not the C++ jsonnet: %s", path, version)
	}
	return path
}

func TestLibraryOnCppJsonnet(t *testing.T) {
	t.Parallel()
	run(t, "", "go", "test", "..", "-count=1", "-timeout=30m", "-v", "-run=^TestLibrary", "-jsonnet="+cppJsonnet(t)).
		shows(t, 0, "--- PASS: TestLibraryAgreesOnTheGoldenCases ")
}

func TestLibraryInstallsWithJb(t *testing.T) {
	jb, jsonnet := program(t, "jb"), cppJsonnet(t)
	// A copy of the folder alone, which is all that jb fetches.
	dir := exampleIn(t, "jsonnet.md").write(t)
	must(t, os.CopyFS(filepath.Join(dir, "fetched", "berth"), os.DirFS(filepath.Join(root, "generators", "jsonnet", "berth"))))
	t.Chdir(dir)
	run(t, "", jb, "init").shows(t, 0)
	run(t, "", jb, "install", "fetched/berth").shows(t, 0)
	run(t, "", jsonnet, "-J", "vendor", "main.jsonnet").shows(t, 0, `"pool": "ide"`, `"{\"pool\":\"gpu\"}"`)
}

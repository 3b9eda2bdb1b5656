//go:build e2e

// Package e2e tests the berth binary against a real Kubernetes control plane.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// root is the top of the repository.
const root = "../../.."

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "berth-e2e"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	defer stopPlanes()
	// kustomize and the plans' steps look for berth there.
	if err := os.Setenv("PATH", binDir+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	m.Run()
}

// program returns the path of a program that the test needs. A missing one is
// a failure, as a skip would pass for a success.
func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	must(t, err)
	return path
}

// shared returns the absolute path of a file in the folder of upstream material
// that lies beside the repository. Without that folder the test is skipped.
func shared(t *testing.T, name string) string {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join(root, "..", "shared"))
	must(t, err)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("%s needs ../shared/%s", t.Name(), name)
	}
	return filepath.Join(dir, name)
}

// testdata returns the absolute path of a file in convert/testdata.
func testdata(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(root, "convert", "testdata", name))
	must(t, err)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

var buildBerth = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binDir, "berth")
	if out, err := exec.Command("go", "build", "-o", path, "..").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building berth: %w\n%s", err, out)
	}
	return path, nil
})

// berthPath returns the binary, which is built once for all tests.
func berthPath(t *testing.T) string {
	t.Helper()
	path, err := buildBerth()
	must(t, err)
	return path
}

// An outcome is what a program printed and how it ended.
type outcome struct {
	stdout, stderr string
	code           int
}

// run runs a program to its end, whatever its exit code.
func run(t *testing.T, stdin, path string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err, exit := cmd.Run(), new(exec.ExitError); !errors.As(err, &exit) {
		must(t, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// tryBerth runs berth, whatever its exit code.
func tryBerth(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	return run(t, stdin, berthPath(t), args...)
}

// berth runs berth, which must exit 0, and returns its stdout.
func berth(t *testing.T, args ...string) string {
	t.Helper()
	out := tryBerth(t, "", args...)
	if out.code != 0 {
		t.Fatalf("berth %q: exit %d\n%s%s", args, out.code, out.stdout, out.stderr)
	}
	return out.stdout
}

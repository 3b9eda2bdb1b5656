//go:build e2e

package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	modulePath = "github.com/berth/berth"
	releaseTag = "v0.99.0"
)

// succeed runs a program that must exit 0, and returns its stdout.
func succeed(t *testing.T, name string, args ...string) string {
	t.Helper()
	out := run(t, "", program(t, name), args...)
	if out.code != 0 {
		t.Fatalf("%s %q: exit %d\n%s%s", name, args, out.code, out.stdout, out.stderr)
	}
	return strings.TrimSpace(out.stdout)
}

// checkInstalled runs the main job in a folder outside the checkout.
func checkInstalled(t *testing.T, binary string) {
	t.Helper()
	dir, golden := t.TempDir(), filepath.Join(root, "golden", "quickstart")
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, "fixtures", "quickstart"))))
	succeed(t, "sh", "-c", `cd "$1" && "$2" migrate --write . && "$2" check .`, "sh", dir, binary)
	for _, name := range []string{"checluster.yaml", "m3db.yaml"} {
		if got := readFile(t, filepath.Join(dir, name)); got != readFile(t, filepath.Join(golden, name)) {
			t.Errorf("%s is not as in %s:\n%s", name, golden, got)
		}
	}
	if got := succeed(t, binary, "--version"); got != "berth version "+releaseTag {
		t.Errorf("--version printed %q", got)
	}
}

func TestInstallFromGit(t *testing.T) {
	t.Parallel()
	repo, bin := t.TempDir(), t.TempDir()
	succeed(t, "git", "init", "--quiet", "--bare", repo)
	git := []string{"-C", root, "--git-dir=" + repo, "--work-tree=.", "-c", "user.name=e2e", "-c", "user.email=e2e@example.com"}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message=Release"}, {"tag", releaseTag}} {
		succeed(t, "git", slices.Concat(git, args)...)
	}

	// A module cache of its own keeps the made-up release out of the real one,
	// which serves the dependencies, already verified.
	proxy := "file://" + succeed(t, "go", "env", "GOMODCACHE") + "/cache/download," + succeed(t, "go", "env", "GOPROXY")
	succeed(t, "env", "GOBIN="+bin, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY="+proxy, "GOPRIVATE="+modulePath, "GONOSUMDB=*", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repo+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath,
		"go", "install", modulePath+"/cmd/berth@"+releaseTag)
	checkInstalled(t, filepath.Join(bin, "berth"))
}

// TestInstallFromArchives builds those that PLATFORMS names. Each takes minutes, so the
// default is this machine's, and Windows for its own code and its own kind of archive.
func TestInstallFromArchives(t *testing.T) {
	t.Parallel()
	platforms := strings.Fields(os.Getenv("PLATFORMS"))
	if len(platforms) == 0 {
		platforms = []string{runtime.GOOS + "/" + runtime.GOARCH, "windows/amd64"}
	}
	dist := t.TempDir()
	succeed(t, "make", "-C", root, "dist", "DIST="+dist, "VERSION="+releaseTag, "PLATFORMS="+strings.Join(platforms, " "))
	checksums := readFile(t, filepath.Join(dist, "checksums.txt"))

	for _, platform := range platforms {
		t.Run(platform, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(platform, "/")
			name, dir := fmt.Sprintf("berth_%s_%s_%s", releaseTag, goos, goarch), t.TempDir()
			binary := filepath.Join(dir, "berth")
			if goos == "windows" {
				name, binary = name+".zip", binary+".exe"
				archive, err := zip.OpenReader(filepath.Join(dist, name))
				must(t, err)
				defer archive.Close()
				must(t, os.CopyFS(dir, archive))
			} else {
				name += ".tar.gz"
				succeed(t, "tar", "-xzf", filepath.Join(dist, name), "-C", dir)
			}

			if sum := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readFile(t, filepath.Join(dist, name)))), name); !strings.Contains(checksums, sum) {
				t.Errorf("checksums.txt lacks %s", sum)
			}
			for _, page := range []string{"CHANGELOG.md", "docs/reference/commands.md"} {
				_, err := fs.Stat(os.DirFS(dir), page)
				must(t, err)
			}
			checkBinary(t, binary, goos, goarch)
			if goos == runtime.GOOS && goarch == runtime.GOARCH {
				checkInstalled(t, binary)
			}
		})
	}
}

// checkBinary checks what can be told without running it.
func checkBinary(t *testing.T, binary, goos, goarch string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	must(t, err)
	for _, setting := range []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"} {
		if !strings.Contains(info.String(), setting+"\n") {
			t.Errorf("not built with %s:\n%s", setting, info)
		}
	}
	if goos == "linux" {
		f, err := elf.NewFile(bytes.NewReader([]byte(readFile(t, binary))))
		must(t, err)
		if f.Section(".interp") != nil {
			t.Error("the binary is not static")
		}
	}
}

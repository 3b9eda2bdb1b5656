package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestGolden runs each case of fixtures/ and compares with that of golden/.
//
// A case is run as "berth migrate --write .". Its berth.yaml is the --config,
// and with "kind: Check" makes the command "check". Its with/ is the --with.
// A file named "command" gives the whole command line instead, which may end
// in "< FILE".
//
// The golden folder holds the files that changed, stdout.txt if data was
// printed, and findings.txt.
func TestGolden(t *testing.T) {
	for _, name := range caseNames(t, "fixtures") {
		t.Run(name, func(t *testing.T) {
			got := runCase(t, readTree(t, filepath.Join(repoRoot, "fixtures", name)))
			golden := filepath.Join(repoRoot, "golden", name)
			if *update {
				must(t, os.RemoveAll(golden))
				got.write(t, golden)
			}
			got.mustEqual(t, readTree(t, golden))
		})
	}
}

func TestEveryGoldenHasAFixture(t *testing.T) {
	for _, name := range caseNames(t, "golden") {
		if _, err := os.Stat(filepath.Join(repoRoot, "fixtures", name)); err != nil {
			t.Error(err)
		}
	}
}

// caseNames lists the cases below top: RULE/CASE, and the README's quickstart.
func caseNames(t *testing.T, top string) []string {
	dirs, err := fs.Glob(os.DirFS(filepath.Join(repoRoot, top)), "*/*")
	must(t, err)
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return path.Dir(dir) == "quickstart" })
	return append(dirs, "quickstart")
}

func runCase(t *testing.T, input tree) tree {
	args, stdin := caseCommand(input)
	delete(input, "command")
	dir := input.enter(t)

	first := berth(stdin, args...)
	after, got := readTree(t, dir), tree{}
	for name, data := range after {
		if old, ok := input[name]; !ok || data != old {
			got[name] = data
		}
	}

	second := berth(stdin, args...)
	readTree(t, dir).mustEqual(t, after)
	switch {
	case len(got) == 0 && second != first:
		t.Errorf("the same input gave another result:\n%s", difference(first.stdout+first.stderr, second.stdout+second.stderr))
	case len(got) > 0 && first.code == exitDone:
		second.expect(t, exitDone, "berth: 0 fixes")
	}

	findings := first.stderr
	if args[0] == "check" {
		findings = first.stdout + findings
	} else if first.stdout != "" {
		got["stdout.txt"] = first.stdout
	}
	got["findings.txt"] = fmt.Sprintf("%sexit %d\n", findings, first.code)
	return got
}

var checkConfig = regexp.MustCompile(`(?m)^kind: *Check\b`)

func caseCommand(input tree) (args []string, stdin string) {
	if line, ok := input["command"]; ok {
		args = words(strings.TrimPrefix(line, "berth "))
		if n := len(args); n > 2 && args[n-2] == "<" {
			return args[:n-2], input[args[n-1]]
		}
		return args, ""
	}
	args = []string{"migrate", "--write", "."}
	if checkConfig.MatchString(input["berth.yaml"]) {
		args = []string{"check", "."}
	}
	if _, ok := input["berth.yaml"]; ok {
		args = append(args, "--config", "berth.yaml")
	}
	for name := range input {
		if strings.HasPrefix(name, "with/") {
			return append(args, "--with", "with"), ""
		}
	}
	return args, ""
}

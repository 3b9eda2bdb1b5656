package main

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
)

func page(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repoRoot, name))
	must(t, err)
	return string(data)
}

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// TestReadme runs the README's commands in order. In a console block, what
// follows a command is what it must print.
// Installing, and the make targets, are left to the end-to-end tests and CI.
func TestReadme(t *testing.T) {
	installBerth(t)
	enterClone(t)
	ran := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(page(t, "README.md"), -1) {
		var script, want strings.Builder
		for line := range strings.Lines(block[2]) {
			typed, prompted := strings.CutPrefix(line, "$ ")
			if prompted || block[1] == "sh" && strings.HasPrefix(typed, "berth ") {
				script.WriteString(typed)
				ran++
			} else {
				want.WriteString(line)
			}
		}
		if block[1] == "console" {
			equal(t, shell(t, "exec 2>&1\n"+script.String()).stdout, want.String())
		} else if script.Len() > 0 {
			shell(t, "set -e\n"+script.String()).expect(t, exitDone)
		}
	}
	for _, inline := range regexp.MustCompile("`go run ./cmd/(berth .*?)`").FindAllStringSubmatch(page(t, "README.md"), -1) {
		enterClone(t)
		shell(t, inline[1]).expect(t, exitDone, "+++ b/")
	}
	if ran == 0 {
		t.Error("the README has no commands")
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := page(t, "README.md")
	for name := range readTree(t, filepath.Join(repoRoot, "docs")) {
		if !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("the README does not link to docs/%s", name)
		}
	}
	for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(readme, -1) {
		if _, err := os.Stat(filepath.Join(repoRoot, link[1])); err != nil {
			t.Error(err)
		}
	}
}

func TestTheManualNamesEveryCommandFlagAndSetting(t *testing.T) {
	reference, all := page(t, "docs/commands.md"), ""
	for _, text := range readTree(t, filepath.Join(repoRoot, "docs")) {
		all += text
	}
	need := func(text, name string) {
		if !regexp.MustCompile(regexp.QuoteMeta(name) + `[^\w-]`).MatchString(text) {
			t.Errorf("the manual lacks %s", name)
		}
	}
	eachCommand(allCommands(), "", func(name string, c *cli.Command) {
		need(reference, "berth "+name)
		for _, f := range c.Flags {
			need(all, "--"+f.Names()[0])
		}
	})
	for f := range reflect.TypeFor[convert.Config]().Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "-" {
			need(reference, "`"+name)
		}
	}
	for _, r := range convert.Rules() {
		need(page(t, "README.md"), "`"+r.ID)
	}
}

func TestPreCommitHooks(t *testing.T) {
	var hooks []struct {
		Entry string
		Args  []string
	}
	must(t, yaml.Unmarshal([]byte(page(t, ".pre-commit-hooks.yaml")), &hooks))
	dir := tree{"che.yaml": legacyChe}.enter(t)
	for i, code := range []int{exitFindings, exitDone} {
		berth("", append(words(hooks[i].Entry)[1:], hooks[i].Args...)...).expect(t, code, "che.yaml:9: ")
	}
	readTree(t, dir).mustEqual(t, tree{"che.yaml": typedChe})
}

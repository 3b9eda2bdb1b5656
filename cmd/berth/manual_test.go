package main

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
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

// runBlocks runs a page's commands in order. In a console block, what follows
// a command is what it must print. In an sh block, berth must succeed.
func runBlocks(t *testing.T, text string) {
	t.Helper()
	ran := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
		var script, want strings.Builder
		for line := range strings.Lines(block[2]) {
			typed, prompted := strings.CutPrefix(line, "$ ")
			typed = strings.TrimPrefix(typed, "go run ./cmd/")
			if prompted || block[1] == "sh" && strings.HasPrefix(typed, "berth ") {
				if program := words(typed)[0]; program != "cd" {
					command(t, program) // skips if it is missing
				}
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
	if ran == 0 {
		t.Error("the page has no commands")
	}
}

// Installing, and the make targets, are left to the end-to-end tests and CI.
func TestReadme(t *testing.T) {
	installBerth(t)
	enterClone(t)
	runBlocks(t, page(t, "README.md"))
}

func TestGuides(t *testing.T) {
	installBerth(t)
	for name, text := range readTree(t, filepath.Join(repoRoot, "docs", "guides")) {
		t.Run(name, func(t *testing.T) {
			enterClone(t)
			t.Chdir("docs/examples")
			if strings.Contains(text, "$ git ") {
				runGit(t, "init --quiet ../..")
				commit(t)
			}
			runBlocks(t, text)
		})
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := page(t, "README.md")
	for name := range readTree(t, filepath.Join(repoRoot, "docs")) {
		if strings.HasSuffix(name, ".md") && !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("the README does not link to docs/%s", name)
		}
	}
}

var (
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	namedPage   = regexp.MustCompile(` docs/[\w/-]+\.md`)
)

func prose(t *testing.T, name string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(page(t, name), "")
}

// anchors returns the ids that GitHub gives a page's headings.
func anchors(t *testing.T, name string) (ids []string) {
	t.Helper()
	for _, h := range heading.FindAllStringSubmatch(prose(t, name), -1) {
		id := punctuation.ReplaceAllString(strings.ToLower(h[1]), "")
		ids = append(ids, strings.ReplaceAll(id, " ", "-"))
	}
	return ids
}

func TestLinks(t *testing.T) {
	pages := []string{"README.md"}
	for name := range readTree(t, filepath.Join(repoRoot, "docs")) {
		pages = append(pages, "docs/"+name)
	}
	for _, name := range pages {
		for _, link := range localLink.FindAllStringSubmatch(prose(t, name), -1) {
			target, anchor := name, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			if _, err := os.Stat(filepath.Join(repoRoot, target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", name, target, anchor)
			}
		}
	}
	for name, code := range readTree(t, filepath.Join(repoRoot, "convert")) {
		for _, named := range namedPage.FindAllString(code, -1) {
			if strings.HasSuffix(name, ".go") && !slices.Contains(pages, named[1:]) {
				t.Errorf("convert/%s names the missing page %s", name, named[1:])
			}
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

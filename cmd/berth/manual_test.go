package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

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

// mustBeCurrent compares a generated file of the repository with want. With -update, it writes it first.
func mustBeCurrent(t *testing.T, name, want string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(filepath.Join(repoRoot, name), []byte(want), 0o644))
	}
	if got := page(t, name); got != want {
		t.Errorf("%s is out of date; if the change is meant, run \"make golden\":\n%s", name, difference(got, want))
	}
}

// pages lists the README and the Markdown files in docs.
func pages(t *testing.T) []string {
	t.Helper()
	names := []string{"README.md"}
	for name := range readTree(t, filepath.Join(repoRoot, "docs")) {
		if strings.HasSuffix(name, ".md") {
			names = append(names, "docs/"+name)
		}
	}
	return names
}

// runBlocks runs a page's commands in order, and returns the page with what they print in its console
// blocks. In an sh block, berth must succeed. The working directory carries over from block to block.
func runBlocks(t *testing.T, text string) string {
	t.Helper()
	dirFile := filepath.Join(t.TempDir(), "dir")
	return fencedBlock.ReplaceAllStringFunc(text, func(whole string) string {
		block := fencedBlock.FindStringSubmatch(whole)
		var script strings.Builder
		for line := range strings.Lines(block[2]) {
			if typed, prompted := strings.CutPrefix(line, "$ "); prompted {
				if program := words(typed)[0]; program != "cd" {
					command(t, program) // skips if it is missing
				}
				// Showing the line must leave $? for the command to read.
				fmt.Fprintf(&script, "code=$?; cat <<'END'\n%sEND\n(exit $code); %s", line, typed)
			} else if block[1] == "sh" && strings.HasPrefix(line, "berth ") {
				shell(t, line).expect(t, exitDone)
			}
		}
		if block[1] != "console" {
			return whole
		}
		shown := shell(t, fmt.Sprintf("exec 2>&1\n%spwd > %q", &script, dirFile)).stdout
		dir, err := os.ReadFile(dirFile)
		must(t, err)
		t.Chdir(strings.TrimSpace(string(dir)))
		return "```console\n" + shown + "```"
	})
}

// Installing, and the make targets, are left to the end-to-end tests and CI.
func TestManual(t *testing.T) {
	installBerth(t)
	enterClone(t)
	runGit(t, "init --quiet")
	commit(t)
	for _, name := range pages(t) {
		text := page(t, name)
		if !strings.Contains(text, "```console") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			runGit(t, "checkout --quiet .")
			runGit(t, "clean --quiet --force")
			if name != "README.md" {
				t.Chdir("docs/examples")
			}
			mustBeCurrent(t, name, runBlocks(t, text))
		})
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := page(t, "README.md")
	for _, name := range pages(t)[1:] {
		if !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README does not link to %s", name)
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
	pages := append(pages(t), "CHANGELOG.md")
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

// These two lists are written by hand, as the code has no words for them.
func TestTheManualNamesEveryClusterAndReportField(t *testing.T) {
	for name, fields := range map[string][]string{
		"docs/repository.md": fieldSurface("", "", reflect.TypeFor[convert.Cluster]()),
		"docs/reports.md":    fieldSurface("", "", reflect.TypeFor[convert.Result]()),
	} {
		text := page(t, name)
		for _, field := range fields {
			for key := range strings.SplitSeq(strings.Fields(field)[0], ".") {
				if key = strings.TrimSuffix(key, "[]"); !regexp.MustCompile("`" + key + `\b`).MatchString(text) {
					t.Errorf("%s lacks %s", name, key)
				}
			}
		}
	}
}

func TestTheManualsGoIsTheTestedExample(t *testing.T) {
	shown := fencedBlock.FindStringSubmatch(page(t, "docs/go.md"))[2]
	if !strings.Contains(strings.ReplaceAll(page(t, "convert/example_test.go"), "\n\t", "\n"), shown) {
		t.Errorf("convert/example_test.go lacks:\n%s", shown)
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

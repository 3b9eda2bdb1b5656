//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
)

var movePool = []string{"migrate", "--write", "--strict", "--replace-label", "pool=old:pool=new"}

func oldPod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\nspec:\n  nodeSelector: {pool: old}\n  containers: [{name: a, image: a}]\n"
}

func wantMoved(t *testing.T, before tree, dir string, moved ...string) {
	t.Helper()
	for _, name := range moved {
		before[name] = strings.ReplaceAll(before[name], "pool: old", "pool: new")
	}
	readTree(t, dir).mustEqual(t, before)
}

func TestWriteLeavesWhatGitCannotRestore(t *testing.T) {
	const patch = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  nodeSelector: {pool: old, disk: ssd}\n"
	const kustomization = "resources: [web.yaml, ../vendor/db.yaml]\npatches: [{path: patch.local.yaml}]\n"
	input := tree{
		"repo/.gitignore":                "backup/\n.terraform\nvendor\n*.local.yaml\n",
		"repo/app/kustomization.yaml":    kustomization,
		"repo/app/web.yaml":              oldPod("web"),
		"repo/app/patch.local.yaml":      patch,
		"repo/vendor/db.yaml":            oldPod("db"),
		"repo/vendor/example.yaml":       oldPod("example"),
		"repo/new/a.yaml":                oldPod("a"),
		"repo/new/b.local.yaml":          oldPod("b"),
		"repo/forced.local.yaml":         oldPod("forced"),
		"repo/backup/kustomization.yaml": "resources: [web.yaml]\npatches: [{path: patch.yaml}]\n",
		"repo/backup/web.yaml":           oldPod("web"),
		"repo/backup/patch.yaml":         patch,
		"repo/.terraform/m/c.yaml":       oldPod("c"),
		"repo/nested/.gitignore":         "d.yaml\n",
		"repo/nested/d.yaml":             oldPod("d"),
		"repo/nested/e.yaml":             oldPod("e"),
		"outside/f.yaml":                 oldPod("f"),
	}
	dir := input.enter(t)
	t.Chdir("repo")
	shell(t, "git init -q && git add -f forced.local.yaml && git init -q nested && git init -q .terraform/m && ln -s ../outside linked && "+
		"git config core.fsmonitor 'touch ran; false'").expect(t, exitDone)

	berth("", append(movePool, ".")...).expect(t, exitDone, "no fix in backup,", "no fix in .terraform,", "no fix in linked,", "no fix in new/b.local.yaml,")
	wantMoved(t, input, dir, "repo/app/web.yaml", "repo/app/patch.local.yaml", "repo/vendor/db.yaml", "repo/new/a.yaml", "repo/forced.local.yaml", "repo/nested/e.yaml")

	berth("", append(movePool, ".", "backup", "linked", "new/b.local.yaml")...).expect(t, exitDone)
	wantMoved(t, input, dir, "repo/backup/web.yaml", "repo/backup/patch.yaml", "outside/f.yaml", "repo/new/b.local.yaml")
}

func TestGitignoreCountsWithoutGit(t *testing.T) {
	input := tree{".gitignore": "backup/\n", "a.yaml": oldPod("a"), "sub/backup/b.yaml": oldPod("b")}
	dir := input.enter(t)
	must(t, os.Mkdir(".git", 0o755))
	t.Setenv("PATH", "")
	berth("", append(movePool, ".")...).expect(t, exitDone, "no fix in sub/backup,")
	wantMoved(t, input, dir, "a.yaml")
}

func TestAnIgnoredFileIsStillChecked(t *testing.T) {
	tree{".gitignore": "out\n", "out/a.yaml": oldPod("a"), "out/nodes.yaml": "apiVersion: v1\nkind: Node\nmetadata: {name: n1, labels: {pool: new}}\n"}.enter(t)
	shell(t, "git init -q").expect(t, exitDone)
	berth("", "check", ".", "--with", "out/nodes.yaml").expect(t, exitFindings, "Pod a: no node can take")
}

func TestAConfigExcludesFromItsOwnFolder(t *testing.T) {
	input := tree{
		"berth.yaml":         "apiVersion: berth/v1\nkind: Migration\nspec: {exclude: [apps/frozen]}\n",
		"apps/frozen/a.yaml": oldPod("a"), "apps/charts/b.yaml": oldPod("b"), "apps/c.yaml": oldPod("c"),
	}
	dir := input.enter(t)
	t.Chdir("apps")
	berth("", append(movePool, "--config", "../berth.yaml", "--exclude", "charts", ".")...).expect(t, exitDone)
	wantMoved(t, input, dir, "apps/c.yaml")
}

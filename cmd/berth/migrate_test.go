package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

func TestMigratePrintsOneFileWhole(t *testing.T) {
	input := tree{"che.yaml": legacyChe, "web.yaml": plainObject}
	dir := input.enter(t)
	equal(t, berth("", "migrate", "./che.yaml").expect(t, exitDone, "./che.yaml:9: ", "berth: 1 fix,").stdout, typedChe)
	equal(t, berth(legacyChe, "migrate", "-").expect(t, exitDone, "<stdin>:9: ").stdout, typedChe)
	equal(t, berth("", "migrate", "web.yaml").stdout, plainObject)
	equal(t, berth("", "migrate", "web.yaml", "--diff").stdout, "")
	readTree(t, dir).mustEqual(t, input)
}

func TestMigratePrintsADiffForMoreThanOneFile(t *testing.T) {
	tree{"one/che.yaml": legacyChe, "web.yaml": plainObject}.enter(t)
	const want = `--- a/one/che.yaml
+++ b/one/che.yaml
@@ -6,8 +6,9 @@
   components:
     cheServer:
       extraProperties:
-        CHE_WORKSPACE_POD_NODE__SELECTOR: pool=dev
         CHE_OIDC_USERNAME__CLAIM: email
   devEnvironments:
     storage:
       pvcStrategy: per-workspace
+    nodeSelector:
+      pool: dev
`
	for _, line := range []string{"one", ".", "web.yaml one/che.yaml", "-d one/che.yaml"} {
		equal(t, berth("", words("migrate "+line)...).expect(t, exitDone).stdout, want)
	}
	equal(t, berth(legacyChe, "migrate", "-d", "-").stdout, strings.ReplaceAll(want, "one/che.yaml", "stdin"))
	equal(t, berth("", "migrate", "-d", "-w", ".").expect(t, exitDone, "1 file written").stdout, want)
}

func TestAnErrorMeansNothingIsWritten(t *testing.T) {
	input := tree{"a.yaml": legacyChe, "b.yaml": invalidChe}
	dir := input.enter(t)
	for _, line := range []string{"b.yaml", ".", "-d b.yaml", "-w ."} {
		equal(t, berth("", words("migrate "+line)...).expect(t, exitFindings, "b.yaml:9: error: ", "nothing written").stdout, "")
	}
	readTree(t, dir).mustEqual(t, input)

	berth("", "migrate", "-w", ".", "--keep-going").expect(t, exitFindings, "b.yaml:9: error: ", "1 file written")
	readTree(t, dir).mustEqual(t, tree{"a.yaml": typedChe, "b.yaml": invalidChe})
	equal(t, berth(legacyChe+"---\n"+invalidChe, "migrate", "-", "--keep-going").expect(t, exitFindings).stdout, typedChe+"---\n"+invalidChe)
}

func TestExitCodes(t *testing.T) {
	for _, c := range []struct {
		line, stdin string
		code        int
	}{
		{"check", typedChe, exitDone},
		{"check --strict", typedChe, exitDone},
		{"check", legacyChe, exitFindings},
		{"check --disable zone-classes,che-properties", legacyChe, exitDone},
		{"check", invalidChe, exitFindings},
		{"check", warnedObject, exitDone},
		{"check --strict", warnedObject, exitFindings},
		{"migrate", warnedObject, exitDone},
		{"migrate --strict", warnedObject, exitFindings},
		{"migrate --write", legacyChe, exitCannotRun},
	} {
		t.Run(c.line, func(t *testing.T) {
			if out := berth(c.stdin, words(c.line+" -")...).expect(t, c.code); c.code != exitDone && strings.Contains(out.stdout, "apiVersion") {
				t.Errorf("a failed run printed data:\n%s", out.stdout)
			}
		})
	}
}

func TestCheckReportsOnStdoutAndChangesNothing(t *testing.T) {
	input := tree{"che.yaml": legacyChe}
	dir := input.enter(t)
	out := berth("", "check", ".").expect(t, exitFindings, "[che-properties, fix]")
	if !strings.HasPrefix(out.stdout, "che.yaml:9: ") || !strings.HasPrefix(out.stderr, "berth: 0 errors, 1 warning, 1 fix;") || strings.Count(out.stderr, "\n") != 1 {
		t.Errorf("got %+v", out)
	}
	readTree(t, dir).mustEqual(t, input)
}

func TestJSONFindings(t *testing.T) {
	tree{"che.yaml": legacyChe}.enter(t)
	migrated := berth("", "migrate", "che.yaml", "--format", "json")
	equal(t, migrated.stdout, typedChe)
	equal(t, berth("", "check", "che.yaml", "--format", "json").stdout, migrated.stderr)

	var res convert.Result
	must(t, json.Unmarshal([]byte(migrated.stderr), &res))
	want := convert.ObjectRef{APIVersion: "org.eclipse.che/v2", Kind: "CheCluster", Name: "che"}
	if f := res.Findings[0]; f.File != "che.yaml" || f.Line != 9 || f.Object != want || res.Summary.Fixes != 1 {
		t.Errorf("got %+v", res)
	}
	berth(plainObject, "check", "-", "--format", "json").expect(t, exitDone, `"findings": []`)
	berth("", "check", "che.yaml", "--format", "sarif").expect(t, exitFindings, `"version": "2.1.0"`, `"uri": "che.yaml"`, `"startLine": 9`)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestSARIFShowsASettingAtAFile(t *testing.T) {
	tree{".gitignore": "*.log\n", "web.yaml": plainObject, "berth.yaml": "{apiVersion: berth/v1, kind: Check}"}.enter(t)
	const line = "check --format sarif --workspace-storage per-workspace "
	berth("", words(line+"--exclude berth.yaml .")...).expect(t, exitDone, "--workspace-storage does nothing", `"uri": "web.yaml"`, `"startLine": 1`)
	berth("", words(line+"--config berth.yaml .")...).expect(t, exitDone, `"uri": "berth.yaml"`)
}

func TestAFailureToPrintIsAnError(t *testing.T) {
	for _, line := range []string{"migrate -", "migrate -d -", "check -", "check --format sarif -"} {
		if code := run(words(line), strings.NewReader(legacyChe), fullDisk{}, io.Discard); code != exitCannotRun {
			t.Errorf("%s: exit %d", line, code)
		}
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	input := tree{
		"plain.yaml":         legacyChe,
		"crlf.yaml":          crlf(legacyChe),
		"unterminated.yaml":  strings.TrimSuffix(legacyChe, "\n"),
		"bom.yaml":           "\ufeff" + legacyChe,
		"utf16.yaml":         utf16LE(crlf(legacyChe)),
		"my team/a b.yaml":   legacyChe,
		"équipe/\"日本\".yaml": legacyChe,
		"long.yaml":          strings.Repeat(legacyChe+"---\n"+plainObject+"---\n", 100),
	}
	for name, c := range map[string]struct{ from, path, applyIn string }{
		"dot":                {"repo/che", ".", "repo/che"},
		"dot slash":          {"repo", "./che/", "repo"},
		"absolute":           {"repo", "$/repo/che", "repo"},
		"through a link":     {"repo", "link", "repo"},
		"from a sibling":     {"repo/other", "../che", "repo"},
		"outside, absolute":  {"elsewhere", "$/repo/che", "repo"},
		"above a repository": {".", "repo", "."},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tree{"elsewhere/.keep": "", "repo/other/.keep": ""}.enter(t)
			input.write(t, "repo/che")
			input.write(t, "written")
			must(t, os.Symlink("che", "repo/link"))
			execute(t, command(t, "git", "init", "--quiet", "repo")).expect(t, 0)
			berth("", "migrate", "-w", "written").expect(t, exitDone, "8 files written")

			t.Chdir(filepath.Join(dir, c.from))
			out := berth("", "migrate", strings.Replace(c.path, "$", dir, 1)).expect(t, exitDone)
			if told := strings.Contains(out.stderr, "the diff applies in "+filepath.Join(dir, c.applyIn)+"\n"); told != (c.from != c.applyIn) {
				t.Errorf("the summary misleads about where to apply the diff:\n%s", out.stderr)
			}
			apply := command(t, "git", "-C", filepath.Join(dir, c.applyIn), "apply")
			apply.Stdin = strings.NewReader(out.stdout)
			execute(t, apply).expect(t, 0)
			readTree(t, filepath.Join(dir, "repo/che")).mustEqual(t, readTree(t, filepath.Join(dir, "written")))
		})
	}
}

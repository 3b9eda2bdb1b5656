package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// enterRepository makes a git repository of a fixture and changes into it.
func enterRepository(t *testing.T, fixture string) (tree, string) {
	t.Helper()
	files := readTree(t, filepath.Join(repoRoot, "fixtures", fixture))
	dir := files.enter(t)
	must(t, os.Mkdir(".git", 0o755))
	return files, dir
}

func TestAFixThatNeedsAnEditOutsideThePathsNamesTheFile(t *testing.T) {
	for path, missing := range map[string]string{
		"base":           "needs an edit in spot/spot.yaml",
		"base/che.yaml":  "needs an edit in by-name/kustomization.yaml",
		"spot":           "together with its base, base/che.yaml",
		"spot/spot.yaml": "together with its base, base/che.yaml",
	} {
		t.Run(path, func(t *testing.T) {
			files, dir := enterRepository(t, "overlays/merge-patch")
			berth("", "migrate", "--write", path).expect(t, 1, missing)
			berth("", "migrate", "--write", "--keep-going", path).expect(t, 1, missing)
			readTree(t, dir).mustEqual(t, files)
		})
	}
}

func TestOverlaysOutsideThePathsAreProven(t *testing.T) {
	enterRepository(t, "overlays/encrypted-class")
	berth("", "migrate", "base").expect(t, 1, "overlay prod would build StorageClass fast-eu-west-1a")

	enterRepository(t, "overlays/flux-and-argo")
	berth("", "migrate", "base").expect(t, 1, "needs an edit in deploy/flux.yaml", "deploy/argo.yaml:13: error")
}

func TestAnOverlayAloneIsMigratedIfItsBaseNeedsNothing(t *testing.T) {
	enterRepository(t, "overlays/component")
	berth("", "migrate", "base").expect(t, 0, " 0 fixes")
	berth("", "migrate", "--write", "gpu").expect(t, 0, "1 overlay proven", "1 file written")
}

// pasted returns the YAML that findings offer, without its indentation.
func pasted(findings string) string {
	var b strings.Builder
	inAdvice := false
	for line := range strings.Lines(findings) {
		text, indented := strings.CutPrefix(line, "    ")
		if inAdvice = inAdvice && indented; inAdvice {
			b.WriteString(text)
		}
		inAdvice = inAdvice || strings.HasSuffix(line, ":\n")
	}
	return b.String()
}

func TestTheOfferedCuresWork(t *testing.T) {
	files, dir := enterRepository(t, "overlays/encrypted-class")
	refusal := berth("", "migrate", "--write", ".").expect(t, 1)
	tree{"prod/kustomization.yaml": files["prod/kustomization.yaml"] + pasted(refusal.stderr)}.write(t, dir)
	berth("", "migrate", "--write", ".").expect(t, 0, "2 overlays proven")

	files, dir = enterRepository(t, "overlays/prefix")
	refusal = berth("", "migrate", "--write", ".").expect(t, 1)
	tree{
		"eu/kustomization.yaml":  files["eu/kustomization.yaml"] + "configurations: [name-reference.yaml]\n",
		"eu/name-reference.yaml": pasted(refusal.stderr),
	}.write(t, dir)
	berth("", "migrate", "--write", ".").expect(t, 0, "2 overlays proven")
}

func TestNothingIsFetchedOrRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("berth asked for %s", r.URL)
	}))
	defer server.Close()
	files := readTree(t, filepath.Join(repoRoot, "fixtures", "overlays/left-out"))
	files["prod/kustomization.yaml"] = strings.ReplaceAll(`
resources: [../base, URL/a.yaml, "URL/org/repo.git//base?ref=v1"]
bases: [URL/org/repo.git]
components: [URL/org/repo.git//component]
crds: [URL/crd.json]
configurations: [URL/config.yaml]
openapi: {path: URL/schema.json}
patches: [{path: URL/patch.yaml}]
patchesStrategicMerge: [URL/patch.yaml]
patchesJson6902: [{path: URL/ops.yaml, target: {kind: A, name: a}}]
replacements: [{path: URL/replacements.yaml}]
configMapGenerator: [{name: a, files: [key=URL/file]}, {name: b, envs: [URL/env]}]
secretGenerator: [{name: c, env: URL/env}]
helmCharts: [{name: chart, repo: URL}]
generators: [URL/generator.yaml]
transformers: [builtin.yaml, plugin.yaml]
validators: [plugin.yaml, URL/validator.yaml]
`, "URL", server.URL)
	files["prod/builtin.yaml"] = fmt.Sprintf("apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: %s/patch.yaml\n", server.URL)
	files["prod/plugin.yaml"] = "apiVersion: example.com/v1\nkind: Mark\nmetadata:\n  name: m\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: ./mark.sh}'\n"
	files["prod/mark.sh"] = "#!/bin/sh\ntouch ran\ncat\n"
	files.enter(t)
	must(t, os.Chmod("prod/mark.sh", 0o755))

	berth("", "migrate", ".").expect(t, 0, "1 overlay proven", "leaves out "+server.URL+"/a.yaml", "the Helm chart chart", "a plugin")
	if _, err := os.Stat("prod/ran"); err == nil {
		t.Error("berth ran the plugin")
	}
}

func TestKustomizationsAreReadThroughLinksAndSpaces(t *testing.T) {
	files := tree{}
	for name, text := range readTree(t, filepath.Join(repoRoot, "fixtures", "overlays/merge-patch")) {
		files[strings.Replace(name, "base/", "the base/", 1)] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	files.enter(t)
	if err := os.Symlink("the base", "base"); err != nil {
		t.Skip(err)
	}
	berth("", "migrate", "--write", ".").expect(t, 0, "4 overlays proven", "4 files written")
}

// The fixtures are full of patches that cannot be proven, but none of them
// applies to these paths.
func TestPatchesElsewhereInTheRepositoryAreNoAlarm(t *testing.T) {
	enterClone(t)
	for _, path := range []string{"quickstart", "quickstart/checluster.yaml", "overlays/merge-patch"} {
		berth("", "migrate", "fixtures/"+path).expect(t, 0)
	}
}

func TestARemoteBaseMayBeThisRepository(t *testing.T) {
	for url, code := range map[string]int{"https://git.example.invalid/che.git//base?ref=main": 1, "https://git.example.invalid/che.git//other": 0} {
		_, dir := enterRepository(t, "overlays/left-out")
		tree{"far/kustomization.yaml": "resources: [\"" + url + "\"]\npatches:\n- target: {kind: CheCluster}\n" +
			"  patch: '[{\"op\": \"add\", \"path\": \"/spec/devEnvironments\", \"value\": {}}]'\n"}.write(t, dir)
		berth("", "migrate", "base").expect(t, code)
	}
}

func TestKeepGoingPassesAnOverlayThatWouldNotBuild(t *testing.T) {
	files, dir := enterRepository(t, "overlays/keep-going")
	files["prod/kustomization.yaml"] = "resources: [../base]\ntransformers: [drop.yaml]\n"
	files["prod/drop.yaml"] = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: drop}\ntarget: {kind: CheCluster}\n" +
		"patch: '[{\"op\": \"remove\", \"path\": \"/spec/components\"}]'\n"
	files.write(t, dir)
	must(t, os.Remove("prod/pool.yaml"))
	berth("", "migrate", "--write", "--keep-going", ".").expect(t, 1, "would no longer build", "1 file written")
	if after := readTree(t, dir); after["other/che.yaml"] == files["other/che.yaml"] {
		t.Error("the unrelated file was not migrated")
	}
}

func TestOverlaysAreFoundOutsideGit(t *testing.T) {
	files := tree{}
	for name, text := range readTree(t, filepath.Join(repoRoot, "fixtures", "overlays/key-case")) {
		name = strings.NewReplacer("base/", "base/che/", "prod/", "overlays/prod/").Replace(name)
		files[name] = strings.ReplaceAll(text, "../base", "../../base/che")
	}
	files.enter(t)
	berth("", "migrate", "base/che/che.yaml").expect(t, 1, "needs an edit in overlays/prod/p.yaml")
	t.Chdir("base/che")
	for _, path := range []string{".", "che.yaml"} {
		berth("", "migrate", path).expect(t, 1, "needs an edit in ../../overlays/prod/p.yaml")
	}
}

func TestAFluxPatchInAStreamIsInDoubt(t *testing.T) {
	files := readTree(t, filepath.Join(repoRoot, "fixtures", "overlays/flux-plain-folder"))
	stream := files["apps/che/che.yaml"] + "---\n" + files["clusters/prod/apps.yaml"]
	berth(stream, "migrate", "-").expect(t, 1, "cannot be proven")
}

func TestAFluxPatchThatMovesPodsAwayFromTheirNewClassIsRefused(t *testing.T) {
	files := readTree(t, filepath.Join(repoRoot, "fixtures", "overlays/flux-class-apart"))
	files["flux.yaml"] = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: metrics}
spec:
  path: ./metrics
  patches:
  - target: {kind: M3DBCluster}
    patch: |
      - {op: replace, path: /spec/isolationGroups/0/nodeAffinityTerms/0/values/0, value: eu-west-1b}
`
	files.enter(t)
	berth("", "migrate", ".").expect(t, 1, "StorageClass gp3-eu-west-1a", "contradict each other")
}

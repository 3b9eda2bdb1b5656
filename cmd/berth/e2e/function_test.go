//go:build e2e

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A project maps file names to their contents.
type project map[string]string

func (p project) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range p {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func (p project) with(name, text string) project {
	p = maps.Clone(p)
	p[name] = text
	return p
}

var blockWithName = regexp.MustCompile("(?s)```[a-z]+\n(?:#|//) ([a-z.]+)\n(.*?)```")

// exampleIn returns the blocks of a page whose first line names them.
func exampleIn(t *testing.T, page string) project {
	p := project{}
	for _, m := range blockWithName.FindAllStringSubmatch(readFile(t, filepath.Join(root, "docs", page)), -1) {
		p[m[1]] = m[2]
	}
	return p
}

// withFunction runs kustomize with berth on the PATH.
func withFunction(t *testing.T, args ...string) outcome {
	t.Helper()
	berthPath(t)
	return run(t, "", program(t, "kustomize"), args...)
}

func (p project) build(t *testing.T, folder string) outcome {
	t.Helper()
	return withFunction(t, "build", "--enable-alpha-plugins", "--enable-exec", filepath.Join(p.write(t), folder))
}

func (o outcome) shows(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit %d, want %d\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

func TestFunctionExampleInTheDocs(t *testing.T) {
	t.Parallel()
	example := exampleIn(t, "function.md")
	if got := example.build(t, ".").shows(t, 0, "checluster.yaml: warning: CheCluster che").stdout; got != example["output"] {
		t.Errorf("the build gives:\n%s", got)
	}
	unquoted := strings.Replace(example["migrate.yaml"], `"7.100"`, "7.100", 1)
	example.with("migrate.yaml", unquoted).build(t, ".").shows(t, 1, "put the release in quotes")

	// The page warns that this skips the function, and says how to notice.
	example["kustomization.yaml"] = "resources: [checluster.yaml]\ntransformers: [migrate.yaml]\n"
	skipped := withFunction(t, "build", "--enable-alpha-plugins", example.write(t)).shows(t, 0, "extraProperties")
	tryBerth(t, skipped.stdout, "check", "-").shows(t, 1, "1 fix")
}

func TestFunctionAsValidator(t *testing.T) {
	t.Parallel()
	example := exampleIn(t, "function.md")
	validated := example.with("kustomization.yaml", "resources: [checluster.yaml]\nvalidators: [check.yaml]\n")
	if out := validated.build(t, ".").shows(t, 1, "berth: warning: CheCluster che", "1 fix"); out.stdout != "" {
		t.Errorf("a failed build printed:\n%s", out.stdout)
	}
	validated = validated.with("checluster.yaml", example["output"])
	validated.build(t, ".").shows(t, 0, "pool: ide", "0 errors; ")

	// A validator's answer would make this build empty.
	misplaced := validated.with("kustomization.yaml", "resources: [checluster.yaml]\ntransformers: [check.yaml]\n")
	misplaced.build(t, ".").shows(t, 0, "pool: ide")
	misplaced.with("outer/kustomization.yaml", "resources: [../inner]\nvalidators: [check.yaml]\n").
		with("outer/check.yaml", example["check.yaml"]).with("inner/check.yaml", example["check.yaml"]).
		with("inner/checluster.yaml", example["output"]).with("inner/kustomization.yaml", misplaced["kustomization.yaml"]).
		build(t, "outer").shows(t, 0, "pool: ide")

	example.with("kustomization.yaml", "resources: [checluster.yaml]\ngenerators: [migrate.yaml]\n").build(t, ".").shows(t, 0, "not generators")
}

const zonedObjects = `apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd}
provisioner: kubernetes.io/gce-pd
parameters: {zones: "a,b"}
---
apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata: {name: db}
spec:
  replicationFactor: 2
  dataDirVolumeClaimTemplate: {spec: {storageClassName: ssd}}
  isolationGroups:
  - {name: one, numInstances: 1, nodeAffinityTerms: [{key: topology.kubernetes.io/zone, values: [a]}]}
  - {name: two, numInstances: 1, nodeAffinityTerms: [{key: topology.kubernetes.io/zone, values: [b]}]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scratch}
spec: {storageClassName: ssd}
---
apiVersion: v1
kind: Pod
metadata: {name: reader}
spec: {volumes: [{name: settings, configMap: {name: settings}}]}
`

const splitConfig = `apiVersion: v1
kind: ConfigMap
metadata:
  name: split
  annotations: {config.kubernetes.io/function: "exec: {path: berth}"}
data: {splitClasses: ssd, keepGoing: false}
`

// Wherever the function runs, the build is that of the migrated sources.
func TestFunctionAsTransformer(t *testing.T) {
	t.Parallel()
	const transform = "transformers: [split.yaml]\n"
	sources := project{
		"base/objects.yaml": zonedObjects, "base/split.yaml": splitConfig, "overlay/split.yaml": splitConfig,
		"base/names.yaml": readFile(t, filepath.Join(root, "generators/kustomize/name-reference.yaml")),
		"base/kustomization.yaml": "resources: [objects.yaml]\nconfigurations: [names.yaml]\nnamePrefix: b-\n" +
			"configMapGenerator: [{name: settings, literals: [a=b]}]\n",
		"overlay/kustomization.yaml": "resources: [../base]\nnamePrefix: o-\nnamespace: prod\n",
	}
	migrated := tryBerth(t, zonedObjects, "migrate", "-").shows(t, 0).stdout
	want := sources.with("base/objects.yaml", migrated).build(t, "overlay").
		shows(t, 0, "name: o-b-ssd-a\n", "storageClassName: o-b-ssd-b\n", "storageClassName: o-b-ssd\n", "      name: o-b-settings-").stdout

	for _, layers := range [][]string{{"base"}, {"overlay"}, {"base", "overlay"}} {
		p := sources
		for _, layer := range layers {
			p = p.with(layer+"/kustomization.yaml", p[layer+"/kustomization.yaml"]+transform)
		}
		if got := p.build(t, "overlay").shows(t, 0).stdout; got != want {
			t.Errorf("in %s the build is:\n%s\nwant:\n%s", layers, got, want)
		}
	}

	failing := sources.with("base/kustomization.yaml", sources["base/kustomization.yaml"]+transform).
		with("base/objects.yaml", strings.Replace(zonedObjects, "values: [b]", "values: [c]", 1))
	if out := failing.build(t, "overlay").shows(t, 1, "error: M3DBCluster b-db"); out.stdout != "" {
		t.Errorf("a failed build printed:\n%s", out.stdout)
	}
}

func TestFunctionOnFiles(t *testing.T) {
	t.Parallel()
	dir := project{"objects.yaml": "# The class\n" + zonedObjects}.write(t)
	withFunction(t, "fn", "run", dir, "--enable-exec", "--exec-path", berthPath(t), "--", "splitClasses=ssd").shows(t, 0, "objects.yaml: ")
	migrated := readFile(t, filepath.Join(dir, "objects.yaml"))
	outcome{stdout: migrated}.shows(t, 0, "# The class", "name: ssd-a", "storageClassName: ssd-b")

	// Here the answer is saved, so a Check must not give a validator's.
	must(t, os.WriteFile(filepath.Join(dir, "check.yaml"), []byte(exampleIn(t, "function.md")["check.yaml"]), 0o644))
	withFunction(t, "fn", "run", dir, "--enable-exec").shows(t, 0, "0 errors; ")
	if after := readFile(t, filepath.Join(dir, "objects.yaml")); after != migrated {
		t.Errorf("a Check changed the file to:\n%s", after)
	}
}

// A patch's string replaces the base's, and so must the map that it becomes.
func TestFunctionOnFilesRewritesPatches(t *testing.T) {
	t.Parallel()
	che := exampleIn(t, "function.md")["checluster.yaml"]
	const header = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
	sources := project{
		"base/kustomization.yaml": header + "resources: [che.yaml, db.yaml]\n", "base/che.yaml": "# Che\n" + che, "base/db.yaml": zonedObjects,
		"prod/kustomization.yaml": header + "resources: [../base]\npatches: [{path: che.yaml}, {path: db.yaml}]\n",
		"prod/che.yaml":           strings.Replace(che, "pool=ide", "team=prod", 1),
		"prod/db.yaml":            "apiVersion: operator.m3db.io/v1alpha1\nkind: M3DBCluster\nmetadata: {name: db}\nspec: {numberOfShards: 8}\n",
		"test/kustomization.yaml": header + "resources: [../base]\npatches:\n- target: {kind: CheCluster}\n  patch: |\n" +
			"    - {op: remove, path: /spec/components/cheServer/extraProperties/CHE_WORKSPACE_POD_NODE__SELECTOR}\n",
	}
	direct := sources.write(t)
	berth(t, "migrate", "--write", direct)
	for runner, migrate := range map[string]func(dir string) outcome{
		"kustomize": func(dir string) outcome {
			return withFunction(t, "fn", "run", dir, "--enable-exec", "--exec-path", berthPath(t))
		},
		"kpt": func(dir string) outcome {
			return run(t, "", program(t, "kpt"), "fn", "eval", dir, "--exec", berthPath(t))
		},
	} {
		dir := sources.write(t)
		migrate(dir).shows(t, 0)
		outcome{stdout: readFile(t, filepath.Join(dir, "base/che.yaml"))}.shows(t, 0, "# Che\n", "nodeSelector")
		for _, overlay := range []string{"base", "prod", "test"} {
			want := withFunction(t, "build", filepath.Join(direct, overlay)).shows(t, 0, "storageClassName: ssd-a").stdout
			if got := withFunction(t, "build", filepath.Join(dir, overlay)).shows(t, 0).stdout; got != want {
				t.Errorf("after %s, %s builds:\n%s\nwant:\n%s", runner, overlay, got, want)
			}
		}
	}
}

func TestFunctionLeavesNoClassNameDangling(t *testing.T) {
	t.Parallel()
	sources := project{
		"base/objects.yaml": zonedObjects, "base/split.yaml": splitConfig,
		"base/kustomization.yaml":    "resources: [objects.yaml]\ntransformers: [split.yaml]\n",
		"overlay/kustomization.yaml": "resources: [../base]\nnamePrefix: o-\n",
	}
	refusal := sources.build(t, "overlay").shows(t, 1, "overlay ../overlay renames class").stderr

	// The advice works as it stands.
	advice := regexp.MustCompile(`(?s) +nameReference:\n.*?path: \S+\n`).FindString(refusal)
	sources.with("base/names.yaml", advice).with("base/kustomization.yaml", sources["base/kustomization.yaml"]+"configurations: [names.yaml]\n").
		build(t, "overlay").shows(t, 0, "name: o-ssd-a\n", "storageClassName: o-ssd-a\n")
}

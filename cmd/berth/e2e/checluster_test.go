//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

func TestCheClustersAreAccepted(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("checluster-7.121.0.yaml")

	t.Run("golden", func(t *testing.T) {
		goldens, versions := os.DirFS(filepath.Join(root, "golden")), map[string]int{}
		must(t, fs.WalkDir(goldens, ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() || d.Name() == "findings.txt" || isKustomizePatch(name) {
				return err
			}
			input, _ := os.ReadFile(filepath.Join(root, "fixtures", name)) // stdout.txt has none
			unchanged, _ := cheClusters(string(input))
			output, err := cheClusters(readFile(t, filepath.Join(root, "golden", name)))
			if err != nil && d.Name() != "stdout.txt" { // which may be a diff or a runbook
				t.Errorf("%s: %v", name, err)
			}
			for _, object := range output {
				if slices.Contains(unchanged, object) {
					continue // such as one that --keep-going left alone
				}
				versions[regexp.MustCompile(`org.eclipse.che/(v.)`).FindStringSubmatch(object)[1]]++
				if err := c.in(t).dryRun(object); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
			return nil
		}))
		if t.Logf("tried %v", versions); versions["v1"] == 0 || versions["v2"] == 0 {
			t.Error("the golden files should have both versions")
		}
	})

	// Between them these inputs set every field of v1.
	t.Run("every field", func(t *testing.T) {
		for _, name := range []string{"components", "dropped", "legacy-properties", "minimal", "networking", "side-effects-and-status", "workspaces"} {
			for _, platform := range []string{"kubernetes", "openshift"} {
				objects, err := cheClusters(berth(t, "migrate", "--to=v2", "--platform="+platform, testdata(t, "v1-to-v2/"+name+".v1.yaml")))
				must(t, err)
				if err := c.in(t).dryRun(objects[0]); err != nil {
					t.Errorf("%s on %s: %v", name, platform, err)
				}
			}
		}
	})

	t.Run("the schema rule agrees", func(t *testing.T) {
		for spec, valid := range map[string]bool{
			`{devEnvironments: {defaultEditor: null, nodeSelector: {a: null}}}`:                          true,
			`{devEnvironments: {containerBuildConfiguration: {}, startTimeoutSeconds: 1e3}}`:             true,
			`{components: {cheServer: {deployment: {containers: [{resources: {limits: {cpu: 1}}}]}}}}`:   true,
			`{components: {cheServer: {deployment: {containers: [{resources: {limits: {cpu: 0.5}}}]}}}}`: false,
			`{components: {cheServer: {deployment: {containers: [{resources: {requests: {cpu: 1}}}]}}}}`: false,
			`{devEnvironments: {nodeSelector: {gpu: yes}}}`:                                              false,
			`{devEnvironments: {tolerations: [null]}}`:                                                   false,
			`{devEnvironments: {imagePullPolicy: ""}}`:                                                   false,
			`{devEnvironments: {startTimeoutSeconds: 0}}`:                                                false,
			`{devEnvironments: {defaultNamespace: {template: shared}}}`:                                  false,
			`{gitServices: {github: [{endpoint: e}]}}`:                                                   false,
		} {
			object := "apiVersion: org.eclipse.che/v2\nkind: CheCluster\nmetadata: {name: che}\nspec: " + spec
			if err := c.in(t).dryRun(object); (err == nil) != valid {
				t.Errorf("%s: the API server says %v", spec, err)
			}
			for _, with := range [][]string{nil, {"--with", shared(t, "crds/checluster-7.121.0.yaml")}} {
				if out := tryBerth(t, object, append([]string{"check", "-"}, with...)...); strings.Contains(out.stdout, "[schema]") == valid {
					t.Errorf("%s: berth %v says %s%s", spec, with, out.stdout, out.stderr)
				}
			}
		}
	})
}

// Whatever berth writes for an old release, that release's CRD keeps.
func TestV1SuitsTheNamedRelease(t *testing.T) {
	t.Parallel()
	input := filepath.Join(root, "fixtures", "che-properties/every-v1", "checluster.yaml")
	for _, release := range []string{"7.42", "7.43"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			c := startAPIServer(t)
			c.installCRD("checluster-" + release + ".0.yaml")
			objects, err := cheClusters(berth(t, "migrate", "--che-release="+release, input))
			must(t, err)
			must(t, c.dryRun(objects[0]))
			newest, err := cheClusters(berth(t, "migrate", input))
			must(t, err)
			if c.dryRun(newest[0]) == nil {
				t.Error("the CRD also takes the result for the newest release, so this test proves nothing")
			}
		})
	}
}

// cheClusters returns the whole CheClusters in text, as JSON that can be
// created in any namespace.
func cheClusters(text string) (found []string, err error) {
	var collect func(value any)
	collect = func(value any) {
		fields, _ := value.(map[string]any)
		items, _ := fields["items"].([]any)
		for _, item := range items {
			collect(item)
		}
		if o := (unstructured.Unstructured{Object: fields}); o.GetKind() == "CheCluster" && o.GetAPIVersion() != "" && o.GetName() != "" {
			o.SetNamespace("")
			o.SetResourceVersion("")
			data, _ := o.MarshalJSON() // it was JSON a moment ago
			found = append(found, string(data))
		}
	}
	if !strings.Contains(text, "CheCluster") {
		return nil, nil
	}
	for decoder := kyaml.NewYAMLOrJSONDecoder(strings.NewReader(strings.TrimPrefix(text, "\ufeff")), 4096); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, fmt.Errorf("kubectl cannot read it: %w", err)
		}
		collect(value)
	}
}

// isKustomizePatch reports whether a kustomization above a file of a case lists it as a patch.
func isKustomizePatch(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		var k types.Kustomization
		data, _ := os.ReadFile(filepath.Join(root, "fixtures", dir, "kustomization.yaml"))
		_ = yaml.Unmarshal(data, &k) // no kustomization, no patches
		if slices.ContainsFunc(k.Patches, func(p types.Patch) bool { return path.Join(dir, p.Path) == name }) ||
			slices.ContainsFunc(k.PatchesStrategicMerge, func(p types.PatchStrategicMerge) bool { return path.Join(dir, string(p)) == name }) { //nolint:staticcheck // users still write it
			return true
		}
	}
	return false
}

// The conversion leaves two steps to the user, and gives a command for each.
func TestV2CommandsRun(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.kubectl("create", "namespace", "tools")
	c.kubectl("-n", "tools", "create", "configmap", "company-roots")
	findings := tryBerth(t, "", "migrate", "--to=v2", "--platform=openshift", filepath.Join(root, "fixtures/che-v2/openshift-export/export.yaml")).stderr
	for _, command := range regexp.MustCompile(`run: (kubectl .*)`).FindAllStringSubmatch(findings, -1) {
		out := run(t, "", program(t, "env"), "KUBECONFIG="+c.path("kubeconfig"), "KUBECACHEDIR="+c.scratch,
			"PROXY_USER=u", "PROXY_PASSWORD=a b", "sh", "-c", command[1])
		if out.code != 0 {
			t.Errorf("%s: %s", command[1], out.stderr)
		}
	}
	got := c.kubectl("-n", "tools", "get", "secrets,configmaps", "-l", "app.kubernetes.io/part-of=che.eclipse.org",
		`-o=jsonpath={range .items[*]}{.metadata.name}:{.data.password}{.metadata.labels.app\.kubernetes\.io/component} {end}`)
	if want := "proxy-credentials:YSBi company-roots:ca-bundle "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

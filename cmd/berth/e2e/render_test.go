//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// objectsIn returns the objects of a stream in one form and order, less the Secrets and what Flux marks its own with.
func objectsIn(t *testing.T, stream string, keep func(document string) bool) (objects []string) {
	t.Helper()
	for document := range strings.SplitSeq("\n"+stream, "\n---\n") {
		var o unstructured.Unstructured
		must(t, yaml.Unmarshal([]byte(document), &o.Object))
		if o.Object == nil || o.GetKind() == "Secret" || keep != nil && !keep(document) {
			continue
		}
		labels := o.GetLabels()
		delete(labels, "kustomize.toolkit.fluxcd.io/name")
		delete(labels, "kustomize.toolkit.fluxcd.io/namespace")
		if len(labels) == 0 {
			labels = nil
		}
		o.SetLabels(labels)
		text, err := yaml.Marshal(o.Object)
		must(t, err)
		objects = append(objects, string(text))
	}
	slices.Sort(objects)
	return objects
}

// mustRenderAs compares one release of berth render with the output of the real tool.
func mustRenderAs(t *testing.T, rendered, release string, real outcome) {
	t.Helper()
	got := objectsIn(t, rendered, func(document string) bool { return strings.Contains(document, "# Release: "+release) })
	if want := objectsIn(t, real.stdout, nil); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("berth renders %s as\n%s\nwant\n%s\n%s", release, strings.Join(got, "---\n"), strings.Join(want, "---\n"), real.stderr)
	}
}

func copyOfBuilds(t *testing.T) string {
	t.Helper()
	repo := t.TempDir()
	must(t, os.CopyFS(repo, os.DirFS(testdata(t, "builds"))))
	must(t, os.Mkdir(filepath.Join(repo, ".git"), 0o755))
	return repo
}

func TestRenderEqualsKustomizeBuild(t *testing.T) {
	t.Parallel()
	repo := copyOfBuilds(t)
	must(t, os.RemoveAll(filepath.Join(repo, "clusters")))
	must(t, os.CopyFS(filepath.Join(repo, "gitops"), os.DirFS(testdata(t, "gitops-repo"))))
	for _, overlay := range []string{"apps/prod", "apps/old", "gitops/che/overlays/staging"} {
		dir := filepath.Join(repo, overlay)
		mustRenderAs(t, berth(t, "render", dir), "overlay "+dir+"\n", run(t, "", program(t, "kustomize"), "build", dir))
	}
}

func TestRenderEqualsFluxBuild(t *testing.T) {
	t.Parallel()
	repo := copyOfBuilds(t)
	rendered := berth(t, "render", filepath.Join(repo, "clusters", "prod"))
	for name, path := range map[string]string{"apps": "apps/prod", "folder": "folder"} {
		file := filepath.Join(repo, "clusters", "prod", name+".yaml")
		// With --dry-run it asks no cluster, and the kubeconfig names none.
		built := run(t, "", program(t, "flux"), "build", "kustomization", name, "--dry-run", "--kubeconfig", os.DevNull,
			"--path", filepath.Join(repo, path), "--kustomization-file", file)
		mustRenderAs(t, rendered, "Flux Kustomization flux-system/"+name+" ", built)
	}
}

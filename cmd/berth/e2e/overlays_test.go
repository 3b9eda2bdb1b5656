//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestMigratedOverlaysBuildWithTheirOwnPlacement(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	must(t, os.CopyFS(repo, os.DirFS(testdata(t, "gitops-repo"))))
	berth(t, "migrate", "--write", "--prefer", "typed", repo)

	type placement struct {
		NodeSelector map[string]string
		Tolerations  []corev1.Toleration
	}
	seconds := int64(120)
	for overlay, want := range map[string]placement{
		"staging": {NodeSelector: map[string]string{"spot": "true", "preemptible": "yes", "generation": "5"}},
		"prod": {
			NodeSelector: map[string]string{"pool": "workspaces-prod", "topology.kubernetes.io/zone": "${PRIMARY_ZONE}"},
			Tolerations: []corev1.Toleration{
				{Key: "dedicated", Operator: "Equal", Value: "che-prod", Effect: "NoSchedule"},
				{Key: "node.kubernetes.io/unreachable", Operator: "Exists", Effect: "NoExecute", TolerationSeconds: &seconds},
			},
		},
	} {
		built := run(t, "", program(t, "kustomize"), "build", filepath.Join(repo, "che", "overlays", overlay))
		var cluster struct {
			Spec struct{ DevEnvironments placement }
		}
		for doc := range strings.SplitSeq(built.stdout, "\n---\n") {
			if strings.Contains(doc, "\nkind: CheCluster\n") {
				must(t, yaml.Unmarshal([]byte(doc), &cluster))
				if strings.Contains(doc, "CHE_WORKSPACE_POD_") {
					t.Errorf("%s still has a legacy property:\n%s", overlay, doc)
				}
			}
		}
		if got := cluster.Spec.DevEnvironments; !reflect.DeepEqual(got, want) {
			t.Errorf("%s builds %+v, want %+v\n%s", overlay, got, want, built.stderr)
		}
	}
}

package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// load returns the cluster of some manifests and an export, with the objects of the manifests.
func load(t *testing.T, manifests, export string) (*cluster.Snapshot, []*manifest.Object) {
	t.Helper()
	files := []*manifest.File{
		{Name: "app.yaml", Path: "app.yaml", Data: []byte(manifests), Role: manifest.Subject},
		{Name: "export.yaml", Path: "export.yaml", Data: []byte(export + "---\n"), Role: manifest.Context},
	}
	manifest.Read(files...)
	for _, f := range files {
		if len(f.Errors) > 0 {
			t.Fatalf("%+v in:\n%s", f.Errors, f.Data)
		}
	}
	return cluster.New(rule.NewIndex(files)), files[0].Objects()
}

// object takes the members of metadata, and those of the object itself.
func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, kind, metadata, rest)
}

func pod(spec string) string {
	return object("v1", "Pod", "name: p, namespace: shop", "spec: {"+spec+"}")
}

func node(name, labels, spec string) string {
	return object("v1", "Node", "name: "+name+", labels: {"+labels+"}", "spec: {"+spec+"}")
}

func class(metadata, provisioner, rest string) string {
	return object("storage.k8s.io/v1", "StorageClass", metadata, "provisioner: "+provisioner+"\n"+rest)
}

func nodePool(name, template string) string {
	return object("karpenter.sh/v1", "NodePool", "name: "+name, "spec: {template: {"+template+"}}")
}

func allowed(key, values string) string {
	return "allowedTopologies: [{matchLabelExpressions: [{key: " + key + ", values: [" + values + "]}]}]\n"
}

const (
	zone  = corev1.LabelTopologyZone
	ebs   = "ebs.csi.aws.com"
	waits = "volumeBindingMode: WaitForFirstConsumer\n"
)

// zonedNodes are named after their zones.
var zonedNodes = node("a", zone+": a", "") + node("b", zone+": b", "") + node("c", zone+": c", "")

func podsOf(s *cluster.Snapshot, o *manifest.Object) *workload.PodSet {
	return workload.Readers{workload.BuiltIn}.Read(s.Index, o)[0]
}

func term(t *testing.T, members string) (term corev1.NodeSelectorTerm) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+members+"}"), &term); err != nil {
		t.Fatal(err)
	}
	return term
}

// namesOf lists a set of candidates, sorted.
func namesOf(c *cluster.Candidates, set cluster.Set) string {
	return strings.Join(slices.Sorted(slices.Values(c.Names(set))), " ")
}

// trueOnes lists the names that are true, sorted.
func trueOnes(facts map[string]bool) string {
	var names []string
	for name, holds := range facts {
		if holds {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

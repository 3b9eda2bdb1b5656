package devworkspace_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/che/devworkspace"
	"github.com/berth/berth/convert/internal/testfiles"
	"github.com/berth/berth/convert/internal/workload"
)

// The recordings are what the real DevWorkspace Operator and che-operator made of these files.
var recordedInput = []string{
	"devworkspace-deployments/devworkspaces.yaml", "devworkspace-deployments/generated.yaml", "devworkspace-deployments/team.yaml",
	"devworkspace-deployments/edge.yaml", "devworkspace-deployments/nodes.yaml", "che-namespaces/namespaces.yaml",
}

func recorded(t *testing.T, names ...string) (files []convert.File) {
	t.Helper()
	for _, name := range names {
		files = append(files, convert.File{Name: filepath.Base(name), Data: []byte(testfiles.Read(t, testfiles.Upstream(t, "recorded/"+name)))})
	}
	return files
}

func indexOf(given []convert.File) *rule.Index {
	var files []*manifest.File
	for _, f := range given {
		files = append(files, &manifest.File{Name: f.Name, Path: f.Name, Data: f.Data})
	}
	manifest.Read(files...)
	return rule.NewIndex(files)
}

func podOf(t *testing.T, x *rule.Index, namespace, name string) *workload.PodSet {
	t.Helper()
	for _, o := range x.All(che.DevWorkspace) {
		if o.Namespace == namespace && o.Name == name {
			return devworkspace.Pods.Read(x, o)[0]
		}
	}
	t.Fatalf("there is no DevWorkspace %s/%s", namespace, name)
	return nil
}

func expectPod(t *testing.T, p *workload.PodSet, recorded *manifest.Node) {
	t.Helper()
	var want, got corev1.PodSpec
	if err := recorded.Decode(&want); err != nil {
		t.Fatal(err)
	}
	for _, a := range p.NodeAffinity {
		got.NodeSelector = map[string]string{}
		for _, r := range a.Value[0].MatchExpressions {
			got.NodeSelector[r.Key] = r.Values[0]
		}
	}
	got.Tolerations = append(got.Tolerations, p.Tolerations.Value...)
	if !reflect.DeepEqual(got.NodeSelector, want.NodeSelector) || !reflect.DeepEqual(got.Tolerations, want.Tolerations) {
		t.Errorf("%s: got %v and %v, want %v and %v", p.Object, got.NodeSelector, got.Tolerations, want.NodeSelector, want.Tolerations)
	}
	if class := recorded.Get("runtimeClassName").Text(); p.RuntimeClass.Value != class {
		t.Errorf("%s: the runtime class is %q, want %q", p.Object, p.RuntimeClass.Value, class)
	}
}

func TestPodsAreThoseOfTheOperator(t *testing.T) {
	deployments := indexOf(recorded(t, "devworkspace-deployments/deployments.yaml")).All()
	if len(deployments) < 14 {
		t.Fatalf("only %d Deployments were read", len(deployments))
	}
	for _, config := range []string{"che-namespaces/checluster.yaml", "che-namespaces/devworkspaceoperatorconfig.yaml"} {
		x := indexOf(recorded(t, append(recordedInput, config)...))
		for _, d := range deployments {
			_, name, _ := workload.Controller(d)
			expectPod(t, podOf(t, x, d.Namespace, name), d.Root.Get("spec", "template", "spec"))
		}
		claim := indexOf(recorded(t, "devworkspace-deployments/claims.yaml")).All()[0]
		if got := podOf(t, x, claim.Namespace, "w").Templates[0].Class; got != claim.Root.Get("spec", "storageClassName").Text() {
			t.Errorf("with %s the class is %q", config, got)
		}
	}
}

func TestRuntimeClassIsThatOfTheOperator(t *testing.T) {
	x := indexOf(recorded(t, append(recordedInput, "che-runtime-class/input.yaml")...))
	made := indexOf(recorded(t, "che-runtime-class/workspace.yaml"))
	p := podOf(t, x, "alice-che", "w")
	expectPod(t, p, made.All(manifest.Kind{Group: "apps", Name: "Deployment"})[0].Root.Get("spec", "template", "spec"))

	admitted := workload.TolerationsAt(made.All(manifest.Kind{Name: "Pod"})[0], che.Spec("tolerations")).Value
	if own := admitted[len(admitted)-1]; !slices.Contains(cluster.New(x).Admit(p).AddedTolerations, own) {
		t.Errorf("admission does not add %v", own)
	}
}

func TestWorkspacesFailAsUnderTheOperator(t *testing.T) {
	in := convert.Input{Files: recorded(t, append(recordedInput, "che-namespaces/checluster.yaml")...)}
	for line := range strings.Lines(string(recorded(t, "devworkspace-deployments/dwo.out")[0].Data)) {
		id, outcome, _ := strings.Cut(strings.TrimSpace(line), ": ")
		namespace, name, _ := strings.Cut(id, "/")
		e, err := convert.Explain(in, convert.ObjectRef{Kind: "dw", Namespace: namespace, Name: name})
		if err != nil {
			t.Fatal(err)
		}
		if e.Failed() != (outcome != "<nil>") {
			t.Errorf("%s: the operator said %s, and berth %+v", id, outcome, e.Findings)
		}
	}
}

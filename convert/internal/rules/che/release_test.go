package che

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/testfiles"
)

func TestParseRelease(t *testing.T) {
	for text, want := range map[string]string{
		"7.60": "Che 7.60", "7.100.1": "Che 7.100", "3.1": "Dev Spaces 3.1 (Che 7.50)", "3.10.2": "Dev Spaces 3.10 (Che 7.77)",
		"3.18": "Dev Spaces 3.18 (some Che after 7.92)", "2.15": "CodeReady Workspaces 2.15 (Che 7.42)",
		"2.4": "CodeReady Workspaces 2.4 (some Che before 7.34)", "2.16": "", "8.1": "", "7": "", "latest": "",
	} {
		if r, ok := ParseRelease(text); r.Name != want || ok != (want != "") {
			t.Errorf("%s is %q, %v; want %q", text, r.Name, ok, want)
		}
	}
}

func TestOnlyAReleaseThatIsSurelyOlderLacksAField(t *testing.T) {
	for _, c := range []struct {
		release, field string
		lacks          bool
	}{
		{"7.91", "devEnvironments.runtimeClassName", true},
		{"7.92", "devEnvironments.runtimeClassName", false},
		{"3.16", "components.dashboard.deployment.nodeSelector", true},
		{"7.51", "components.cheServer.deployment.containers[0].env[1].name", true},
		{"3.18", "networking.networkPolicy", false},
		{"2.4", "server.cheClusterRoles", false},
		{"2.4", "server.workspacePodNodeSelector", true},
		{"", "networking.networkPolicy", false},
	} {
		if r, _ := ParseRelease(c.release); r.Lacks(Spec(c.field)) != c.lacks {
			t.Errorf("%s lacks %s: want %v", c.release, c.field, c.lacks)
		}
	}
}

func upstreamObject(t *testing.T, name string) *manifest.Object {
	f := &manifest.File{Data: []byte(testfiles.Read(t, testfiles.Upstream(t, name)))}
	manifest.Read(f)
	return f.Objects()[0]
}

func v1Spec(t *testing.T, release int) *manifest.Node {
	crd := upstreamObject(t, fmt.Sprintf("crds/checluster-7.%d.0.yaml", release))
	return crd.Root.Get("spec", "versions").Items()[0].Get("schema", "openAPIV3Schema", "properties", "spec")
}

func TestTheOperatorsSamplesShowTheirEngine(t *testing.T) {
	for _, release := range []int{20, 30, 42, 121} {
		sample := Cluster{Object: upstreamObject(t, fmt.Sprintf("v1-to-v2/sample-7.%d.0.v1.yaml", release)), Layout: V1}
		if got := sample.Release(Release{}); got.HasOldEngine() != (release <= LastOldEngine) {
			t.Errorf("the sample of 7.%d shows %+v", release, got)
		}
	}
}

func TestWhatTheNextCRDIgnoresShowsTheOldEngine(t *testing.T) {
	for _, block := range v1Spec(t, LastOldEngine+1).Get("properties").Entries() {
		for _, e := range block.Value.Get("properties").Entries() {
			at := manifest.Path{"spec", block.Key, e.Key}
			// Dev Spaces still sets its flavor, and the CRD never marked the field of the claim job.
			want := strings.Contains(e.Value.Get("description").Text(), "flag is ignored") && e.Key != "cheFlavor" || e.Key == "preCreateSubPaths"
			if slices.ContainsFunc(oldEngineFields, at.Under) != want {
				t.Errorf("%s shows the old engine: want %v", at, want)
			}
		}
	}
}

// Of the fields of the newest v1, an old CRD has exactly those that the table gives it.
func TestNewFieldsAgreeWithTheCRDs(t *testing.T) {
	newest := v1Spec(t, NewestRelease)
	if newest.Get("properties", "server") == nil {
		t.Fatal("the first version is not v1")
	}
	for _, release := range []int{42, 43} {
		var compare func(newer, older *manifest.Node, at manifest.Path)
		compare = func(newer, older *manifest.Node, at manifest.Path) {
			if (older != nil) != (Since(at) <= release) {
				t.Errorf("7.%d has %s: %v", release, at, older != nil)
			}
			for _, e := range newer.Get("properties").Entries() {
				compare(e.Value, older.Get("properties", e.Key), at.Key(e.Key))
			}
		}
		compare(newest, v1Spec(t, release), manifest.Path{"spec"})
	}
}

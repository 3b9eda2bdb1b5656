package che

import (
	"fmt"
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

// Of the fields of the newest v1, an old CRD has exactly those that the table gives it.
func TestNewFieldsAgreeWithTheCRDs(t *testing.T) {
	v1Spec := func(release int) *manifest.Node {
		path := testfiles.Upstream(t, fmt.Sprintf("crds/checluster-7.%d.0.yaml", release))
		crd := &manifest.File{Data: []byte(testfiles.Read(t, path))}
		manifest.Read(crd)
		return crd.Objects()[0].Root.Get("spec", "versions").Items()[0].Get("schema", "openAPIV3Schema", "properties", "spec")
	}
	newest := v1Spec(NewestRelease)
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
		compare(newest, v1Spec(release), manifest.Path{"spec"})
	}
}

package generators

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-jsonnet/formatter"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// jsonnetRow is the part of a Provisioner that the library reads.
type jsonnetRow struct {
	Scope          Scope               `json:"scope,omitempty"`
	Scopes         []map[string]string `json:"scopes,omitempty"`
	ZoneKeys       []string            `json:"zoneKeys,omitempty"`
	TopologyKeys   []string            `json:"topologyKeys,omitempty"`
	ZoneParameters []string            `json:"zoneParameters,omitempty"`
	ZoneIDKey      string              `json:"zoneIDKey,omitempty"`
	ZoneSuffix     string              `json:"zoneSuffix,omitempty"`
	Strict         bool                `json:"strict,omitempty"`
	StorageZones   bool                `json:"storageZones,omitempty"`
}

func TestJsonnetTable(t *testing.T) {
	const path = "jsonnet/berth/internal/provisioners.libsonnet"
	rows := map[string]jsonnetRow{}
	for name, p := range provisioners {
		row := jsonnetRow{
			Scope: VolumeScope(&storagev1.StorageClass{Provisioner: name}), ZoneKeys: p.ZoneKeys, TopologyKeys: p.TopologyKeys,
			ZoneParameters: p.zoneParameters, ZoneIDKey: p.zoneIDKey, ZoneSuffix: p.zoneSuffix, StorageZones: p.StorageZones, Strict: p.strict,
		}
		for _, s := range p.scopes {
			row.Scopes = append(row.Scopes, map[string]string{"name": s.name, "match": string(s.match), "text": s.text, "scope": string(s.scope)})
		}
		rows[name] = row
	}
	data, err := json.MarshalIndent(map[string]any{"known": rows, "standardLabels": standardLabels}, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	const header = "// Code generated from generators/provisioners.go by \"make golden\". DO NOT EDIT.\n"
	want, err := formatter.Format(path, header+string(data), formatter.DefaultOptions())
	if err != nil {
		t.Fatal(err)
	}
	mustBeCurrent(t, path, want)
}

func TestReference(t *testing.T) {
	const path, markerEnd = "../docs/reference/storage-drivers.md", "from the code. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	scopes := map[Scope]string{
		ScopeUnknown: "not known", ScopeNode: "a node", ScopeZone: "a zone", ScopeAllowedZones: "several zones", ScopeRegion: "a region", ScopeCluster: "no zone",
	}
	matches := map[match]string{equals: "is", endsWith: "ends in", contains: "contains"}
	code := func(words []string) string {
		if len(words) == 0 {
			return ""
		}
		return "`" + strings.Join(words, "`<br>`") + "`"
	}
	var b strings.Builder
	b.WriteString("\n| Provisioner | A volume is tied to | Zone keys | Zone parameters | Keys that it reports | CSI driver |\n|---|---|---|---|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(provisioners)) {
		p := provisioners[name]
		scope := scopes[VolumeScope(&storagev1.StorageClass{Provisioner: name})]
		for _, s := range p.scopes {
			scope += fmt.Sprintf("<br>%s if `%s` %s `%s`", scopes[s.scope], s.name, matches[s.match], s.text)
		}
		reports := code(p.TopologyKeys)
		if p.anyKey {
			reports = "any key works"
		} else if p.someKeys != nil {
			reports = "at least " + code(p.someKeys)
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s | %s | %s |\n", name, scope, code(p.ZoneKeys), code(p.zoneParameters), reports, code(strings.Fields(p.CSIDriver)))
	}
	prose, _, _ := strings.Cut(string(page), markerEnd)
	mustBeCurrent(t, path, prose+markerEnd+b.String())
}

// mustBeCurrent compares a generated file with want. With UPDATE set, it writes it first.
func mustBeCurrent(t *testing.T, path, want string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date; run \"make golden\" (%v)", path, err)
	}
}

func TestProvisionersAreConsistent(t *testing.T) {
	for name, p := range provisioners {
		for _, key := range p.ZoneKeys {
			if StandardLabel(key) == "" || StandardLabel(key) != StandardLabel(p.ZoneKeys[0]) {
				t.Errorf("%s: %s does not mean the same as its other zone keys", name, key)
			}
			if p.TopologyKeys != nil && !p.Reports(key) {
				t.Errorf("%s does not report its zone key %s", name, key)
			}
		}
		if p.CSIDriver != "" && InTreeProvisioner(p.volumeSource) != name {
			t.Errorf("%s is not found by its volume source %q", name, p.volumeSource)
		}
		if p.BlockOnly && !IsDisk(name) {
			t.Errorf("the name %s is not taken for a disk's", name)
		}
	}
}

func TestVolumeScope(t *testing.T) {
	for _, c := range []struct {
		provisioner, parameter, value string
		mode                          corev1.PersistentVolumeAccessMode
		want                          Scope
	}{
		{provisioner: "example.com/disk", want: ScopeUnknown},
		{provisioner: "ebs.csi.eks.amazonaws.com", want: ScopeZone},
		{provisioner: "csi.hetzner.cloud", want: ScopeRegion},
		{provisioner: "local.csi.openebs.io", want: ScopeNode},
		{provisioner: "rancher.io/local-path", mode: corev1.ReadWriteOnce, want: ScopeNode},
		{provisioner: "rancher.io/local-path", mode: corev1.ReadWriteMany, want: ScopeCluster},
		{provisioner: "kubernetes.io/gce-pd", parameter: "Replication-Type", value: "Regional-PD", want: ScopeAllowedZones},
		{provisioner: "disk.csi.azure.com", parameter: "skuName", value: "Premium_ZRS", want: ScopeCluster},
		{provisioner: "disk.csi.azure.com", parameter: "skuName", value: "Premium_LRS", want: ScopeZone},
		{provisioner: "driver.longhorn.io", want: ScopeCluster},
		{provisioner: "driver.longhorn.io", parameter: "volumeTopology", value: "zonal", want: ScopeZone},
		{provisioner: "driver.longhorn.io", parameter: "strictTopology", value: "true", want: ScopeUnknown},
	} {
		class := &storagev1.StorageClass{Provisioner: c.provisioner, Parameters: map[string]string{c.parameter: c.value}}
		if got := VolumeScope(class, c.mode); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

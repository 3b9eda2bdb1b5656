package workload_test

import (
	"slices"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/workload"
)

func TestPlaces(t *testing.T) {
	shapes := []string{"selector", "required", "preferred", "tolerations", "topology key"}
	const term = "{matchExpressions: [{key: pool, operator: Exists}]}"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"values": {
			"hub: {nodeSelector: {pool: a, old: null}, tolerations: [{operator: Exists}]}\nprofiles: [{node_selector: {gpu: true}}]",
			[]string{"selector hub.nodeSelector of hub", "tolerations hub.tolerations of hub", "selector profiles[0].node_selector of profiles[0]"},
		},
		"affinity": {
			"kind: Thing\nspec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + term + "]}, " +
				"preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: " + term + "}]}}}",
			[]string{
				"required spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms of spec",
				"preferred spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution of spec",
			},
		},
		"terms as a selector": {"a: {nodeSelector: {nodeSelectorTerms: [" + term + "]}}", []string{"required a.nodeSelector.nodeSelectorTerms of a"}},
		"spread": {
			"a: {topologySpreadConstraints: [{topologyKey: zone, labelSelector: {matchLabels: {pool: a}}}]}",
			[]string{"topology key a.topologySpreadConstraints[0].topologyKey of a"},
		},
		"preferred alone": {
			"a: {b: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: " + term + "}]}}",
			[]string{"preferred a.b.preferredDuringSchedulingIgnoredDuringExecution of a.b"},
		},
		"alias":          {"a: &a {nodeSelector: {pool: a}}\nb: {c: {<<: *a}}", []string{"selector a.nodeSelector of a", "selector b.c.nodeSelector of b.c"}},
		"empty":          {text: "nodeSelector: {}\ntolerations: []\naffinity: {nodeAffinity: {}}"},
		"string":         {text: "kind: IPPool\nspec: {nodeSelector: all()}"},
		"label selector": {text: "kind: Policy\nspec: {nodeSelector: {matchLabels: {pool: a}}, selector: {pool: a}}"},
		"schema":         {text: "properties: {nodeSelector: {type: object, description: labels}}"},
		"status":         {text: "kind: Thing\nstatus: {nodeSelector: {pool: a}}"},
		"volume":         {text: "apiVersion: v1\nkind: PersistentVolume\nspec: {nodeAffinity: {required: {nodeSelectorTerms: [" + term + "]}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := &manifest.File{Name: "in.yaml", Data: []byte(c.text)}
			manifest.Read(f)
			var got []string
			for _, p := range workload.Search(f.Objects()[0]).Places {
				got = append(got, shapes[p.Shape]+" "+p.At.String()+" of "+p.Holder.String())
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

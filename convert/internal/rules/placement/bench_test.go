package placement

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/rule"
)

// largeCluster has 1,000 Nodes and 5,000 workloads, of which one in 50 has no node.
func largeCluster() map[string]string {
	var nodes, apps strings.Builder
	for i := range 1000 {
		labels := fmt.Sprintf("pool: p%d, %s: z%d, rack: r%d, kubernetes.io/os: linux", i%20, zone, i%3, i%97)
		nodes.WriteString(node(fmt.Sprint("n", i), labels, fmt.Sprintf("taints: [{key: pool, value: p%d, effect: NoSchedule}]", i%20)))
	}
	apps.WriteString(storageClass("disk", "ebs.csi.aws.com", waits+", "+allowed(zone, "z0, z1, z2")))
	for i := range 5000 {
		name, spec := fmt.Sprint("app", i), fmt.Sprintf("tolerations: [{key: pool, value: p%d}], nodeSelector: {pool: p%[1]d}, containers: [{name: app, image: app}], ", i%20)
		switch {
		case i%50 == 0:
			apps.WriteString(app("Deployment", name, "", spec+requires("{key: rack, operator: In, values: [none]}")))
		case i%4 == 0:
			apps.WriteString(app("Deployment", name, "", spec+requires(fmt.Sprintf("{key: %s, operator: NotIn, values: [n%d]}", host, i%1000))))
		case i%4 == 1:
			apps.WriteString(app("Deployment", name, "replicas: 3,", spec+apart(host, ownPods)))
		case i%4 == 2:
			apps.WriteString(app("StatefulSet", name, "replicas: 3, volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: disk}}],", spec+apart(zone, ownPods)))
		default:
			apps.WriteString(app("Deployment", name, recreate, spec+strings.Replace(mounts, "data", name, 1)) + claim(name, rwo, "storageClassName: disk"))
		}
	}
	return map[string]string{"apps.yaml": apps.String(), "with.yaml": nodes.String()}
}

func BenchmarkLargeCluster(b *testing.B) {
	files := largeCluster()
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			index(b, files)
		}
	})
	b.Run("check", func(b *testing.B) {
		x := index(b, files)
		for b.Loop() {
			if findings := rule.Run(Rule(readers), x, true); len(findings) != 100 {
				b.Fatalf("%d findings, want 100", len(findings))
			}
		}
	})
}

//go:build bench && unix

package main

import (
	"fmt"
	"strings"
)

func stream(n int, object func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString("---\n" + object(i))
	}
	return b.String()
}

func list(n int, object func(i int) string) string {
	var b strings.Builder
	b.WriteString("apiVersion: v1\nkind: List\nitems:\n")
	for i := range n {
		b.WriteString("- " + strings.ReplaceAll(strings.TrimSuffix(object(i), "\n"), "\n", "\n  ") + "\n")
	}
	return b.String()
}

// cheCluster is about 800 bytes. No two have the same selector or tolerations.
func cheCluster(i int) string {
	return fmt.Sprintf(`apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che-%[1]d
  namespace: team-%[1]d
  labels:
    app.kubernetes.io/part-of: developer-platform
spec:
  components:
    cheServer:
      logLevel: INFO
      extraProperties:
        # Keep workspaces off the system pool.
        CHE_WORKSPACE_POD_NODE__SELECTOR: "pool=workspaces-%[1]d,kubernetes.io/arch=amd64"
        CHE_WORKSPACE_POD_TOLERATIONS__JSON: '[{"key": "dedicated", "operator": "Equal", "value": "team-%[1]d", "effect": "NoSchedule"}]'
        CHE_OIDC_USERNAME__CLAIM: email
  devEnvironments:
    startTimeoutSeconds: 600
    secondsOfInactivityBeforeIdling: 1800
    storage:
      pvcStrategy: per-workspace
  networking:
    domain: che-%[1]d.example.com
    tlsSecretName: che-tls
`, i)
}

func mixed(i int) string {
	if i%300 == 0 {
		return cheCluster(i)
	}
	return []func(int) string{func(i int) string { return deployment(i, "") }, service, configMap}[i%3](i)
}

func deployment(i int, placement string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%[1]d
  namespace: shop-%[2]d
spec:
  replicas: 2
  selector:
    matchLabels:
      app: app-%[1]d
  template:
    metadata:
      labels:
        app: app-%[1]d
    spec:
%[3]s      containers:
      - name: app
        image: example.com/app:1.%[1]d
        ports:
        - containerPort: 8080
        env:
        - name: LOG_LEVEL
          value: info
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
`, i, i/50, placement)
}

func service(i int) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Service
metadata:
  name: app-%[1]d
  namespace: shop-%[2]d
spec:
  selector:
    app: app-%[1]d
  ports:
  - name: http
    port: 80
    targetPort: 8080
`, i, i/50)
}

func configMap(i int) string {
	return fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata:
  name: app-%[1]d
  namespace: shop-%[2]d
data:
  app.conf: |
    listen 8080
    upstream db-%[1]d:5432
    timeout 30s
`, i, i/50)
}

var zones = []string{"europe-west4-a", "europe-west4-b", "europe-west4-c"}

func classAndConsumer(class string) string {
	var groups strings.Builder
	for _, zone := range zones {
		fmt.Fprintf(&groups, `  - name: %[1]s
    numInstances: 1
    storageClassName: %[2]s
    nodeAffinityTerms:
    - key: topology.kubernetes.io/zone
      values:
      - %[1]s
`, zone, class)
	}
	return fmt.Sprintf(`apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata:
  name: metrics-%[1]s
spec:
  replicationFactor: 3
  numberOfShards: 256
  isolationGroups:
%[2]s  dataDirVolumeClaimTemplate:
    metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 100Gi
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: %[1]s
provisioner: kubernetes.io/gce-pd
reclaimPolicy: Retain
parameters:
  type: pd-ssd
allowedTopologies:
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values: [%[3]s]
`, class, groups.String(), strings.Join(zones, ", "))
}

const (
	pools = 20
	// One workload in this many asks for a pool that no node is in.
	strandedEvery = 100
)

func node(i int) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Node
metadata:
  name: node-%[1]d
  labels:
    kubernetes.io/hostname: node-%[1]d
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: %[2]s
    pool: pool-%[3]d
spec:
  taints:
  - key: dedicated
    value: pool-%[3]d
    effect: NoSchedule
`, i, zones[i%len(zones)], i%pools)
}

// placedWorkload differs from every other in its affinity, so no verdict can be reused.
func placedWorkload(i int) string {
	pool := i % pools
	if i%strandedEvery == 0 {
		pool = pools
	}
	return deployment(i, fmt.Sprintf(`      nodeSelector:
        pool: pool-%[1]d
      tolerations:
      - key: dedicated
        value: pool-%[1]d
        effect: NoSchedule
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values: [%[2]s]
              - key: kubernetes.io/hostname
                operator: NotIn
                values: [retired-%[3]d]
`, pool, zones[i%len(zones)], i))
}

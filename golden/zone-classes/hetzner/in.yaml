---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: hcloud
provisioner: csi.hetzner.cloud
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: hcloud-fsn1
provisioner: csi.hetzner.cloud
allowedTopologies:
- matchLabelExpressions:
  - key: csi.hetzner.cloud/location
    values:
    - fsn1
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: hcloud-hel1
provisioner: csi.hetzner.cloud
allowedTopologies:
- matchLabelExpressions:
  - key: csi.hetzner.cloud/location
    values:
    - hel1
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: hcloud-nbg1
provisioner: csi.hetzner.cloud
allowedTopologies:
- matchLabelExpressions:
  - key: csi.hetzner.cloud/location
    values:
    - nbg1
---
apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata: {name: m3, namespace: m3db}
spec:
  replicationFactor: 3
  dataDirVolumeClaimTemplate:
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: hcloud
      resources: {requests: {storage: 100Gi}}
  isolationGroups:
  - name: a
    numInstances: 1
    storageClassName: hcloud-fsn1
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [fsn1-dc14]}
  - name: b
    numInstances: 1
    storageClassName: hcloud-hel1
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [hel1-dc2]}
  - name: c
    numInstances: 1
    storageClassName: hcloud-nbg1
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [nbg1-dc3]}

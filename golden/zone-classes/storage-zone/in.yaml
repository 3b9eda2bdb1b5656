# The storage is in one zone, whose name no node has.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: shared
provisioner: cinder.csi.openstack.org
parameters:
  availability: ceph
---
# The pods show that this one is a zone of the nodes too.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: near
provisioner: cinder.csi.openstack.org
parameters:
  availability: az1
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: near-az1
provisioner: cinder.csi.openstack.org
parameters:
  availability: az1
allowedTopologies:
- matchLabelExpressions:
  - key: topology.cinder.csi.openstack.org/zone
    values:
    - az1
---
apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata: {name: m3}
spec:
  replicationFactor: 2
  dataDirVolumeClaimTemplate:
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 100Gi}}
  isolationGroups:
  - name: a
    numInstances: 1
    storageClassName: near-az1
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [az1]}
  - name: b
    numInstances: 1
    storageClassName: shared
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [az2]}

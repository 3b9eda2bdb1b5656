apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fast
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
allowedTopologies:
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values: [eu-west-1a, eu-west-1b]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fast-eu-west-1a
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
allowedTopologies:
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values: [eu-west-1a]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fast-eu-west-1b
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
allowedTopologies:
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values: [eu-west-1b]
---
apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata:
  name: metrics
spec:
  replicationFactor: 2
  numberOfShards: 64
  isolationGroups:
  - name: a
    numInstances: 1
    storageClassName: fast-eu-west-1a
    nodeAffinityTerms:
    - key: topology.kubernetes.io/zone
      values: [eu-west-1a]
  - name: b
    numInstances: 1
    storageClassName: fast-eu-west-1b
    nodeAffinityTerms:
    - key: topology.kubernetes.io/zone
      values: [eu-west-1b]
  dataDirVolumeClaimTemplate:
    metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 100Gi

apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3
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
  name: gp3-eu-west-1a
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
  name: gp3-eu-west-1b
provisioner: ebs.csi.aws.com
reclaimPolicy: Delete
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
  name: tsdb
  namespace: metrics
spec:
  replicationFactor: 2
  numberOfShards: 128
  isolationGroups:
    - name: group1
      numInstances: 1
      storageClassName: gp3-eu-west-1a
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1a]
    - name: group2
      numInstances: 1
      storageClassName: gp3-eu-west-1b
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1b]
  dataDirVolumeClaimTemplate:
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: gp3
      resources:
        requests:
          storage: 100Gi

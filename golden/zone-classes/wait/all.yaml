apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp2
provisioner: kubernetes.io/aws-ebs
volumeBindingMode: WaitForFirstConsumer
parameters:
  type: gp2
allowedTopologies:
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values:
    - eu-west-1a
    - eu-west-1b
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
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1a]
    - name: group2
      numInstances: 1
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1b]
  dataDirVolumeClaimTemplate:
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: gp2
      resources:
        requests:
          storage: 100Gi

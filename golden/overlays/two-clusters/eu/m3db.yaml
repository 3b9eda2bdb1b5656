apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata:
  name: tsdb
spec:
  replicationFactor: 2
  isolationGroups:
  - name: a
    numInstances: 1
    storageClassName: fast-eu-west-1a
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [eu-west-1a]}
  - name: b
    numInstances: 1
    storageClassName: fast-eu-west-1b
    nodeAffinityTerms:
    - {key: topology.kubernetes.io/zone, values: [eu-west-1b]}
  dataDirVolumeClaimTemplate:
    spec:
      storageClassName: fast

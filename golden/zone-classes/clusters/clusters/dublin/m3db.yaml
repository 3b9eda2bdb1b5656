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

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
      storageClassName: gp3-us-east-2a
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [us-east-2a]
    - name: group2
      numInstances: 1
      storageClassName: gp3-us-east-2b
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [us-east-2b]
  dataDirVolumeClaimTemplate:
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: gp3
      resources:
        requests:
          storage: 100Gi

apiVersion: v1
kind: List
items:
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: gp3
    annotations:
      storageclass.kubernetes.io/is-default-class: "true"
  provisioner: &p ebs.csi.aws.com
  reclaimPolicy: Retain
  parameters:
    type: gp3
    iops: "6000" # compaction needs them
  allowedTopologies:
    - matchLabelExpressions:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1a, eu-west-1b, eu-west-1c]
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: gp3-eu-west-1a
  provisioner: ebs.csi.aws.com
  reclaimPolicy: Retain
  parameters:
    type: gp3
    iops: "6000" # compaction needs them
  allowedTopologies:
    - matchLabelExpressions:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1a]
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: gp3-eu-west-1b
  provisioner: ebs.csi.aws.com
  reclaimPolicy: Retain
  parameters:
    type: gp3
    iops: "6000" # compaction needs them
  allowedTopologies:
    - matchLabelExpressions:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1b]
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: gp3-eu-west-1c
  provisioner: ebs.csi.aws.com
  reclaimPolicy: Retain
  parameters:
    type: gp3
    iops: "6000" # compaction needs them
  allowedTopologies:
    - matchLabelExpressions:
        - key: topology.kubernetes.io/zone
          values: [eu-west-1c]
- apiVersion: operator.m3db.io/v1alpha1
  kind: M3DBCluster
  metadata:
    name: tsdb
    namespace: metrics
  spec:
    replicationFactor: 3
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
        storageClassName: "gp3-eu-west-1b"
        nodeAffinityTerms:
          - key: topology.kubernetes.io/zone
            values: [eu-west-1b]
      - name: group3
        numInstances: 1
        storageClassName: gp3-eu-west-1c
        nodeAffinityTerms:
          - key: topology.kubernetes.io/zone
            values: [eu-west-1c]
    dataDirVolumeClaimTemplate:
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: gp3
        resources:
          requests:
            storage: 100Gi
- {apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {a: *p}}

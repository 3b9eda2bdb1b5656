apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: pd.csi.storage.gke.io
parameters:
  type: pd-balanced
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard-us-east1-b
provisioner: pd.csi.storage.gke.io
parameters:
  type: pd-balanced
allowedTopologies:
- matchLabelExpressions:
  - key: topology.gke.io/zone
    values:
    - us-east1-b
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard-us-east1-c
provisioner: pd.csi.storage.gke.io
parameters:
  type: pd-balanced
allowedTopologies:
- matchLabelExpressions:
  - key: topology.gke.io/zone
    values:
    - us-east1-c
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard-us-east1-d
provisioner: pd.csi.storage.gke.io
parameters:
  type: pd-balanced
allowedTopologies:
- matchLabelExpressions:
  - key: topology.gke.io/zone
    values:
    - us-east1-d
---
apiVersion: operator.m3db.io/v1alpha1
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
      storageClassName: standard-us-east1-d
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [us-east1-d]
    - name: group2
      numInstances: 1
      storageClassName: standard-us-east1-b
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [us-east1-b]
    - name: group3
      numInstances: 1
      storageClassName: standard-us-east1-c
      nodeAffinityTerms:
        - key: topology.kubernetes.io/zone
          values: [us-east1-c]
  dataDirVolumeClaimTemplate:
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 100Gi

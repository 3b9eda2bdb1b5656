apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: m3db}
objects:
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: ssd
  provisioner: pd.csi.storage.gke.io
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: ssd-us-central1-a
  provisioner: pd.csi.storage.gke.io
  allowedTopologies:
  - matchLabelExpressions:
    - key: topology.gke.io/zone
      values:
      - us-central1-a
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: ssd-us-central1-b
  provisioner: pd.csi.storage.gke.io
  allowedTopologies:
  - matchLabelExpressions:
    - key: topology.gke.io/zone
      values:
      - us-central1-b
- apiVersion: operator.m3db.io/v1alpha1
  kind: M3DBCluster
  metadata:
    name: ${NAME}
  spec:
    replicationFactor: 2
    isolationGroups:
    - name: a
      numInstances: 1
      storageClassName: ssd-us-central1-a
      nodeAffinityTerms:
      - {key: topology.kubernetes.io/zone, values: [us-central1-a]}
    - name: b
      numInstances: 1
      storageClassName: ssd-us-central1-b
      nodeAffinityTerms:
      - {key: topology.kubernetes.io/zone, values: [us-central1-b]}
    dataDirVolumeClaimTemplate:
      metadata: {name: data}
      spec:
        storageClassName: ssd
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
parameters:
- name: NAME

apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: pd.csi.storage.gke.io
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast-us-east1-a}
provisioner: pd.csi.storage.gke.io
allowedTopologies:
- matchLabelExpressions:
  - key: topology.gke.io/zone
    values:
    - us-east1-a
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast-us-east1-b}
provisioner: pd.csi.storage.gke.io
allowedTopologies:
- matchLabelExpressions:
  - key: topology.gke.io/zone
    values:
    - us-east1-b

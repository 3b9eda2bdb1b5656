apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      nodeSelector:
        kubernetes.io/os: null
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
reclaimPolicy: Retain

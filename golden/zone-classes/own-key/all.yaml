apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: san
provisioner: csi.example.com
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: san-hall-1
provisioner: csi.example.com
allowedTopologies:
- matchLabelExpressions:
  - key: example.com/hall
    values:
    - Hall_1
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: san-hall-2
provisioner: csi.example.com
allowedTopologies:
- matchLabelExpressions:
  - key: example.com/hall
    values:
    - Hall_2
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: db
spec:
  serviceName: ledger
  replicas: 1
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      nodeSelector:
        example.com/hall: Hall_2
      containers:
        - name: main
          image: registry.example.com/ledger:4
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: san-hall-2
        resources:
          requests:
            storage: 20Gi

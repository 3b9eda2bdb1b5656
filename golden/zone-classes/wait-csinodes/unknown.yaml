apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: san
provisioner: csi.example.com
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
- matchLabelExpressions:
  - {key: example.com/hall, values: [north, south]}

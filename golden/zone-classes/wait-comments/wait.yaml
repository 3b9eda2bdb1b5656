# Disks outlive their claims.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: kubernetes.io/aws-ebs
reclaimPolicy: Retain
parameters:
  type: gp3
  iops: "6000" # compaction needs them
volumeBindingMode: WaitForFirstConsumer # c3
# c1
allowedTopologies: # c2
- matchLabelExpressions:
  - key: topology.kubernetes.io/zone
    values:
    - a
    - b

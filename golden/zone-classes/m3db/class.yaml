# Disks outlive their claims.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: ebs.csi.aws.com
reclaimPolicy: Retain
parameters:
  type: gp3
  iops: "6000" # compaction needs them
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values: [eu-west-1a, eu-west-1b, eu-west-1c]
---
apiVersion: storage.k8s.io/v1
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
---
apiVersion: storage.k8s.io/v1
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
---
apiVersion: storage.k8s.io/v1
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

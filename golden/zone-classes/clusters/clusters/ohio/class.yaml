apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values: [us-east-2a, us-east-2b]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3-us-east-2a
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values: [us-east-2a]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3-us-east-2b
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values: [us-east-2b]

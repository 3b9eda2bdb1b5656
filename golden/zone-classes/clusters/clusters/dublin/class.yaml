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
        values: [eu-west-1a, eu-west-1b]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3-eu-west-1a
provisioner: ebs.csi.aws.com
parameters:
  type: gp3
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
parameters:
  type: gp3
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values: [eu-west-1b]

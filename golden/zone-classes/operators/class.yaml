apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd}
provisioner: ebs.csi.aws.com
parameters: {type: gp3}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd-eu-west-1a}
provisioner: ebs.csi.aws.com
parameters: {type: gp3}
allowedTopologies:
- matchLabelExpressions:
  - key: topology.ebs.csi.aws.com/zone
    values:
    - eu-west-1a
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd-eu-west-1b}
provisioner: ebs.csi.aws.com
parameters: {type: gp3}
allowedTopologies:
- matchLabelExpressions:
  - key: topology.ebs.csi.aws.com/zone
    values:
    - eu-west-1b
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd-eu-west-1c}
provisioner: ebs.csi.aws.com
parameters: {type: gp3}
allowedTopologies:
- matchLabelExpressions:
  - key: topology.ebs.csi.aws.com/zone
    values:
    - eu-west-1c

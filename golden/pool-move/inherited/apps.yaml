# Both roles inherit the selector, and each has tolerations of its own.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: etl}
spec:
  nodeSelector: {pool: new}
  driver:
    cores: 1
    tolerations:
    - key: new
      operator: Exists
      effect: NoSchedule
  executor:
    cores: 1
    tolerations:
    - key: new
      operator: Exists
      effect: NoSchedule
---
# Only the mons move, so only they tolerate the new taint.
apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: ceph}
spec:
  placement:
    all:
      tolerations: [{key: storage, operator: Exists}]
    mon:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions: [{key: pool, operator: In, values: [new]}]
      tolerations:
      - key: new
        operator: Exists
        effect: NoSchedule

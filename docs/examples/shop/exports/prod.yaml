apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: general-1
    labels: {pool: general}
- apiVersion: v1
  kind: Node
  metadata:
    name: fast-1
    labels: {pool: fast}
  spec:
    taints:
    - {key: dedicated, value: fast, effect: NoSchedule}

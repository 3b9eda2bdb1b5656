apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {pool: old}
  template:
    metadata:
      labels: {pool: old}
    spec:
      nodeSelector:
        # the cheap nodes
        "example.com/pool": 'new'   # since the move to EKS
        disk: ssd
      tolerations:
      - key: dedicated
        operator: Equal
        value: new
        effect: NoSchedule
      containers: [{name: c, image: example.invalid/c}]
---
apiVersion: v1
kind: Pod
metadata: {name: either}
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: pool
            operator: In
            values:
            - spare # when the first is full
          - {key: disk, operator: Exists}
        - matchExpressions:
          - key: example.com/pool
            operator: In
            values:
            - new
          - key: disk
            operator: Exists
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 10
        preference:
          matchExpressions:
          - {key: example.com/pool, operator: In, values: [new]}
  tolerations:
  - {key: dedicated, value: old, effect: NoSchedule}
  - key: dedicated
    operator: Equal
    value: new
    effect: NoSchedule
  containers: [{name: c, image: example.invalid/c}]
---
apiVersion: v1
kind: Pod
metadata: {name: elsewhere}
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - {key: pool, operator: NotIn, values: [old]}
          - key: example.com/pool
            operator: NotIn
            values:
            - new
  containers: [{name: c, image: example.invalid/c}]
---
apiVersion: v1
kind: Namespace
metadata:
  name: team
  annotations:
    controller.devfile.io/node-selector: '{"disk":"ssd","example.com/pool":"new"}'
    controller.devfile.io/pod-tolerations: '[{"key":"ide","operator":"Exists"},{"key":"dedicated","operator":"Equal","value":"new","effect":"NoSchedule"}]'
    openshift.io/node-selector: disk=ssd, example.com/pool=new
    scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key":"dedicated","operator":"Equal","value":"new","effect":"NoSchedule"}]'
---
apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata: {name: m3}
spec:
  isolationGroups:
  - name: a
    numInstances: 1
    nodeAffinityTerms: [{key: example.com/pool, values: [new]}]
  - name: b
    numInstances: 1
    nodeAffinityTerms: [{key: pool, values: [spare]}]
  tolerations:
  - key: dedicated
    operator: Equal
    value: new
    effect: NoSchedule
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: unknown}
spec:
  nodeSelector: {pool: old}
  speakers:
    nodeSelector:
      matchLabels: {pool: old}

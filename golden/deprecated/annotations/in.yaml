apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata:
      labels: {app: agent}
    spec:
      priorityClassName: system-node-critical
      containers: [{name: c, image: example.invalid/c}]
      # it runs on masters too
      tolerations:
      - key: node-role.kubernetes.io/master
        effect: NoSchedule
      - key: node-role.kubernetes.io/control-plane
        effect: NoSchedule
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/arch
                operator: NotIn
                values:
                - arm
---
apiVersion: v1
kind: Pod
metadata:
  name: batch
  annotations:
    karpenter.sh/do-not-disrupt: "true" # until it is done
    scheduler.alpha.kubernetes.io/critical-pod: ''
    scheduler.alpha.kubernetes.io/name: other
    scheduler.alpha.kubernetes.io/affinity: '{"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone", "namespaces": []}]}}'
spec:
  tolerations:
  - {key: karpenter.sh/disruption, value: disrupting, effect: NoSchedule}
  - key: karpenter.sh/disrupted
    operator: Exists
    effect: NoSchedule
  containers: [{name: c, image: example.invalid/c}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: c, image: example.invalid/c}]}
  volumeClaimTemplates:
  - metadata:
      name: data
      annotations: {volume.beta.kubernetes.io/storage-class: fast}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

---
apiVersion: apps/v1
kind: Deployment
metadata: {name: zone}
spec:
  replicas: 1
  selector: {matchLabels: {app: zone}}
  template:
    metadata: {labels: {app: zone}}
    spec:
      containers: [{name: c, image: example.invalid/c}]
      nodeSelector: {topology.kubernetes.io/zone: a}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: os}
spec:
  replicas: 1
  selector: {matchLabels: {app: os}}
  template:
    metadata: {labels: {app: os}}
    spec:
      containers: [{name: c, image: example.invalid/c}]
      nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, node.kubernetes.io/instance-type: m5.large}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: master}
spec:
  replicas: 1
  selector: {matchLabels: {app: master}}
  template:
    metadata: {labels: {app: master}}
    spec:
      containers: [{name: c, image: example.invalid/c}]
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations: [{key: node-role.kubernetes.io/master, effect: NoSchedule}, {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: karpenter}
spec:
  replicas: 1
  selector: {matchLabels: {app: karpenter}}
  template:
    metadata: {labels: {app: karpenter}}
    spec:
      containers: [{name: c, image: example.invalid/c}]
      nodeSelector: {karpenter.sh/provisioner-name: default}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  replicas: 1
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      containers: [{name: c, image: example.invalid/c}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: anti}
spec:
  replicas: 1
  selector: {matchLabels: {app: anti}}
  template:
    metadata: {labels: {app: anti}}
    spec:
      containers: [{name: c, image: example.invalid/c}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: anti}}}]}}

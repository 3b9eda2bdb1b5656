apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pending
  namespace: ml
spec:
  replicas: 3
  selector: {matchLabels: {app: pending}}
  template:
    metadata: {labels: {app: pending}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: pending}}}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stalls
  namespace: ml
spec:
  replicas: 2
  selector: {matchLabels: {app: stalls}}
  template:
    metadata: {labels: {app: stalls}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: stalls}}}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rolls
  namespace: ml
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {app: rolls}}
  template:
    metadata: {labels: {app: rolls}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: rolls}}}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shuns-others
  namespace: ml
spec:
  replicas: 3
  selector: {matchLabels: {app: shuns-others}}
  template:
    metadata: {labels: {app: shuns-others}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: stalls}}}
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}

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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: meets-its-successor
  namespace: ml
spec:
  replicas: 2
  selector: {matchLabels: {app: meets-its-successor}}
  template:
    metadata: {labels: {app: meets-its-successor}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: meets-its-successor}}, matchLabelKeys: [pod-template-hash]}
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
  name: held-by-volume
  namespace: ml
spec:
  replicas: 1
  selector: {matchLabels: {app: held-by-volume}}
  template:
    metadata: {labels: {app: held-by-volume}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: held-by-volume}}}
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
        - {name: scratch, persistentVolumeClaim: {claimName: scratch}}

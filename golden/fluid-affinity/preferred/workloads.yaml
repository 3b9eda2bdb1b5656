apiVersion: apps/v1
kind: Deployment
metadata:
  name: reader
  namespace: ml
spec:
  selector: {matchLabels: {app: reader}}
  template:
    metadata: {labels: {app: reader}}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 10
              preference:
                matchExpressions: [{key: cache, operator: In, values: [ssd]}]
            - weight: 100
              preference:
                matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - mem
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: injected
  namespace: ml
spec:
  selector: {matchLabels: {app: injected}}
  template:
    metadata: {labels: {app: injected, fuse.serverful.fluid.io/inject: "true"}}
    spec:
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: weights, persistentVolumeClaim: {claimName: weights}}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: topology.kubernetes.io/zone
                    operator: In
                    values:
                      - a
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: elsewhere
  namespace: ml
spec:
  selector: {matchLabels: {app: elsewhere}}
  template:
    metadata: {labels: {app: elsewhere}}
    spec:
      nodeSelector: {cache: none}
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}

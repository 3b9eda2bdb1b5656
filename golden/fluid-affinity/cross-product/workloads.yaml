apiVersion: apps/v1
kind: Deployment
metadata:
  name: teams
  namespace: ml
spec:
  selector: {matchLabels: {app: teams}}
  template:
    metadata: {labels: {app: teams}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: team, operator: In, values: [red]}
                  - key: cache
                    operator: In
                    values:
                      - ssd
              - matchExpressions:
                  - key: team
                    operator: In
                    values:
                      - red
                  - key: cache
                    operator: In
                    values:
                      - mem
              # blue pays for its own nodes
              - matchExpressions:
                  - {key: team, operator: In, values: [blue]}
                  - key: cache
                    operator: In
                    values:
                      - ssd
              - matchExpressions:
                  - key: team
                    operator: In
                    values:
                      - blue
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
  name: two-datasets
  namespace: ml
spec:
  selector: {matchLabels: {app: two-datasets}}
  template:
    metadata: {labels: {app: two-datasets}}
    spec:
      nodeSelector: {cache: mem}
      tolerations:
        - {key: spot, operator: Exists}
        - key: dedicated
          value: cache
          effect: NoSchedule
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
        - {name: weights, persistentVolumeClaim: {claimName: weights}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: gpus
                    operator: Gt
                    values:
                      - "1"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tolerates-all
  namespace: ml
spec:
  selector: {matchLabels: {app: tolerates-all}}
  template:
    metadata: {labels: {app: tolerates-all}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: weights, persistentVolumeClaim: {claimName: weights}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: gpus
                    operator: Gt
                    values:
                      - "1"

apiVersion: v1
kind: Pod
metadata:
  name: pod
  namespace: ml
spec:
  containers: [{name: main, image: example.com/app}]
  volumes:
    - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - key: cache
                operator: In
                values:
                  - ssd
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: deployment
  namespace: ml
spec:
  selector: {matchLabels: {app: deployment}}
  template:
    metadata: {labels: {app: deployment}}
    spec:
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: statefulset
  namespace: ml
spec:
  selector: {matchLabels: {app: statefulset}}
  template:
    metadata: {labels: {app: statefulset}}
    spec:
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: daemonset
  namespace: ml
spec:
  selector: {matchLabels: {app: daemonset}}
  template:
    metadata: {labels: {app: daemonset}}
    spec:
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: replicaset
  namespace: ml
spec:
  selector: {matchLabels: {app: replicaset}}
  template:
    metadata: {labels: {app: replicaset}}
    spec:
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
---
apiVersion: batch/v1
kind: Job
metadata:
  name: job
  namespace: ml
spec:
  template:
    metadata: {labels: {app: job}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: cronjob
  namespace: ml
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app: cronjob}}
        spec:
          restartPolicy: Never
          containers: [{name: main, image: example.com/app}]
          volumes:
            - {name: corpus, persistentVolumeClaim: {claimName: corpus}}
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - key: cache
                        operator: In
                        values:
                          - ssd
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: by-reference
  namespace: web
spec:
  selector: {matchLabels: {app: by-reference}}
  template:
    metadata: {labels: {app: by-reference}}
    spec:
      containers: [{name: main, image: example.com/app}]
      volumes:
        - {name: borrowed, persistentVolumeClaim: {claimName: borrowed}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: cache
                    operator: In
                    values:
                      - ssd

apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector:
        example.com/pool: new
        disk: ssd
      tolerations:
      - key: dedicated
        operator: Equal
        value: new
        effect: NoSchedule
      containers: [{name: c, image: example.invalid/c}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  selector: {matchLabels: {app: batch}}
  template:
    metadata: {labels: {app: batch}}
    spec:
      nodeSelector:
        pool: spare
      containers: [{name: c, image: example.invalid/c}]

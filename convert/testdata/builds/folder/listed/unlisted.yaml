apiVersion: apps/v1
kind: Deployment
metadata: {name: unlisted}
spec:
  selector: {matchLabels: {app: unlisted}}
  template:
    metadata: {labels: {app: unlisted}}
    spec:
      containers: [{name: c, image: app}]
      nodeSelector: {pool: general}

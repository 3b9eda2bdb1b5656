apiVersion: apps/v1
kind: Deployment
metadata: {name: deep}
spec:
  selector: {matchLabels: {app: deep}}
  template:
    metadata: {labels: {app: deep}}
    spec:
      containers: [{name: c, image: app}]
      nodeSelector: {pool: general}

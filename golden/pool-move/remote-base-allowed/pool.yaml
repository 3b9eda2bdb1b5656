apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      nodeSelector:
        team: new
      tolerations:
      - key: new
        operator: Exists
        effect: NoSchedule

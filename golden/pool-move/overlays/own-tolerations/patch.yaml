apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      tolerations:
      - {key: spot, operator: Exists}
      - key: dedicated
        operator: Equal
        value: new
        effect: NoSchedule

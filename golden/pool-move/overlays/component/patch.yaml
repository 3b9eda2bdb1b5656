apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  template:
    spec:
      nodeSelector:
        "example.com/pool": new # with web
        pool: null
      tolerations:
      - key: dedicated
        operator: Equal
        value: new
        effect: NoSchedule

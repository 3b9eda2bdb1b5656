apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      nodeSelector:
        pool: spare # not the old one here
        example.com/pool: null
      tolerations: null

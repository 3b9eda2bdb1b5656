apiVersion: v1
kind: ConfigMap
metadata: {name: vals, namespace: web}
data:
  values.yaml: |
    tag: ${TAG}
    nodeSelector:
      pool: new

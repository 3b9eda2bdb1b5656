apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: report, namespace: shop}
spec:
  driver: {cores: 1}
  executor:
    nodeSelector: {team: batch}
    tolerations:
    - key: batch
      operator: Exists
      effect: NoSchedule
    template:
      spec: {}

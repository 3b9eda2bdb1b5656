apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  devEnvironments:
    nodeSelector:
      pool: ide
      disk: ssd
    tolerations:
    - key: ide
      operator: Exists

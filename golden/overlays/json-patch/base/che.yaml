apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  devEnvironments:
    nodeSelector:
      pool: ide
      arch: amd64
    tolerations:
    - key: ide
      operator: Exists

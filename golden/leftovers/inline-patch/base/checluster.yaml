apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
  namespace: eclipse-che
spec:
  devEnvironments:
    nodeSelector:
      pool: ide
    tolerations:
    - key: ide

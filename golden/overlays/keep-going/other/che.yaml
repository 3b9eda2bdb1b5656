apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: other
spec:
  devEnvironments:
    nodeSelector:
      pool: other

apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  devEnvironments:
    nodeSelector:
      pool: base
      disk: ssd

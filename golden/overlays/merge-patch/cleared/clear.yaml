apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  devEnvironments:
    nodeSelector: null
    tolerations: null

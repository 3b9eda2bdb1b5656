apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  components:
    cheServer:
      logLevel: INFO
    metrics:
      enable: false
  devEnvironments:
    nodeSelector:
      pool: ide
  networking:
    domain: ide.example.com

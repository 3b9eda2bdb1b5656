apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: eclipse-che
  namespace: eclipse-che
spec:
  components:
    cheServer:
      logLevel: DEBUG # until the upgrade is over
    metrics:
      enable: true
  devEnvironments:
    # Overrides the old pool.
    nodeSelector:
      pool: ide
      zone: a

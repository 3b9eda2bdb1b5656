apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: ide
spec:
  devEnvironments:
    storage:
      pvcStrategy: per-workspace
      perWorkspaceStrategyPvcConfig:
        claimSize: 5Gi
      perUserStrategyPvcConfig:
        claimSize: null
  networking:
    # The public name.
    domain: ide.example.com
  components:
    metrics:
      enable: true
    cheServer:
      deployment:
        containers:
        - resources:
            limits:
              memory: 4Gi # many users
          name: che

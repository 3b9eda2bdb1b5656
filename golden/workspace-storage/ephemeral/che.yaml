apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
  namespace: che
spec:
  devEnvironments:
    maxNumberOfRunningWorkspacesPerUser: 3
    storage:
      pvcStrategy: ephemeral
      perUserStrategyPvcConfig:
        claimSize: 20Gi  # agreed with finance
        storageClass: fast

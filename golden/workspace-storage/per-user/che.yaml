apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
  namespace: che
spec:
  devEnvironments:
    maxNumberOfRunningWorkspacesPerUser: 3
    storage:
      pvcStrategy: per-user
      perUserStrategyPvcConfig:
        claimSize: 5Gi

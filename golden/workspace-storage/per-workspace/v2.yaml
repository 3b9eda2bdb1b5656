apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
  namespace: che
spec:
  devEnvironments:
    maxNumberOfRunningWorkspacesPerUser: 3
    storage:
      pvcStrategy: per-workspace
      perWorkspaceStrategyPvcConfig:
        claimSize: 20Gi  # agreed with finance
        storageClass: fast
---
apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
  namespace: both-blocks
spec:
  devEnvironments:
    storage:
      perUserStrategyPvcConfig:
        storageClass: files
        storageAccessMode: [ReadWriteMany]
      perWorkspaceStrategyPvcConfig:
        storageClass: block
        claimSize: 20Gi
      pvcStrategy: per-workspace

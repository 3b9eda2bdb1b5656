apiVersion: org.eclipse.che/v1
kind: CheCluster
metadata:
  name: che
  namespace: che
spec:
  storage:
    pvcStrategy: per-workspace
    perWorkspaceStrategyPvcClaimSize: 5Gi
    perWorkspaceStrategyPVCStorageClassName: fast

apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: eclipse-che
spec:
  devEnvironments:
    storage:
      pvcStrategy: per-workspace
    # Keep workspaces off the system pool.
    nodeSelector:
      pool: workspaces
    tolerations:
    - key: dedicated
      operator: Exists

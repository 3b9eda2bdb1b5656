# For chectl server:deploy --che-operator-cr-patch-yaml.
spec:
  server:
    workspacePodNodeSelector:
      pool: "${POOL}"
    # No taints here.
    workspacePodTolerations: null
  storage:
    pvcClaimSize: 20Gi

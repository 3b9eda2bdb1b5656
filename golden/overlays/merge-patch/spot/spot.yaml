apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  devEnvironments:
    # Any architecture will do.
    nodeSelector: # cheap
      $patch: replace
      spot: "yes"
    # Spot nodes have no taints.
    tolerations: null

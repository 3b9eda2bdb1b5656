apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata: {name: devspaces, namespace: openshift-devspaces}
spec:
  devEnvironments:
    nodeSelector:
      pool: general

apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: folder, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./folder
  interval: 10m
  prune: true
  commonMetadata:
    labels: {team: shop}
    annotations: {owner: shop}

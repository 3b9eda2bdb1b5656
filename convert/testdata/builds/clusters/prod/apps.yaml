apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/prod
  interval: 10m
  prune: true
  targetNamespace: shop
  nameSuffix: -eu
  components: [../spot]
  images: [{name: app, newName: mirror/app}]
  patches:
  - target: {kind: StatefulSet}
    patch: '- {op: add, path: /spec/replicas, value: "${COUNT}"}'
  postBuild:
    substitute: {REGION: eu, COUNT: "2"}

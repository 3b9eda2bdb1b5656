apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  targetNamespace: shop
  patches:
  - target:
      kind: StatefulSet
      name: db
    patch: |
      - op: replace
        path: /spec/template/spec/nodeSelector/topology.kubernetes.io~1zone
        value: zone-b

apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 5m
  prune: true
  path: ./clusters/prod
  sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: split, namespace: flux-system}
spec:
  sources: [{alias: git, kind: GitRepository, name: flux-system}]
  artifacts:
  - name: shop
    copy: [{from: "@git/shop/**", to: "@artifact/"}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 5m
  prune: true
  path: ./
  sourceRef: {kind: ExternalArtifact, name: shop}
  patches:
  - target: {kind: Deployment, name: web}
    patch: |
      - {op: add, path: /spec/template/spec/nodeSelector/pool, value: b}
      - {op: add, path: /spec/template/spec/nodeSelector/disk, value: ssd}

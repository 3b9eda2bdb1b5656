apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  postBuild:
    substitute:
      POOL: new
  patches:
  - target:
      kind: Deployment
      name: web
    patch: |
      - op: add
        path: /spec/template/spec/tolerations
        value:
        - key: dedicated
          operator: Equal
          value: new
          effect: NoSchedule

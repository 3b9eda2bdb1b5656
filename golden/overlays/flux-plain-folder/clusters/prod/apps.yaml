apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  patches:
  - target: {kind: CheCluster}
    patch: |
      - op: replace
        path: /spec/devEnvironments/nodeSelector
        value:
          pool: prod
  - target: {kind: CheCluster}
    patch: |
      - {op: add, path: /metadata/annotations, value: {note: "{{ left as it is }}"}}
      - {op: add, path: /spec/devEnvironments/tolerations, value: [{key: ide, operator: Exists}]}

apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: a}
spec:
  path: ./c/apps
  patches:
  - target: {kind: Kustomization}
    patch: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: a}
      spec:
        path: ./base
        patches:
        - target: {kind: CheCluster}
          patch: |-
            - op: replace
              path: /spec/devEnvironments/nodeSelector
              value:
                pool: x

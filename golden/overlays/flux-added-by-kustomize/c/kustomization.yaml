resources: [f.yaml]
patches:
- patch: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: a}
    spec:
      patches:
      - target: {kind: CheCluster}
        patch: |-
          - op: replace
            path: /spec/devEnvironments/nodeSelector
            value:
              pool: x

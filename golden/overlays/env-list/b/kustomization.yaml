resources: [../base]
patches:
- target: {kind: CheCluster}
  patch: |-
    - op: replace
      path: /spec/devEnvironments/nodeSelector
      value:
        pool: b
    - op: add
      path: /spec/devEnvironments/tolerations
      value:
      - operator: Exists

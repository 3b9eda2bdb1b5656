resources: [../base]
patches:
- target: {kind: CheCluster}
  patch: |-
    - op: replace
      path: /metadata/name
      value: prod
- target: {name: prod}
  patch: |-
    - op: replace
      path: /spec/devEnvironments/nodeSelector
      value:
        a: b

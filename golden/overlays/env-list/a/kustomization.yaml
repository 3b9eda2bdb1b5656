resources: [../base]
patches:
- target: {kind: CheCluster}
  patch: |-
    - op: replace
      path: /spec/components/cheServer/deployment/containers/0/env/0/value
      value: b

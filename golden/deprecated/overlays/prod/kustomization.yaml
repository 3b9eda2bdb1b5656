resources: [../base]
patches:
- path: patch.yaml
- target: {kind: Deployment}
  patch: |
    - op: replace
      path: /spec/template/spec/nodeSelector/topology.kubernetes.io~1zone
      value: b

resources:
- ../base
patches:
- path: size.yaml
- target:
    version: v2
    kind: CheCluster
  patch: |-
    - op: replace
      path: /spec/networking/domain
      value: ide.prod.example.com
    - op: replace
      path: /spec/devEnvironments/nodeSelector
      value:
        pool: prod

resources:
- ../../base
patches:
- target:
    kind: Deployment
    name: web
  patch: |
    - op: replace
      path: /spec/template/spec/nodeSelector/pool
      value: new
    - op: add
      path: /spec/template/spec/tolerations/-
      value:
        key: dedicated
        operator: Equal
        value: new
        effect: NoSchedule

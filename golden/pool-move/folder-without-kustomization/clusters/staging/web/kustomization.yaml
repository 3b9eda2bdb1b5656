resources:
- ../../prod/web.yaml
patches:
- target:
    kind: Deployment
    name: web
  patch: |
    - op: replace
      path: /spec/template/spec/nodeSelector/pool
      value: new

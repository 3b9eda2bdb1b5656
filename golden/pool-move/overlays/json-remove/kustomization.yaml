resources: [../base]
patches:
- target: {kind: Deployment, name: web}
  patch: |
    - op: remove
      path: /spec/template/spec/nodeSelector/example.com~1pool
    - op: remove
      path: /spec/template/spec/tolerations

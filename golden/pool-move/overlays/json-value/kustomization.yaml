resources: [../base]
patches:
- target: {kind: Deployment, name: batch}
  patch: |
    - op: add
      path: /spec/template/spec/nodeSelector/example.com~1pool
      value: new
    - op: remove
      path: /spec/template/spec/nodeSelector/pool
    - op: add
      path: /spec/template/spec/tolerations
      value:
      - key: dedicated
        operator: Equal
        value: new
        effect: NoSchedule

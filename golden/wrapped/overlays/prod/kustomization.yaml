resources:
- ../base
patches:
- target: {kind: Template, name: che}
  patch: |
    - op: replace
      path: /objects/0/spec/components/cheServer/logLevel
      value: WARN

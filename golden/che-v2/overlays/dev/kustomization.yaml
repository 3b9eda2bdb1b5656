resources:
- ../base
patches:
- target: {group: org.eclipse.che, version: v2, kind: CheCluster}
  patch: |-
    - op: add
      path: /spec/components/cheServer/logLevel
      value: DEBUG

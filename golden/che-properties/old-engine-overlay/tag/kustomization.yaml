resources:
- ../base
patches:
- target: {kind: CheCluster}
  patch: |
    - op: add
      path: /spec/server/cheImageTag
      value: 7.40.0
    - op: add
      path: /spec/server/customCheProperties
      value:
        CHE_LIMITS_WORKSPACE_IDLE_TIMEOUT: "3600000"
    - op: remove
      path: /spec/devWorkspace

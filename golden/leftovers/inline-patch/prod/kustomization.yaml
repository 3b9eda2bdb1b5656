resources:
- ../base
patches:
- target:
    kind: CheCluster
  patch: |-
    - op: replace
      path: /spec/devEnvironments/tolerations
      value:
      - key: prod
    - op: add
      path: /spec/components
      value:
        cheServer:
          extraProperties:
            CHE_WORKSPACE_POD_NODE__SELECTOR: "${SELECTOR}"
    - op: remove
      path: /spec/devEnvironments/nodeSelector

apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: che}
spec:
  sources:
  - {chart: operator, repoURL: https://charts.example.invalid}
  - path: base
    repoURL: https://git.example.invalid/config.git
    kustomize:
      patches:
      - target: {kind: CheCluster}
        patch: |
          - op: replace
            path: /spec/devEnvironments/nodeSelector
            value:
              pool: prod

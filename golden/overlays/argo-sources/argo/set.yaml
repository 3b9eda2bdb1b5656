apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: che}
spec:
  generators: [{clusters: {}}]
  template:
    metadata: {name: 'che-{{name}}'}
    spec:
      destination: {server: '{{server}}'}
      source:
        path: base
        kustomize:
          patches:
          - target: {kind: CheCluster}
            patch: |
              - op: replace
                path: /spec/devEnvironments/nodeSelector
                value:
                  pool: prod

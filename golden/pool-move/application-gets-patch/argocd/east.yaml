apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web-east, namespace: argocd}
spec:
  project: default
  destination: {server: 'https://east.example.invalid/', namespace: shop}
  source:
    repoURL: https://git.example.invalid/shop/fleet.git
    path: web
    kustomize:
      patches:
      - target:
          kind: Deployment
          name: web
        patch: |
          - op: replace
            path: /spec/template/spec/nodeSelector/pool
            value: new

apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cache
  namespace: argocd
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: cache}
  source:
    repoURL: https://charts.example
    chart: cache
    targetRevision: 1.0.0
    helm:
      values: |
        replicas: 2
        nodeSelector:
          pool: new

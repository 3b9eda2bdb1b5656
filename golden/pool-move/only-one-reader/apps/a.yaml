apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: a, namespace: argocd}
spec:
  project: default
  destination: {name: a, namespace: web}
  sources:
  - repoURL: https://git.example.com/r.git
    path: charts/web
    helm:
      valueFiles: [$values/env/common.yaml]
      valuesObject:
        nodeSelector:
          pool: new
        tolerations:
        - key: arch
          value: arm
          effect: NoSchedule
        - key: dedicated
          operator: Equal
          value: new
          effect: NoSchedule
  - repoURL: https://git.example.com/r.git
    ref: values

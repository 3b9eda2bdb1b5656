resources:
- ../../base
patches:
- target:
    kind: HelmRelease
    name: web
    namespace: web
  patch: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: web
    spec:
      values:
        nodeSelector:
          pool: new

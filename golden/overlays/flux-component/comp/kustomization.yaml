apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: CheCluster}
  patch: |-
    - op: add
      path: /spec/components
      value:
        cheServer:
          extraProperties:
            FOO: x

resources:
- ../base
patches:
- target: {name: che}
  patch: |-
    kind: CheCluster
    metadata: {name: any}
    spec:
      devEnvironments:
        secondsOfInactivityBeforeIdling: -1

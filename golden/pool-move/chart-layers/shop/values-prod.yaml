web:
  nodeSelector:
    team: new # the large nodes
    pool: null
  extraTolerations:
  - key: arch
    operator: Exists
  - key: dedicated
    operator: Equal
    value: new
    effect: NoSchedule

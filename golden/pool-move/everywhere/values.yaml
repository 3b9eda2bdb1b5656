server:
  nodeSelector: &nodes
    example.com/pool: new # shared below
  tolerations: &taints
  - key: dedicated
    operator: Equal
    value: new
    effect: NoSchedule
worker:
  nodeSelector: *nodes
  tolerations: *taints
  podLabels:
    pool: old
defaults: &defaults
  nodeSelector: {example.com/pool: new}
  tolerations:
  - key: dedicated
    operator: Equal
    value: new
    effect: NoSchedule
cron:
  <<: *defaults
  schedule: daily
cache:
  nodeSelector:
    pool: ${POOL}

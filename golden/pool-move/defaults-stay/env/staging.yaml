replicas: 1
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

nodeSelector: |
  pool: new
tolerations: |
  - key: a
    operator: Exists

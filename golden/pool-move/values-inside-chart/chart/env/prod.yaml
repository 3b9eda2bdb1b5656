nodeSelector:
  pool: new

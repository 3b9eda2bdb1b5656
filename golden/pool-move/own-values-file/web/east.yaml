# Only for web in the east.
nodeSelector:
  pool: new

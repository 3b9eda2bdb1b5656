store:
  storageClassName: fast

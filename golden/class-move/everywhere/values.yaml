global:
  defaultStorageClass: &class fast # for every component
primary:
  persistence: {storageClass: *class}
logLevel: slow

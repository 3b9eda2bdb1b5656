apiVersion: example.com/v1
kind: Widget
metadata: {name: queue}
spec:
  nodeSelector: {pool: new}

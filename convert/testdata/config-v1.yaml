# Every field of the first berth/v1. Each later release must read this file
# the same way, so never edit it: store another one for new fields.
apiVersion: berth/v1
kind: Migration
metadata:
  name: upgrade
  annotations:
    config.kubernetes.io/function: |
      exec: {path: berth}
spec:
  to: v2
  platform: openshift
  flavor: devspaces
  prefer: legacy
  keepLegacy: true
  cheRelease: 7.60
  workspaceStorage: per-workspace
  annotateNamespaces: true
  splitClasses: [ssd, "0123"]
  waitForConsumers: [standard]
  zones: [eu-west-1a, 2]
  zoneKey: topology.kubernetes.io/zone
  fluidAffinity: required
  templateSelector: pool=labs,gpu=true
  templates: [intro]
  crownlabsLayout: environment
  disable: []
  keepGoing: true
  with: [nodes.yaml]
  exclude: ["vendor/*"]
  strict: true

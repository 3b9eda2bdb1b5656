# The fields that kustomize has deprecated.
bases: [../base]
components: [../spot]
nameSuffix: -old
commonLabels: {tier: back}
patchesStrategicMerge:
- |
  {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}
patchesJson6902:
- target: {kind: StatefulSet, name: db}
  patch: '- {op: add, path: /spec/replicas, value: 5}'
vars:
- {name: POOL, objref: {apiVersion: v1, kind: ConfigMap, name: settings}, fieldref: {fieldpath: data.POOL}}

resources:
- https://git.example.invalid/shop/web.git//base?ref=v1
patches:
- path: web.yaml
- target: {kind: StatefulSet, name: db}
  patch: |
    - op: add
      path: /spec/template/spec/nodeSelector/pool
      value: new
    - op: replace
      path: /spec/template/spec/tolerations
      value:
      - key: new
        operator: Exists
        effect: NoSchedule
- target: {group: lvm.topolvm.io, kind: LVMCluster, name: disks}
  patch: |
    - op: add
      path: /spec/nodeSelector
      value: {pool: old}

apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata: {name: dc1, namespace: shop}
spec:
  clusterName: shop
  size: 2
  racks:
  - name: r1
    nodeAffinityLabels: {team: batch}
  - name: r2
    nodeAffinityLabels:
      pool: general
  tolerations:
  - key: batch
    operator: Exists
    effect: NoSchedule

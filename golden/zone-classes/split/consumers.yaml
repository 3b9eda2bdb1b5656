apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
  namespace: db
spec:
  serviceName: ledger
  replicas: 1
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      nodeSelector:
        topology.kubernetes.io/zone: eu-west-1b
      containers:
        - name: main
          image: registry.example.com/ledger:4
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: gp3-eu-west-1b
        resources:
          requests:
            storage: 20Gi
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-a
  namespace: kafka
  labels: {strimzi.io/cluster: events}
spec:
  replicas: 2
  roles: [broker]
  storage:
    type: jbod
    volumes:
      - {id: 0, type: persistent-claim, size: 500Gi, class: gp3-eu-west-1a}
      - {id: 1, type: ephemeral}
  template:
    pod:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata:
  name: logs
  namespace: search
spec:
  version: 9.1.0
  nodeSets:
    - name: hot
      count: 2
      zoneAwareness:
        zones: [eu-west-1c]
      volumeClaimTemplates:
        - metadata: {name: elasticsearch-data}
          spec:
            storageClassName: gp3-eu-west-1c
    - name: warm
      count: 2
      zoneAwareness:
        zones: [eu-west-1a, eu-west-1b]
      volumeClaimTemplates:
        - metadata: {name: elasticsearch-data}
          spec:
            storageClassName: gp3
---
apiVersion: scylla.scylladb.com/v1
kind: ScyllaCluster
metadata:
  name: carts
  namespace: shop
spec:
  datacenter:
    name: eu
    racks:
      - name: b
        members: 1
        storage:
          capacity: 200Gi
          storageClassName: gp3-eu-west-1b
        placement:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions:
                    - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}
---
apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata:
  name: dc1
  namespace: shop
spec:
  size: 2
  storageConfig:
    cassandraDataVolumeClaimSpec:
      storageClassName: gp3
  racks:
    - {name: r1, zone: eu-west-1a}
    - {name: r2, zone: eu-west-1b}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  namespace: shop
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: gp3
  resources:
    requests: {storage: 5Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: resizer
  namespace: shop
spec:
  nodeSelector:
    topology.ebs.csi.aws.com/zone: eu-west-1c
  containers:
    - {name: main, image: registry.example.com/resizer:2}
  volumes:
    - name: uploads
      persistentVolumeClaim: {claimName: uploads}

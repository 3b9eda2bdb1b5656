apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: a}
spec:
  replicas: 1
  roles: [broker]
  storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 1Gi, class: ssd-eu-west-1a}]}
  template: {pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]}]}}}}}
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: es}
spec:
  nodeSets:
  - name: b
    count: 1
    podTemplate: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1b]}]}]}}}}}
    volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {storageClassName: ssd-eu-west-1b}}]
---
apiVersion: operator.m3db.io/v1alpha1
kind: M3DBCluster
metadata: {name: m3}
spec:
  replicationFactor: 1
  isolationGroups:
  - name: c
    numInstances: 1
    storageClassName: ssd-eu-west-1c
    nodeAffinityTerms: [{key: topology.kubernetes.io/zone, values: [eu-west-1c]}]
  dataDirVolumeClaimTemplate: {metadata: {name: d}, spec: {storageClassName: ssd}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: pg}
spec: {instances: 1, affinity: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}}, storage: {size: 1Gi, storageClass: ssd-eu-west-1a}}
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: prom}
spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}, storage: {volumeClaimTemplate: {spec: {storageClassName: ssd-eu-west-1a}}}}

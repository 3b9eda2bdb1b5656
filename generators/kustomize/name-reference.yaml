# Tells kustomize which custom resources name a StorageClass, so that namePrefix
# and nameSuffix rename the references together with the class. Copy this file
# beside a kustomization, in the base or in the overlay, and list it there:
#
#   configurations:
#   - name-reference.yaml
nameReference:
- group: storage.k8s.io
  kind: StorageClass
  fieldSpecs:
  - group: operator.m3db.io
    kind: M3DBCluster
    path: spec/isolationGroups/storageClassName
  - group: operator.m3db.io
    kind: M3DBCluster
    path: spec/dataDirVolumeClaimTemplate/spec/storageClassName
  - group: kafka.strimzi.io
    kind: KafkaNodePool
    path: spec/storage/class
  - group: kafka.strimzi.io
    kind: KafkaNodePool
    path: spec/storage/volumes/class
  - group: elasticsearch.k8s.elastic.co
    kind: Elasticsearch
    path: spec/nodeSets/volumeClaimTemplates/spec/storageClassName
  - group: scylla.scylladb.com
    kind: ScyllaCluster
    path: spec/datacenter/racks/storage/storageClassName

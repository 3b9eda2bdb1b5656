apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata: {name: che}
spec:
  devEnvironments:
    storage:
      pvcStrategy: per-workspace
      perUserStrategyPvcConfig: {storageClass: fast}
      perWorkspaceStrategyPvcConfig: {storageClass: 'fast'} # the one in use
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: brokers}
spec:
  replicas: 3
  storage:
    type: jbod
    volumes:
    - {id: 0, type: persistent-claim, class: fast}
    - {id: 1, type: persistent-claim}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: slow
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: storage
  labels: {speed: slow}
spec:
  hard:
    slow.storageclass.storage.k8s.io/requests.storage: 1Ti

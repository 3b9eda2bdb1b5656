apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: old-api}
provisioner: kubernetes.io/aws-ebs
parameters: {type: gp2, fsType: ext4}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gone-plugin}
provisioner: kubernetes.io/glusterfs
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: gone-plugin}

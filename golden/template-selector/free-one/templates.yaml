apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: old
  namespace: labs
spec:
  prettyName: Old
  description: A lab
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      nodeSelector: {}  # needs the memory
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
    - name: server
      image: example.com/server
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
      nodeSelector: {}
---
apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: untouched
  namespace: labs
spec:
  prettyName: Untouched
  description: A lab
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}

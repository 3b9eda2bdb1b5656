apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: agreed
  namespace: labs
spec:
  prettyName: Agreed
  description: A lab
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
    - name: server
      image: example.com/server
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
  nodeSelector:
    size: big  # needs the memory
---
apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: free
  namespace: labs
spec:
  prettyName: Free
  description: A lab
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
  nodeSelector: {}
---
apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: automatic
  namespace: labs
spec:
  prettyName: Automatic
  description: A lab
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
    - name: server
      image: example.com/server
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
---
apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: mixed
  namespace: labs
spec:
  prettyName: Mixed
  description: A lab
  nodeSelector: {}
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      # needs the memory
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}

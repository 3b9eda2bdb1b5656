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
  nodeSelector:
    gpu: "true"
---
apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: free
  namespace: labs
spec:
  prettyName: Free
  description: A lab
  nodeSelector:
    gpu: "true"
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
---
apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: pinned
  namespace: labs
spec:
  prettyName: Pinned
  description: A lab
  nodeSelector:
    # needs the memory
    gpu: "true"
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}

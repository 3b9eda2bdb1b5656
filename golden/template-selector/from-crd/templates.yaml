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
  name: newer
  namespace: labs
spec:
  prettyName: Newer
  description: A lab
  environmentList:
    - name: editor
      image: example.com/editor
      environmentType: Container
      mountMyDriveVolume: false
      resources: {cpu: 1, memory: 2Gi, reservedCPUPercentage: 50}
      nodeSelector:  # needs the memory
        gpu: "true"

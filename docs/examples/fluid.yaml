apiVersion: data.fluid.io/v1alpha1
kind: Dataset
metadata:
  name: images
spec:
  mounts:
  - {name: images, mountPoint: "s3://images"}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: cache, operator: In, values: [ssd]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: train
spec:
  selector:
    matchLabels: {app: train}
  template:
    metadata:
      labels: {app: train}
    spec:
      containers:
      - {name: train, image: python}
      volumes:
      - name: images
        persistentVolumeClaim: {claimName: images}

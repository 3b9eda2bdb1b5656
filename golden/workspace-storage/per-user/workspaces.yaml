apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: api
  namespace: ada-che
spec:
  started: true
  template:
    attributes:
      controller.devfile.io/storage-type: per-user
    components:
      - name: tools
        container: {image: example.com/tools}
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: web
  namespace: ada-che
spec:
  started: true
  template:
    attributes:
      controller.devfile.io/storage-type: common
    components:
      - name: tools
        container: {image: example.com/tools}

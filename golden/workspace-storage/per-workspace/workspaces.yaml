apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: api
  namespace: ada-che
spec:
  started: true
  template:
    components:
      - name: tools
        container: {image: example.com/tools}
    attributes:
      controller.devfile.io/storage-type: per-workspace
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
      controller.devfile.io/storage-type: per-workspace
    components:
      - name: tools
        container: {image: example.com/tools}
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: done
  namespace: ada-che
spec:
  started: true
  template:
    attributes:
      controller.devfile.io/storage-type: per-workspace
    components:
      - name: tools
        container: {image: example.com/tools}
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: scratch
  namespace: ada-che
spec:
  started: true
  template:
    attributes:
      controller.devfile.io/storage-type: per-workspace
    components:
      - name: tools
        container: {image: example.com/tools}

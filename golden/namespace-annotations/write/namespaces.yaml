apiVersion: v1
kind: Namespace
metadata:
  name: in-step
  labels:
    app.kubernetes.io/part-of: che.eclipse.org
    app.kubernetes.io/component: workspaces-namespace
  annotations:
    controller.devfile.io/node-selector: '{"arch":"arm","pool":"ide"}'
---
apiVersion: v1
kind: Namespace
metadata:
  name: respelt
  labels:
    app.kubernetes.io/part-of: che.eclipse.org
    app.kubernetes.io/component: workspaces-namespace
  annotations:
    controller.devfile.io/node-selector: '{"arch":"arm","pool":"ide"}'  # by hand
---
apiVersion: v1
kind: Namespace
metadata:
  name: other-pool
  labels:
    app.kubernetes.io/part-of: che.eclipse.org
    app.kubernetes.io/component: workspaces-namespace
  annotations:
    controller.devfile.io/node-selector: '{"arch":"arm","pool":"ide"}'
---
apiVersion: v1
kind: Namespace
metadata:
  name: bare
  labels:
    app.kubernetes.io/part-of: che.eclipse.org
    app.kubernetes.io/component: workspaces-namespace
  annotations:
    controller.devfile.io/node-selector: '{"arch":"arm","pool":"ide"}'
---
apiVersion: v1
kind: Namespace
metadata:
  name: not-managed
  annotations:
    controller.devfile.io/node-selector: '{"pool": "gpu"}'
---
apiVersion: v1
kind: Namespace
metadata:
  name: broken
  labels:
    app.kubernetes.io/part-of: che.eclipse.org
    app.kubernetes.io/component: workspaces-namespace
  annotations:
    controller.devfile.io/node-selector: '{"arch":"arm","pool":"ide"}'

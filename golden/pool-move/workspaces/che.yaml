apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata: {name: che, namespace: che}
spec:
  devEnvironments:
    secondsOfInactivityBeforeIdling: 1800
    nodeSelector:
      pool: ide
    tolerations:
    - key: dedicated
      operator: Exists
      effect: NoSchedule
---
apiVersion: v1
kind: Namespace
metadata:
  name: ada-che
  labels:
    app.kubernetes.io/part-of: che.eclipse.org
    app.kubernetes.io/component: workspaces-namespace
  annotations:
    che.eclipse.org/username: ada
    controller.devfile.io/node-selector: '{"pool":"ide"}'
    controller.devfile.io/pod-tolerations: '[{"key":"dedicated","operator":"Exists","effect":"NoSchedule"}]'

apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  components:
    cheServer:
      deployment:
        containers:
        - name: che
          env:
          - {name: CHE_WORKSPACE_POD_NODE__SELECTOR, value: pool=a}
          - {name: FOO, value: 'x $(CHE_WORKSPACE_POD_NODE__SELECTOR)'}
      logLevel: DEBUG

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
          - name: FOO
            value: a
  devEnvironments:
    nodeSelector:
      pool: ide

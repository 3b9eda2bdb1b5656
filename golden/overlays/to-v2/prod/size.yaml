apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  components:
    cheServer:
      logLevel: WARN # less to store
      deployment:
        containers:
        - resources:
            limits:
              memory: 2Gi
          name: che

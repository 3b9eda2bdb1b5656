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
          image: registry.example.com/mirror/che-server:7.20.0
    metrics:
      enable: false

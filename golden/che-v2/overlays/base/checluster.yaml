apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: ide
spec:
  devEnvironments:
    defaultNamespace:
      template: <username>-ide
    storage:
      perUserStrategyPvcConfig:
        claimSize: 5Gi
  components:
    cheServer:
      deployment:
        containers:
        - name: che
          resources:
            limits:
              memory: 1Gi
    metrics:
      enable: false
  networking:
    domain: dev.example.com

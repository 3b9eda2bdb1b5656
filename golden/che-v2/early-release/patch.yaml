apiVersion: org.eclipse.che/v2
kind: CheCluster
spec:
  components:
    cheServer:
      deployment:
        containers:
        - name: che
          image: registry.example.com:5000/ide/server:7.52.0
    devWorkspace:
      runningLimit: "2"
  devEnvironments:
    storage:
      pvc:
        claimSize: 5Gi

apiVersion: org.eclipse.che/v1
kind: CheCluster
metadata:
  name: che
spec:
  server:
    cheLogLevel: INFO
  devWorkspace:
    enable: false
    secondsOfInactivityBeforeIdling: 3600

apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: che}
objects:
- apiVersion: org.eclipse.che/v2
  kind: CheCluster
  metadata: {name: che}
  spec:
    components:
      cheServer:
        logLevel: INFO
      metrics:
        enable: false

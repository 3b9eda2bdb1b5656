apiVersion: org.eclipse.che/v1
kind: CheCluster
metadata:
  name: che
spec:
  server:
    cheFlavor: codeready
    customCheProperties:
      CHE_LIMITS_WORKSPACE_IDLE_TIMEOUT: "3600000"
  devWorkspace: null

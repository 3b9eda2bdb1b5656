apiVersion: org.eclipse.che/v1
kind: CheCluster
metadata:
  name: eclipse-che
  namespace: eclipse-che
spec:
  auth:
    identityProviderURL: ''
  server:
    cheHost: ide.example.com
    workspaceNamespaceDefault: 'ide-<username>'
    customCheProperties:
      CHE_LIMITS_USER_WORKSPACES_COUNT: "10"
      CHE_INFRA_KUBERNETES_PVC_ACCESS__MODE: ReadWriteMany
      CHE_INFRA_KUBERNETES_POD_SECURITY__CONTEXT_RUN__AS__USER: "1000"
      CHE_INFRA_KUBERNETES_POD_SECURITY__CONTEXT_FS__GROUP: "2000"
      CHE_INFRA_OPENSHIFT__KUBERNETES_NAMESPACES_CREATION: "true"
      CHE_INFRA_KUBERNETES_USER__CLUSTER__ROLES: view-logs, run-builds
      CHE_OIDC_AUTH__SERVER__URL: https://login.example.com
    # Workspaces have their own pool.
    workspacePodNodeSelector:
      pool: ide
      example.com/ssd: "yes"
    workspacePodTolerations:
    - key: pool
      value: ide
      effect: NoExecute
      tolerationSeconds: 30
    allowAutoProvisionUserNamespace: false
    cheLogLevel: "OFF"
    cheDebug: "true"
  storage:
    pvcStrategy: per-workspace
    perWorkspaceStrategyPvcClaimSize: 5Gi
    perWorkspaceStrategyPVCStorageClassName: shared-files
  metrics:
    enable: false
  devWorkspace:
    enable: false
    secondsOfInactivityBeforeIdling: 7200 # two hours
    secondsOfRunBeforeIdling: -1
    runningLimit: "2"

apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: eclipse-che
  namespace: eclipse-che
spec:
  components:
    cheServer:
      extraProperties:
        # These stay.
        CHE_INFRA_KUBERNETES_WORKSPACE__START__TIMEOUT__MIN: "10"
        CHE_SYSTEM_ADMIN__NAME: admin
        CHE_WORKSPACE_POD_NODE_SELECTOR: pool=old
        CHE_OIDC_USERNAME__CLAIM: email
      logLevel: "OFF"
      debug: true
    metrics:
      enable: false
  devEnvironments:
    user:
      clusterRoles: [run-builds, view-logs]
    # Workspaces have their own pool.
    nodeSelector:
      pool: ide
      example.com/ssd: "yes"
    tolerations:
    - key: pool
      value: ide
      effect: NoExecute
      tolerationSeconds: 30
    secondsOfInactivityBeforeIdling: 7200 # two hours
    secondsOfRunBeforeIdling: -1
    maxNumberOfRunningWorkspacesPerUser: 2
    maxNumberOfWorkspacesPerUser: 10
    storage:
      pvcStrategy: per-workspace
      perWorkspaceStrategyPvcConfig:
        claimSize: 5Gi
        storageClass: shared-files
        storageAccessMode:
        - ReadWriteMany
    security:
      podSecurityContext:
        runAsUser: 1000
        fsGroup: 2000
    defaultNamespace:
      template: ide-<username>
      autoProvision: false
      createKubernetesNamespaces: true
  networking:
    hostname: ide.example.com
    auth:
      identityProviderURL: https://login.example.com
      advancedAuthorization:
        allowUsers:
        - ci
        allowGroups:
        - developers
        - testers
        denyUsers:
        - "0123"
        denyGroups:
        - guests

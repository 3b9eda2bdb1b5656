apiVersion: v1
items:
- apiVersion: org.eclipse.che/v2
  kind: CheCluster
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"org.eclipse.che/v1","kind":"CheCluster","spec":{"server":{"cheFlavor":"codeready"}}}
    generation: 4
    name: workspaces
    namespace: tools
  spec:
    components:
      dashboard:
        headerMessage:
          show: true
          text: Upgrade on Monday
        deployment:
          containers:
          - name: devspaces-dashboard
            resources:
              limits:
                memory: 300Mi
      devfileRegistry:
        externalDevfileRegistries:
        - url: https://devfiles.example.com
        - url: https://more-devfiles.example.com
        disableInternalRegistry: true
      cheServer:
        proxy:
          url: http://proxy.example.com
          credentialsSecretName: proxy-credentials
      metrics:
        enable: false
    devEnvironments:
      maxNumberOfRunningWorkspacesPerUser: 2
      user:
        clusterRoles:
        - pipeline-user
      trustedCerts:
        gitTrustedCertsConfigMapName: che-git-self-signed-cert
    gitServices:
      github:
      - endpoint: https://git.example.com
        secretName: git-oauth
    networking:
      domain: apps.example.com
      labels:
        router: internal
        tier: tools
  status:
    chePhase: Active
    cheVersion: 7.42.0
    gatewayPhase: Established
kind: List
metadata:
  resourceVersion: ""

# The team's IDE.
apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: ide
  namespace: ide
spec:
  # How the server runs.
  components:
    cheServer:
      deployment:
        containers:
        - name: che
          # Our own build, with the audit patch.
          image: registry.example.com/ide/server:7.121.0-audit # raise with the operator
          resources:
            limits:
              memory: 2Gi # it ran out at 1Gi
      debug: false
      proxy:
        # Everything leaves through the proxy.
        url: http://proxy.example.com
        port: '3128'
        nonProxyHosts: # never the cluster itself
        - localhost
        - ".svc"
      extraProperties:
        CHE_OIDC_EMAIL__CLAIM: mail
    # Scraped every minute.
    metrics:
      enable: true
  devEnvironments:
    defaultNamespace:
      # One namespace each.
      template: ide-<username>
    # Volumes for workspaces.
    storage:
      pvcStrategy: per-workspace
      perWorkspaceStrategyPvcConfig:
        claimSize: 20Gi # the monorepo is large
    # Workspaces belong on the build pool.
    nodeSelector:
      pool: build
    secondsOfInactivityBeforeIdling: 3600 # an hour
  # The way in.
  networking:
    annotations:
      # Certificates renew themselves.
      cert-manager.io/cluster-issuer: acme
      kubernetes.io/ingress.class: internal # not the public one
      nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
      nginx.ingress.kubernetes.io/proxy-connect-timeout: "3600"
      nginx.ingress.kubernetes.io/ssl-redirect: "true"
      nginx.ingress.kubernetes.io/proxy-buffer-size: 16k
      nginx.org/websocket-services: che-gateway
    # Single sign-on.
    auth:
      identityProviderURL: https://sso.example.com/realms/dev
      oAuthClientName: ide
    domain: ide.example.com
    tlsSecretName: ide-tls

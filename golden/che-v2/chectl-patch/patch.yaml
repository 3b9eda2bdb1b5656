spec:
    components:
        cheServer:
            logLevel: DEBUG   # while we chase the login bug
    devEnvironments:
        maxNumberOfRunningWorkspacesPerUser: 3
    networking:
        auth:
            identityProviderURL: https://sso.example.com
            gateway:
                deployment:
                    containers:
                        - name: oauth-proxy
                          env:
                              - name: OAUTH2_PROXY_COOKIE_REFRESH
                                value: 2m

- name: Give workspaces more room
  kubernetes.core.k8s:
    state: present
    definition:
      apiVersion: org.eclipse.che/v2
      kind: CheCluster
      metadata: {name: che, namespace: che}
      spec:
        devEnvironments:
          storage:
            perUserStrategyPvcConfig:
              claimSize: 20Gi

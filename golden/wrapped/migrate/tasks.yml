- name: Install Che
  kubernetes.core.k8s:
    state: present
    definition:
      apiVersion: org.eclipse.che/v2
      kind: CheCluster
      metadata:
        name: "{{ che_name }}"
      spec:
        devEnvironments:
          storage:
            perUserStrategyPvcConfig:
              claimSize: "{{ claim_size }}"
        components:
          cheServer:
            debug: "{{ debug }}"

- name: Raise the log level
  kubernetes.core.k8s:
    state: patched
    definition:
      apiVersion: org.eclipse.che/v2
      kind: CheCluster
      metadata: {name: che}
      spec:
        components:
          cheServer:
            logLevel: DEBUG

- name: Install Che with settings from the inventory
  kubernetes.core.k8s:
    definition:
      apiVersion: org.eclipse.che/v1
      kind: CheCluster
      metadata: {name: other}
      spec:
        server: "{{ che_server }}"

- name: Wait for it
  kubernetes.core.k8s_info:
    api_version: org.eclipse.che/v1
    kind: CheCluster
    name: che

- name: Remove the old one
  kubernetes.core.k8s:
    state: absent
    definition:
      apiVersion: org.eclipse.che/v1
      kind: CheCluster
      metadata: {name: old}

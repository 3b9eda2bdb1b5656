apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: che
objects:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: "${NAMESPACE}"}

  # The one instance.
  - apiVersion: org.eclipse.che/v2
    kind: CheCluster
    metadata:
      name: che
      namespace: ${NAMESPACE}
    spec:
      components:
        cheServer:
          logLevel: ${LOG_LEVEL}  # INFO or DEBUG
          extraProperties:
            CHE_WORKSPACE_POD_TOLERATIONS__JSON: ${TOLERATIONS}
        metrics:
          enable: ${{METRICS}}
      devEnvironments:
        nodeSelector:
          pool: "${POOL}"
parameters:
  - name: NAMESPACE
  - name: LOG_LEVEL
  - name: POOL
  - name: TOLERATIONS
  - name: METRICS

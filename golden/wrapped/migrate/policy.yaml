apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {name: che, namespace: policies}
spec:
  policy-templates:
  - objectDefinition:
      apiVersion: policy.open-cluster-management.io/v1
      kind: ConfigurationPolicy
      metadata: {name: che}
      spec:
        object-templates:
        - complianceType: musthave
          objectDefinition:
            apiVersion: org.eclipse.che/v2
            kind: CheCluster
            metadata: {name: che, namespace: ide}
            spec:
              devEnvironments:
                nodeSelector:
                  pool: ide
        - complianceType: mustnothave
          objectDefinition:
            apiVersion: org.eclipse.che/v1
            kind: CheCluster
            metadata: {name: old, namespace: ide}
            spec: {server: {cheDebug: "true"}}

apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: nightly, namespace: shop}
spec:
  entrypoint: work
  templateDefaults: {}
  templates:
  - name: work
    nodeSelector: {team: batch}
    tolerations:
    - key: spot
      operator: Exists
    - key: batch
      operator: Exists
      effect: NoSchedule
    container: {image: work}
  - name: report
    container: {image: report}
    nodeSelector:
      pool: general
  tolerations:
  - {key: spot, operator: Exists}

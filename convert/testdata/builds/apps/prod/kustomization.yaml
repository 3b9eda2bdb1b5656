resources: [../base]
namespace: prod
namePrefix: prod-
labels:
- {pairs: {tier: front}, includeSelectors: true}
commonAnnotations: {audited: "yes"}
images: [{name: app, newTag: "1.20"}]
replicas: [{name: web, count: 3}]
configMapGenerator:
- {name: settings, behavior: merge, envs: [prod.env]}
secretGenerator:
- {name: keys, literals: [token=made-up]}
replacements:
- source: {kind: ConfigMap, name: settings, fieldPath: data.POOL}
  targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.nodeSelector.pool]}]
transformers:
- |
  apiVersion: builtin
  kind: PatchTransformer
  metadata: {name: priority}
  target: {kind: StatefulSet}
  patch: '- {op: add, path: /spec/template/spec/priorityClassName, value: high}'

# prints the StatefulSet spec that M3DB's operator makes of a group
m3db_spec() {
  KUBECTL patch --local -f "$1" --type merge -p '{}' -o go-template='{{$set := "'"$2"'"}}{{$class := "'"$3"'"}}
    {{- $group := index .spec.isolationGroups '"${2##*rep}"'}}{{$cluster := .metadata.name}}
    {{- define "members"}}{{range $key, $value := .}}{{printf "%q" $key}}: {{template "json" $value}}, {{end}}{{end}}
    {{- define "items"}}{{range .}}{{template "json" .}}, {{end}}{{end}}
    {{- define "json"}}{{$type := printf "%.2s" (printf "%T" .)}}{{if eq $type "ma"}}{ {{template "members" .}} }
      {{- else if eq $type "[]"}}[ {{template "items" .}} ]{{else if eq $type "<n"}}null{{else}}{{printf "%#v" .}}{{end}}{{end}}
    {{- $marks := printf "operator.m3db.io/app: m3db, operator.m3db.io/cluster: %q," $cluster}}
    {{- $labels := printf "%s operator.m3db.io/component: m3dbnode, operator.m3db.io/isolation-group: %q, operator.m3db.io/stateful-set: %q," $marks $group.name $set}}
    {{- with .spec}}{ serviceName: m3dbnode-{{$cluster}}, replicas: {{$group.numInstances}},
    podManagementPolicy: {{if eq (print .parallelPodManagement) "false"}}OrderedReady{{else}}Parallel{{end}},
    updateStrategy: {type: {{if .onDeleteUpdateStrategy}}OnDelete{{else}}RollingUpdate{{end}} },
    selector: {matchLabels: { {{$labels}} {{template "members" .labels}} } },
    volumeClaimTemplates: [{metadata: {name: m3db-data}, spec: { {{template "members" .dataDirVolumeClaimTemplate.spec}}
      storageClassName: {{if $class}}"{{$class}}"{{else}}null{{end}} } }],
    template: {metadata: {labels: { {{$labels}} {{template "members" .labels}} },
      annotations: { {{template "members" .podMetadata.annotations}} {{$marks}} {{template "members" .annotations}} } }, spec: {
      {{range $key, $value := .}}{{if eq $key "tolerations" "hostNetwork" "dnsPolicy" "priorityClassName" "serviceAccountName" "imagePullSecrets" "initContainers"}}
        {{$key}}: {{template "json" $value}}, {{end}}{{end}} securityContext: {{template "json" .podSecurityContext}},
      {{if or $group.nodeAffinityTerms $group.usePodAntiAffinity}}affinity: {
        {{with $group.nodeAffinityTerms}}nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
          {{range .}}{ {{template "members" .}} operator: In }, {{end}} ]}]} }, {{end}}
        {{if $group.usePodAntiAffinity}}podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "{{$group.podAffinityToplogyKey}}",
          labelSelector: {matchExpressions: [{key: operator.m3db.io/component, operator: In, values: [m3dbnode]}]} }]} {{end}} }, {{end}}
      containers: [{name: {{$set}}, image: {{template "json" .image}}, imagePullPolicy: Always, command: [m3dbnode], args: ["-f", /etc/m3db/m3.yml],
        resources: {{template "json" .containerResources}},
        securityContext: {{if eq (printf "%T" .securityContext) "<nil>"}}{capabilities: {add: [SYS_RESOURCE]} }{{else}}{{template "json" .securityContext}}{{end}},
        env: [{name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace} } },
          {name: M3CLUSTER_ENVIRONMENT, value: "{{$.metadata.namespace}}/{{$cluster}}"}, {{template "items" .envVars}} ],
        ports: [{name: client, containerPort: 9000}, {name: cluster, containerPort: 9001}, {name: http-node, containerPort: 9002},
          {name: http-cluster, containerPort: 9003}, {name: debug, containerPort: 9004}, {name: coordinator, containerPort: 7201},
          {name: coord-metrics, containerPort: 7203}, {{if .enableCarbonIngester}}{name: coord-carbon, containerPort: 7204}{{end}} ],
        readinessProbe: {httpGet: {path: /bootstrappedinplacementornoplacement, port: 9002}, initialDelaySeconds: 10, timeoutSeconds: 30, failureThreshold: 15},
        volumeMounts: [{name: m3db-data, mountPath: /var/lib/m3db/}, {name: cache, mountPath: /var/lib/m3kv/},
          {name: pod-identity, mountPath: /etc/m3db/pod-identity}, {name: m3-configuration, mountPath: /etc/m3db/}]},
        {{template "items" .sidecarContainers}} ],
      volumes: [{name: cache, emptyDir: {} },
        {name: pod-identity, downwardAPI: {items: [{path: identity, fieldRef: {fieldPath: "metadata.annotations[\x27operator.m3db.io/pod-identity\x27]"} }]} },
        {name: m3-configuration, configMap: {name: "{{or .configMapName (print "m3db-config-map-" $cluster)}}"} },
        {{template "items" .initVolumes}} {{template "items" .sidecarVolumes}} ]} } }{{end}}'
}

# stops if that differs from the live StatefulSet in more than the class
m3db_unchanged() {
  namespace=$(field "$1" .metadata.namespace); cluster=$(field "$1" .metadata.name)
  KUBECTL -n "$namespace" get "statefulset/$2" -o json > "$BACKUP/set"
  spec=$(m3db_spec "$1" "$2" "$(field "$BACKUP/set" '.spec.volumeClaimTemplates[0].spec.storageClassName')")
  KUBECTL patch --local -f "$BACKUP/set" --type json -p "[{op: add, path: /spec, value: $spec}]" -o json > "$BACKUP/next"
  [ "$(field "$BACKUP/set" .spec.replicas)" = "$(field "$BACKUP/next" .spec.replicas)" ] ||
    fail "$2 does not have the numInstances of its group; let the operator finish scaling it"
  verify "$BACKUP/next" .spec.selector
  remade_diff "$BACKUP/next" || may_restart "$namespace/$cluster"
}

# has the operator make a StatefulSet again if its class is out of date
m3db_renew() {
  KUBECTL get -f "$1" -o json > "$BACKUP/m3db"
  namespace=$(field "$BACKUP/m3db" .metadata.namespace); cluster=$(field "$1" .metadata.name)
  class=$(field "$BACKUP/m3db" ".spec.isolationGroups[${2##*rep}].storageClassName")
  class=${class:-$(field "$BACKUP/m3db" .spec.dataDirVolumeClaimTemplate.spec.storageClassName)}
  has=$(KUBECTL -n "$namespace" get "statefulset/$2" -o jsonpath='{.spec.volumeClaimTemplates[0].spec.storageClassName}')
  [ "$has" != "$class" ] || { echo "StatefulSet $2 has its class already."; return; }
  [ "$(field "$BACKUP/m3db" .spec.frozen)" != true ] || fail "the M3DBCluster is frozen"
  field "$BACKUP/m3db" 'range .spec.isolationGroups[*]}{.name}{"\n"}{end' | LC_ALL=C sort -c ||
    fail "the isolation groups are not in name order, so the operator would not make $2 again"
  m3db_unchanged "$BACKUP/m3db" "$2"
  others=$(KUBECTL -n "$namespace" get pods --field-selector spec.nodeName!= \
    -l "operator.m3db.io/cluster=$cluster,operator.m3db.io/component=m3dbnode,operator.m3db.io/stateful-set!=$2" \
    -o jsonpath='{range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}')
  if printf %s "$others" | grep -v ' True$'; then fail "the pods above, of other groups, are not ready"; fi
  saved=$BACKUP/old/$namespace.$2.statefulset; cp "$BACKUP/set" "$saved"
  KUBECTL -n "$namespace" delete "statefulset/$2" --cascade=orphan
  (retry KUBECTL get -f "$saved") ||
    { KUBECTL create -f "$saved"; fail "the operator did not make $2 again, so the old one is back"; }
  has=$(KUBECTL get -f "$saved" -o jsonpath='{.spec.volumeClaimTemplates[0].spec.storageClassName}')
  [ "$has" = "$class" ] || fail "$2 came back with the class $has; paste this step again"
  await_ready "$saved" "$(field "$saved" .status.readyReplicas)"
  confirmed "restart:$namespace/$cluster" > /dev/null || verify "$saved" .spec.template
}

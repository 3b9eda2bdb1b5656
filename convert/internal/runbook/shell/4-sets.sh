# shows how a live object would change if it were made again from a file
remade_diff() {
  ignored='{"metadata":null,"status":null}'
  KUBECTL get -f "$1" -o json | KUBECTL patch --local -f - --type merge -p "$ignored" -o yaml > "$BACKUP/now" &&
    KUBECTL patch --local -f "$1" --type merge -p '{"metadata":{"name":"berth-dry-run","ownerReferences":null}}' -o json |
    KUBECTL create --dry-run=server --validate=false -f - -o json |
    KUBECTL patch --local -f - --type merge -p "$ignored" -o yaml > "$BACKUP/remade" &&
    [ -s "$BACKUP/now" ] && [ -s "$BACKUP/remade" ] || fail "cannot compare $1 with the cluster"
  diff -u "$BACKUP/now" "$BACKUP/remade"
}

may_restart() {
  confirmed "restart:$1" > /dev/null ||
    fail "the changes above are not berth's, and may restart the pods of $1. Roll them out first, or take them out of the files. To have them now, add restart:$1 to CONFIRM."
}

is_ready() {
  KUBECTL get -f "$1" -o go-template='{{$want := '"$2"'}}{{$plan := .spec.updateStrategy}}{{and
    (eq .metadata.generation (or .status.observedGeneration 0)) (ge (or .status.readyReplicas 0) $want)
    (or (lt $want .spec.replicas) (eq $plan.type "OnDelete") (gt (or $plan.rollingUpdate.partition 0) 0)
      (eq (or .status.updatedReplicas 0) .spec.replicas))}}' | grep -qx true
}

# waits up to 30 minutes until so many pods of a StatefulSet are ready
await_ready() {
  echo "Waiting for ${2:-0} ready pods of $(field "$1" .metadata.name)."
  (patience=900; retry is_ready "$1" "${2:-0}")
}

# deletes a StatefulSet's outdated pods that never got a node, as it would wait for them forever
unstick() {
  retry KUBECTL wait -f "$1" --for="jsonpath={.status.observedGeneration}=$(KUBECTL get -f "$1" -o jsonpath='{.metadata.generation}')" --timeout=0
  namespace=$(field "$1" .metadata.namespace)
  owner=$(KUBECTL get -f "$1" -o jsonpath='{.metadata.uid}'); revision=$(KUBECTL get -f "$1" -o jsonpath='{.status.updateRevision}')
  KUBECTL -n "$namespace" get pods --field-selector spec.nodeName= -l "controller-revision-hash!=$revision" \
    -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.ownerReferences[0].uid}{"\n"}{end}' > "$BACKUP/pods"
  while read -r name uid; do [ "$uid" != "$owner" ] || KUBECTL -n "$namespace" delete pods "$name" --wait=false; done < "$BACKUP/pods"
}

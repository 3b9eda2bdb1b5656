# deletes a Pending pod with those of its claims whose volumes lie outside its zones
replace_claims() {
  confirmed "$word" || return
  pod=$1; shift; deleted=no
  state=$(KUBECTL -n "$namespace" get "pod/$pod" --ignore-not-found -o jsonpath='{.status.phase}{.spec.nodeName}')
  [ "$state" = Pending ] || { echo "Pod $pod is not waiting for a node; its claims stay."; return; }
  for claim in "$@"; do
    volume=$(KUBECTL -n "$namespace" get "pvc/$claim" -o jsonpath='{.spec.volumeName}')
    [ -n "$volume" ] || { echo "Claim $claim has no volume; it stays."; continue; }
    lies=$(KUBECTL get "pv/$volume" -o jsonpath='{.spec.nodeAffinity.required.nodeSelectorTerms[*].matchExpressions[*].values[*]} {.metadata.labels.topology\.kubernetes\.io/zone} {.metadata.labels.failure-domain\.beta\.kubernetes\.io/zone}')
    stranded=$(echo "$lies" | awk -v zones=" $zones " -F ' |__' '
      { for (i = 1; i <= NF; i++) if ($i != "") { known++; if (index(zones, " " $i " ")) fits++ } } END { print (known && fits == 0) }')
    [ "$stranded" = 1 ] || { echo "The volume of $claim is not in another zone; it stays."; continue; }
    KUBECTL patch "pv/$volume" -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
    # The StatefulSet may make the claim again at once, and kubectl would then wait for that one to go.
    KUBECTL -n "$namespace" delete "pvc/$claim" --wait=false
    KUBECTL wait "pv/$volume" --for='jsonpath={.status.phase}=Released' --timeout=2m
    deleted=yes
  done
  [ $deleted = yes ] || return 0
  KUBECTL -n "$namespace" delete "pod/$pod" --wait=false
  retry KUBECTL -n "$namespace" wait "pod/$pod" --for=condition=PodScheduled --timeout=0
}

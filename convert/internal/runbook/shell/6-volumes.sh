of() { KUBECTL -n "$namespace" get "$1" --ignore-not-found -o jsonpath="$2"; }

open_move() { namespace=${1%/*} claim=${1#*/}; notes=$BACKUP/claims/$namespace.$claim; }

is_chosen() { case " ${ONLY:-$1} " in *" $1 "*) return 0 ;; esac; return 1; }

nodes_at() {
  terms=$(KUBECTL get "pv/$1" -o go-template='{{with .spec.nodeAffinity}}{{range .required.nodeSelectorTerms}}{{range .matchExpressions}}
    {{- if eq .operator "In" "NotIn"}},{{.key}} {{if eq .operator "NotIn"}}not{{end}}in ({{range $i, $v := .values}}{{if $i}},{{end}}{{$v}}{{end}}){{end}}
    {{- end}}{{"\n"}}{{end}}{{end}}') || return
  echo "$terms" | while read -r term; do KUBECTL get nodes -l "$2$term" -o name || exit; done
}

nodes_near() {
  zones=$(of "pv/$1" '{.metadata.labels.topology\.kubernetes\.io/zone} {.metadata.labels.failure-domain\.beta\.kubernetes\.io/zone}') || return
  zones=$(echo "$zones" | awk '{ gsub("__", ","); print $1 }')
  nodes_at "$1" "$nodes${zones:+,topology.kubernetes.io/zone in ($zones)}"
}

claim_pods() {
  # Each line is: name, node, ready, whether it mounts the claim, and the kind and uid of its controller.
  KUBECTL -n "$namespace" get pods -o go-template='{{range .items}}{{$ready := "no"}}{{$mounts := "no"}}
    {{- range .status.conditions}}{{if and (eq .type "Ready") (eq .status "True")}}{{$ready = "yes"}}{{end}}{{end}}
    {{- if .metadata.deletionTimestamp}}{{$ready = "no"}}{{end}}{{if eq .status.phase "Succeeded" "Failed"}}{{$ready = "ended"}}{{end}}
    {{- range .spec.volumes}}{{with .persistentVolumeClaim}}{{if eq .claimName "'"$claim"'"}}{{$mounts = "yes"}}{{end}}{{end}}{{end}}
    {{- .metadata.name}} {{or .spec.nodeName "-"}} {{$ready}} {{$mounts}}
    {{- range .metadata.ownerReferences}}{{if .controller}} {{.kind}} {{.uid}}{{end}}{{end}}{{"\n"}}{{end}}' > "$BACKUP/pods" &&
    awk '$4 == "yes" && '"$1" "$BACKUP/pods"
}

no_pods() { pods=$(claim_pods "$1") && { [ -z "$pods" ] || { echo "$2: ${pods%% *}"; false; }; }; }

# keeps a volume's disk with `Retain`, and keeps new pods off it with a region label that no node has
hold_volume() {
  open=$(nodes_at "$1" '!topology.kubernetes.io/zone,!topology.kubernetes.io/region,!failure-domain.beta.kubernetes.io/zone,!failure-domain.beta.kubernetes.io/region')
  [ -z "$open" ] || fail "pods cannot be kept off $1, as these have no zone or region label: $open"
  KUBECTL patch "pv/$1" -p '{"metadata":{"labels":{"topology.kubernetes.io/region":"berth-held"}},"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
}

hold_on() { of "pv/$1" '{.metadata.labels.topology\.kubernetes\.io/region} {.spec.persistentVolumeReclaimPolicy}'; }

evicted() {
  pods=$(claim_pods '$2 != "-"') || return
  [ -n "$pods" ] || return 0
  echo "$pods" | while read -r pod _ ready _ kind controller; do
    case $ready/$kind in
      ended/*) ;;
      */|*/Job) echo "Nothing would bring pod $pod back. Let it finish, or delete it yourself."; continue ;;
      yes/*) ! grep -F " no no $kind $controller" "$BACKUP/pods" || { echo "Pod $pod stays while those beside it are not ready."; continue; } ;;
    esac
    printf '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"%s"}}' "$pod" |
      KUBECTL create --raw "/api/v1/namespaces/$namespace/pods/$pod/eviction" -f -
  done
  return 1
}

stop_users() {
  kinds=$(KUBECTL get crd/devworkspaces.workspace.devfile.io --ignore-not-found -o name)
  started=''
  [ -z "$kinds" ] || started=$(of devworkspaces.workspace.devfile.io '{range .items[?(@.spec.started==true)]}{.metadata.name} storage-{.status.devworkspaceId}{"\n"}{end}')
  echo "$started" | while read -r workspace own; do
    case $claim in claim-devworkspace|claim-che-workspace|"$own") [ -n "$workspace" ] || continue ;; *) continue ;; esac
    echo "$workspace" >> "$notes/workspaces"
    KUBECTL -n "$namespace" patch "devworkspaces.workspace.devfile.io/$workspace" --type merge -p '{"spec":{"started":false}}'
  done
  retry evicted "$claim"
}

fits_manifest() {
  # An agent cannot apply a manifest that names another class or volume, and may delete the claim for it.
  [ "$1" = old ] || { [ ! -s "$notes/pinned" ] && [ "$(field "$notes/$1" .spec.storageClassName)" = "$(field "$notes/old" .spec.storageClassName)" ]; }
}

release_volume() {
  region=$(field "$notes/$2" '.metadata.labels.topology\.kubernetes\.io/region')
  policy=$(field "$notes/old" .spec.persistentVolumeReclaimPolicy)
  fits_manifest "$2" || policy=Retain
  [ -z "$region" ] && region=null || region="\"$region\""
  KUBECTL patch "pv/$1" -p '{"metadata":{"labels":{"topology.kubernetes.io/region":'"$region"'}},"spec":{"persistentVolumeReclaimPolicy":"'"$policy"'"}}'
  sort -u "$notes/workspaces" | while read -r workspace; do
    exists=$(of "devworkspaces.workspace.devfile.io/$workspace" '{.kind}')
    [ -z "$exists" ] || KUBECTL -n "$namespace" patch "devworkspaces.workspace.devfile.io/$workspace" --type merge -p '{"spec":{"started":true}}'
  done
  : > "$notes/workspaces"
}

untouched() {
  # Once a pod may have written to the volume, its snapshot never counts again.
  pods=$(claim_pods '$2 != "-"') && held=$(hold_on "$1") || return
  [ "$pods$held" = 'berth-held Retain' ] || : > "$notes/stale"
  [ ! -e "$notes/stale" ] || fail "$namespace/$claim may have been used since its pods were stopped. Move it back, then begin again."
}

switched() {
  state=$(of "pv/$2" '{.status.phase}') && now=$(of "pvc/$claim" '{.spec.volumeName} {.status.phase}{.metadata.deletionTimestamp}') || return
  case "$state $now" in
    "Bound $2 Bound") return 0 ;;
    # With the volume reserved, even a claim that a controller makes first gets the data.
    Released*) KUBECTL patch "pv/$2" -p '{"spec":{"claimRef":{"name":"'"$claim"'","uid":null,"resourceVersion":null}}}' ;;
    "Available $1 Bound"|"Available $1 Pending") untouched "$1" && KUBECTL -n "$namespace" delete "pvc/$claim" --wait=false ;;
    # Flux takes over the fields of a manager named kubectl, and would then try to remove volumeName.
    "Available ") KUBECTL create --field-manager berth -f "$notes/claim-$2" ;;
  esac
  echo "Claim $claim should be bound to $2 ($state), but has: $now"; return 1
}

switch_claim() {
  made=$(of "pv/$2" '{.spec.storageClassName}')
  KUBECTL patch --local -f "$notes/claim" --type merge -o json -p '{"status":null,"spec":{"volumeName":"'"$2"'","storageClassName":"'"$made"'"},
    "metadata":{"uid":null,"resourceVersion":null,"creationTimestamp":null,"finalizers":null,"annotations":{"pv.kubernetes.io/bind-completed":null,
    "pv.kubernetes.io/bound-by-controller":null,"volume.kubernetes.io/selected-node":null,"volume.beta.kubernetes.io/storage-class":null}}}' > "$notes/claim-$2"
  if ! fits_manifest "$3" && [ -n "$(field "$notes/claim" '.metadata.labels.kustomize\.toolkit\.fluxcd\.io/name')" ]; then
    KUBECTL annotate --local --overwrite -f "$notes/claim-$2" kustomize.toolkit.fluxcd.io/reconcile=disabled -o json > "$notes/draft"
    mv "$notes/draft" "$notes/claim-$2"
    echo "Flux leaves $claim alone until you remove its reconcile annotation. First give its manifest the class $made, and $2 or no volume."
  fi
  KUBECTL -n "$namespace" delete "pvc/$copy" --ignore-not-found
  retry switched "$1" "$2"
  metadata=$(field "$notes/claim-$2" .metadata)
  KUBECTL -n "$namespace" patch "pvc/$claim" --field-manager berth --type merge -p "{\"metadata\":$metadata}"
}

begin_move() {
  old=$(of "pvc/$claim" '{.spec.volumeName}')
  if [ -z "$old" ]; then
    left=$(KUBECTL get pv -l topology.kubernetes.io/region=berth-held -o jsonpath='{range .items[*]} {.spec.claimRef.namespace}/{.spec.claimRef.name} {end}')
    case $left in *" $1 "*) fail "$1 is half moved. Set RESUME to the backup folder of that session." ;; esac
    echo "$1 has no volume to move."; return
  fi
  held=$(hold_on "$old")
  [ "${held% *}" != berth-held ] || fail "$1 is half moved. Set RESUME to the backup folder of that session."
  near=$(nodes_near "$old")
  [ -z "$near" ] || { echo "$1 is in place already."; return; }
  odd=$(of "pvc/$claim" '{.metadata.deletionTimestamp}{.status.conditions[?(@.type=="Resizing")].type}{.metadata.ownerReferences[?(@.kind=="Pod")].name}')
  [ -z "$odd" ] || fail "$1 is being deleted or resized, or goes with its pod"
  driver=$(of "pv/$old" '{.spec.csi.driver}')
  [ -n "$driver" ] || fail "$1 has no CSI volume, so move it by hand"
  snapshots=$(of volumesnapshotclasses.snapshot.storage.k8s.io '{range .items[?(@.driver=="'"$driver"'")]}{.metadata.name} {.metadata.annotations.snapshot\.storage\.kubernetes\.io/is-default-class}{"\n"}{end}' |
    awk -v want="${SNAPSHOT_CLASS:-}" '{ only = $1 } want == "" ? $2 == "true" : $1 == want { chosen = $1 } END { print chosen == "" && want == "" && NR == 1 ? only : chosen }')
  [ -n "$snapshots" ] || fail "$driver has no VolumeSnapshotClass, or several and no default. Add one, or name one in SNAPSHOT_CLASS."
  maker=$(of "storageclass/${class:?set CLASS to a class for $1}" '{.provisioner}')
  case $maker in "$driver"|kubernetes.io/*) ;; *) fail "the cluster has no class $class of $driver. Name one in CLASS." ;; esac
  node=$(KUBECTL get nodes -l "$nodes" --field-selector spec.unschedulable=false -o jsonpath='{.items[*].metadata.name}')
  [ -n "$node" ] || fail "no node matches $nodes. Scale that pool up first."
  draft=$BACKUP/claims/draft; rm -rf "$draft"; mkdir -p "$draft"
  KUBECTL -n "$namespace" get "pvc/$claim" -o json > "$draft/claim"
  KUBECTL get "pv/$old" -o json > "$draft/old"
  of "pvc/$claim" '{.metadata.managedFields[?(@.operation=="Apply")].fieldsV1.f:spec.f:volumeName}{.metadata.managedFields[?(@.manager=="argocd-controller")].fieldsV1.f:spec.f:volumeName}' > "$draft/pinned"
  uid=$(field "$draft/claim" .metadata.uid)
  echo "$old berth-$(date +%s)-${uid%%-*} $snapshots ${node%% *}" > "$draft/names"
  : > "$draft/workspaces"; echo "$1" >> "$BACKUP/moves"; mv "$draft" "$notes"
}

has_value() { got=$(of "$1" "{$2}") && [ "$got" = "$3" ] || { KUBECTL -n "$namespace" describe "$1"; false; }; }

detached() {
  # A node unmounts a volume only after its last pod has gone, and until then writes may be in memory.
  handle=$(of "pv/$1" 'kubernetes.io/csi/{.spec.csi.driver}^{.spec.csi.volumeHandle}') &&
    attached=$(of volumeattachments '{.items[?(@.spec.source.persistentVolumeName=="'"$1"'")].spec.nodeName}') &&
    mounted=$(of nodes '{.items[*].status.volumesInUse[*]}') || return
  case "$attached| $mounted " in [a-z0-9]*|*" $handle "*) echo "Volume $1 is still attached to a node. $attached"; return 1 ;; esac
}

copy_volume() {
  (patience=${patience:-300}; retry detached "$old")
  untouched "$old"
  snapshot=volumesnapshots.snapshot.storage.k8s.io/$copy
  printf '{"apiVersion":"snapshot.storage.k8s.io/v1","kind":"VolumeSnapshot","metadata":{"name":"%s"},
    "spec":{"volumeSnapshotClassName":"%s","source":{"persistentVolumeClaimName":"%s"}}}' "$copy" "$snapshots" "$claim" | KUBECTL -n "$namespace" apply -f -
  (patience=${patience:-1800}; retry has_value "$snapshot" .status.readyToUse true)
  size=$(field "$notes/old" .spec.capacity.storage)
  exists=$(of "pvc/$copy" '{.kind}')
  # Naming the node, as the scheduler would, has the volume made now and there.
  [ -n "$exists" ] || KUBECTL patch --local -f "$notes/claim" --type json -o json -p '[
    {"op":"add","path":"/metadata","value":{"name":"'"$copy"'","annotations":{"volume.kubernetes.io/selected-node":"'"$node"'"}}},
    {"op":"add","path":"/spec/dataSource","value":{"apiGroup":"snapshot.storage.k8s.io","kind":"VolumeSnapshot","name":"'"$copy"'"}},
    {"op":"add","path":"/spec/dataSourceRef","value":null},{"op":"add","path":"/spec/selector","value":null},{"op":"add","path":"/spec/volumeName","value":null},
    {"op":"add","path":"/spec/storageClassName","value":"'"$class"'"},{"op":"add","path":"/spec/resources/requests/storage","value":"'"$size"'"}]' |
    KUBECTL -n "$namespace" create -f -
  (patience=${patience:-1800}; retry has_value "pvc/$copy" .status.phase Bound)
  new=$(of "pvc/$copy" '{.spec.volumeName}')
  # A free volume of the class would have been bound as it is, without the data.
  taken=$(of "pv/$new" '{.metadata.annotations.pv\.kubernetes\.io/bound-by-controller}')
  [ -z "$taken" ] || fail "$copy was given $new, which was not made from the snapshot. Move $claim back, and name a class without free volumes in CLASS."
  near=$(nodes_near "$new")
  [ -n "$near" ] || fail "the copy $new is out of reach too. Move $claim back, and name a class for $nodes in CLASS."
  KUBECTL get "pv/$new" -o json > "$notes/draft"; mv "$notes/draft" "$notes/new"
}

await_users() {
  (patience=8; retry no_pods '$2 == "-"' "This pod has no node yet") 2> /dev/null || :
  (patience=${patience:-900}; retry no_pods '$2 != "-" && $3 == "no"' "This pod is not ready")
}

# moves a claim's data through a snapshot, or goes on with that
move_claim() {
  confirmed move-claims || return
  is_chosen "$1" || return 0
  open_move "$1"
  [ ! -e "$notes/back" ] || fail "finish moving $1 back first"
  [ ! -e "$notes/done" ] || return 0
  [ -e "$notes" ] || begin_move "$1"
  [ -e "$notes" ] || return 0
  read -r old copy snapshots node < "$notes/names"
  echo "Moving $1."
  [ -e "$notes/stopped" ] || { hold_volume "$old"; stop_users "$1"; : > "$notes/stopped"; }
  now=$(of "pvc/$claim" '{.spec.volumeName}')
  if [ "$now" = "$old" ]; then untouched "$old"; else [ -e "$notes/new" ] || fail "$1 was deleted or replaced. Its data is on $old, which is kept."; fi
  [ -e "$notes/new" ] || copy_volume "$1"
  new=$(field "$notes/new" .metadata.name)
  KUBECTL patch "pv/$new" -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
  switch_claim "$old" "$new" new
  release_volume "$new" new
  await_users "$1"
  : > "$notes/done"; echo "Moved $1 to $new. Kept: volume $old and snapshot $copy."
}

# gives a claim its old volume again, however far its move has come
move_back() {
  confirmed move-back || return
  is_chosen "$1" || return 0
  open_move "$1"
  [ -e "$notes" ] || return 0
  read -r old copy snapshots node < "$notes/names"
  exists=$(of "pv/$old" '{.kind}')
  [ -n "$exists" ] || fail "the old volume of $1 is gone"
  : > "$notes/back"; rm -f "$notes/stale"
  if [ -e "$notes/new" ]; then
    new=$(field "$notes/new" .metadata.name)
    hold_volume "$new"
    state=$(of "pv/$new" '{.status.phase}')
    [ "$state" != Available ] || KUBECTL patch "pv/$new" -p '{"spec":{"claimRef":{"uid":"berth-held"}}}'
    now=$(of "pvc/$claim" '{.spec.volumeName}')
    [ "$now" != "$new" ] || stop_users "$1"
    switch_claim "$new" "$old" old
    echo "Kept: volume $new, with whatever was written since the move."
  fi
  # A volume that the copy has by now is kept too, as it may be somebody else's.
  new=$(of "pvc/$copy" '{.spec.volumeName}')
  [ -z "$new" ] || KUBECTL patch "pv/$new" -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
  KUBECTL -n "$namespace" delete "pvc/$copy" --ignore-not-found
  now=$(of "pvc/$claim" '{.spec.volumeName} {.status.phase}{.metadata.deletionTimestamp}')
  [ "$now" = "$old Bound" ] || fail "$1 was deleted or replaced. Its data is on $old, which is kept."
  release_volume "$old" old
  mv "$notes" "$BACKUP/claims/$copy"; echo "$1 has $old again."
}

# runs a command on the cluster that Flux or Argo CD is in
on_hub() { (CONTEXT=${HUB:-$CONTEXT}; "$@"); }

peek() { KUBECTL -n "$1" get "$2" -o jsonpath="$3"; }

report() {
  case $2 in
    applicationset*) peek "$1" applications.argoproj.io '{range .items[?(@.metadata.ownerReferences[0].name=="'"${2#*/}"'")]}'"$3"'{"\n"}{end}' ;;
    *) peek "$1" "$2" "$3" ;;
  esac
}

# fails unless the commit that Flux or Argo CD has fetched has the `new` files, or the `old` ones
fetched() {
  case $3 in
    kustomization*)
      from=$(peek "$2" "$3" '{.spec.sourceRef.namespace} {.spec.sourceRef.kind}.source.toolkit.fluxcd.io/{.spec.sourceRef.name}') && at=${from% *} &&
        found=$(peek "${at:-$2}" "${from#* }" '{.status.artifact.revision} {.status.artifact.metadata}') ;;
    *) found=$(report "$2" "$3" '{.status.sync.revision} {.status.sync.revisions}') ;;
  esac || fail "cannot read $3"
  revisions_are "$1" "$found" || { echo "$3 has fetched: $found"; return 1; }
}

# is the same for the commit that it has applied
synced() {
  case $3 in
    kustomization*) found=$(peek "$2" "$3" '{.status.lastAppliedRevision} {.status.lastAppliedOriginRevision}') ;;
    *) found=$(report "$2" "$3" '{.status.sync.status}|{.status.sync.revision} {.status.sync.revisions}|{.status.operationState.phase}|{.status.operationState.syncResult.revision} {.status.operationState.syncResult.revisions}' |
      awk -F '|' '{ print "-", ($1 == "Synced" ? $2 : ""), ($3 == "Succeeded" ? $4 : "") }') ;;
  esac
  revisions_are "$1" "$found" || { echo "$3 has not applied the $1 files; see its status."; return 1; }
}

# stops unless Flux or Argo CD really applies a saved object, and so would make it again
deploys() {
  [ -s "$1" ] || return 0
  id=$(field "$1" '.metadata.namespace}_{.metadata.name')_$2
  marks=$(KUBECTL get -f "$1" --ignore-not-found -o go-template='{{define "all"}}{{range $key, $value := .}}{{$key}}={{printf "%.63q\n" $value}}{{end}}{{end}}
    {{- template "all" .metadata.labels}}{{template "all" .metadata.annotations}}')
  case $4 in
    kustomization*)
      if echo "$marks" | grep -Eix 'kustomize.toolkit.fluxcd.io/(reconcile="disabled"|ssa="ignore")'; then fail "for that, Flux does not apply ${1##*/}"; fi
      [ -z "$marks" ] || [ "$(echo "$marks" | grep -Fcx -e "kustomize.toolkit.fluxcd.io/name=\"${4#*/}\"" -e "kustomize.toolkit.fluxcd.io/namespace=\"$3\"")" = 2 ] ||
        fail "${1##*/} does not have the labels of $4, which therefore did not apply it last"
      listed=$(CONTEXT=${5:-$CONTEXT}; peek "$3" "$4" '{range .status.inventory.entries[*]}{.id}{"\n"}{end}') ;;
    # What is only left over, for Argo CD to prune, gets a longer line.
    *) listed=$(CONTEXT=${5:-$CONTEXT}; report "$3" "$4" '{range .status.resources[*]}{.namespace}_{.name}_{.group}_{.kind}{.requiresPruning}{"\n"}{end}') ;;
  esac
  echo "$listed" | grep -Fqx -e "$id" || fail "$4 does not list ${1##*/} among its objects, so it would neither change it nor make it again"
}

notes_on() { echo "$(git rev-parse --absolute-git-dir)/berth/$(echo "$CONTEXT $1 $2" | git hash-object --stdin)"; }

can_sync() {
  fetched any "$1" "$2" || fail "that is no commit of this repository"
  now=$(peek "$1" "$2" "{$3}")
  [ ! -e "$(notes_on "$1" "$2")/was" ] || return 0
  case ${now:-null}/$4 in
    true/true) fail "$2 is suspended, so the change would never arrive. Find out why, and resume it first." ;;
    null/null | *'"enabled":false'*) echo "$2 has no automated sync. Sync it yourself, but not before a step waits for the cluster to have the change." ;;
  esac
}

set_field() {
  patch=$4; rest=$3
  while [ -n "$rest" ]; do patch="{\"${rest##*.}\":$patch}"; rest=${rest%.*}; done
  # Flux takes back what a manager named kubectl has set.
  KUBECTL -n "$1" patch "$2" --field-manager berth --type merge -p "$patch"
}

# sets a field for the time being, and notes its value under `.git/berth`
pause() {
  notes=$(notes_on "$1" "$2"); mkdir -p "$notes/for"
  now=$(peek "$1" "$2" "{$3}")
  [ -e "$notes/was" ] || echo "${now:-null}" > "$notes/was"
  : > "$notes/for/$PASS"
  [ "${now:-null}" = "$4" ] || set_field "$@"
}

is_paused() {
  now=$(peek "$1" "$2" "{$3}") && busy=$(report "$1" "$2" '{.spec.syncPolicy.automated}{.operation}') &&
    [ "${now:-null}$busy" = "$4" ] || fail "$2 is syncing, or something has resumed it. Suspend whatever deploys it, and go back to the step that pauses it."
}

# gives the field that value again, once no other cluster's pass needs the pause
unpause() {
  notes=$(notes_on "$1" "$2")
  [ -e "$notes/was" ] || return 0
  rm -f "$notes/for/$PASS"; was=$(cat "$notes/was")
  [ -z "$(ls "$notes/for")" ] || { echo "$2 stays paused until the other clusters have come this far."; return; }
  if [ "$was" = "$4" ]; then echo "$2 was paused or synced by hand before, and stays so."; else set_field "$1" "$2" "$3" "$was"; fi
  rm -r "$notes"
}

# makes berth's edits in a copy of a saved object
preview() {
  [ -s "$1" ] || return 0
  KUBECTL patch --local -f "$1" --type merge -p '{"status":null,"metadata":{"uid":null,"resourceVersion":null}}' -o json |
    KUBECTL patch --local -f - --type merge -p "$3" -o json | KUBECTL patch --local -f - --type json -p "$4" -o json > "$2"
}

dry_run() {
  # The answer has the values as the cluster will store them.
  KUBECTL replace --dry-run=server --validate=strict -f "$1" -o json > "$BACKUP/answer"
  preview "$BACKUP/answer" "$1" '{}' '[]'
}

# fails unless fields of a live object are as in such a copy (`new`), or are not (`old`)
is_as() {
  want=$(field "$2" "$3") && got=$(KUBECTL get -f "$2" -o jsonpath="{$3}") || fail "cannot compare $2 with the cluster"
  if [ "$got" = "$want" ]; then side=new; else side=old; fi
  [ "$side" = "$1" ] || { echo "The cluster has the $side ${2##*/}."; return 1; }
}

is_outdated() {
  [ -s "$2" ] || return 1
  exists=$(KUBECTL get -f "$2" --ignore-not-found -o name) || fail "cannot look for $2 in the cluster"
  [ -n "$exists" ] && ! is_as "$@"
}

# stops if a StatefulSet that is made again from git would scale, or lose a part of its pod template
remakable() {
  now=$(KUBECTL get -f "$1" -o jsonpath='{.spec.replicas}')
  [ "$now" = "${3:-$now}" ] || fail "$2 has another number of replicas than its file"
  KUBECTL get -f "$1" --show-managed-fields \
    -o jsonpath='{range .metadata.managedFields[*]}{.manager} {.fieldsV1.f:spec.f:template}{"\n"}{end}' > "$BACKUP/managers"
  if awk 'NF > 1 && $1 !~ /^(kustomize-controller|argocd)/' "$BACKUP/managers" | grep .; then may_restart "$2"; fi
}

sources_of() { peek "$1" "$2" '{.spec.patches}{.spec.values}{.spec.postRenderers}{.spec.source}{.spec.sources}{.spec.template.spec.source}{.spec.template.spec.sources}'; }

sources_are() {
  now=$(sources_of "$2" "$3") || return
  if [ "$now" = "$(cat "$4")" ]; then side=old; else side=new; fi
  [ "$side" = "$1" ] || { echo "$3 still has its $side patches."; return 1; }
}

# reverts berth's commit on a new branch, from the commit that the cluster follows
revert_change() {
  if fetched old "$@" > /dev/null; then
    echo "The cluster's branch lacks the change, so there is nothing to revert. Close its pull request; if you have just merged it, paste this step again in a few minutes."
    return
  fi
  fetched new "$@" || fail "berth's edits were changed since, so revert them by hand"
  git checkout -q -b "berth/rollback-$(date +%Y%m%d-%H%M%S)" "$(cat "$BACKUP/revision")"
  git revert --no-edit "$CHANGE"
}

# stops unless a saved object belongs to a Helm release
released() {
  [ "$(field "$1" '.metadata.annotations.meta\.helm\.sh/release-name')" = "$2" ] ||
    fail "${1##*/} does not belong to the Helm release $2, so an upgrade would not change it"
}

can_upgrade() {
  now=$(peek "$1" "$2" '{.spec.suspend}')
  [ "$now" != true ] || fail "$2 is suspended, so the change would never arrive. Find out why, and resume it first."
}

# fails unless a HelmRelease is ready with its latest spec
upgraded() {
  now=$(peek "$1" "$2" '{.metadata.generation}{range .status.conditions[?(@.type=="Ready")]} {.observedGeneration} {.status}{end}') || return
  [ "$now" = "${now%% *} ${now%% *} True" ] || { echo "$2 is not ready; see its status."; return 1; }
}

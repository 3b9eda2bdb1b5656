get_live() { KUBECTL get "$@" --ignore-not-found -o jsonpath='{@}' > "$BACKUP/current"; }

unclaimed() {
  managers=$(berth runbook-step managers "$@") || fail "cannot tell who manages the objects"
  [ -z "$managers" ] || confirmed suspended > /dev/null ||
    fail "$managers That would undo the steps, so make the change there. Or suspend it until it has the edited files, and add suspended to CONFIRM."
}

# stops if Flux, Argo CD, Helm or another program manages one of some live objects
unmanaged() { get_live "$@"; unclaimed "$BACKUP/current"; }

patch_for() {
  berth runbook-step patch "$@" > "$BACKUP/patch" ||
    fail "give that field the value that the file had, or put the cluster's value in the file and make this page again"
  [ ! -s "$BACKUP/patch" ] || unclaimed "$1" "$BACKUP/patch"
}

# copies a saved object with one edit, given as the old fields and the new
edit_copy() {
  printf '%s\n' "$3" > "$BACKUP/from"; printf '%s\n' "$4" > "$BACKUP/to"; : > "$BACKUP/defaults"
  # Where the file set nothing, the cluster may have filled in a default.
  [ -z "${5:-}" ] || KUBECTL patch -f "$1" --dry-run=server --type merge -p "$5" -o json > "$BACKUP/defaults" 2> /dev/null || :
  patch_for "$1" "$BACKUP/from" "$BACKUP/to" "$BACKUP/defaults"
  berth runbook-step object "$1" "$BACKUP/from" "$BACKUP/to" "$BACKUP/defaults" > "$2"
}

try_edit() {
  # The saved copy may have defaults that only the old CRD knows.
  KUBECTL get -f "$1" -o json > "$BACKUP/current" && berth runbook-step object "$BACKUP/current" "$1" "$2" > "$BACKUP/next" &&
    KUBECTL replace --dry-run=server --validate=strict -f "$BACKUP/next" || fail "the cluster does not take the edit of ${1##*/}"
}

show_edit() {
  [ -s "$1" ] || return 0
  berth runbook-step object "$1" "$1" "$1" | KUBECTL patch --local -f - --type merge -p '{}' -o yaml > "$BACKUP/from"
  KUBECTL patch --local -f "$2" --type merge -p '{}' -o yaml | diff -u -L "$1" -L "$2" "$BACKUP/from" - || [ $? = 1 ]
}

# patches a live object in just the fields in which two copies differ, and stops if one of those has a third value
change() {
  [ -s "$1" ] || return 0
  for attempt in 1 2 3 4 5; do
    KUBECTL get -f "$1" -o jsonpath='{@}' > "$BACKUP/current"
    patch_for "$BACKUP/current" "$1" "$2"
    [ -s "$BACKUP/patch" ] || return 0
    # The patch names the object's version, so it fails if somebody else has written since.
    KUBECTL patch -f "$1" --type merge --patch-file "$BACKUP/patch" 2> "$BACKUP/errors" ||
      grep -q 'has been modified' "$BACKUP/errors" || fail "$(cat "$BACKUP/errors")"
  done
  fail "the cluster does not keep the edit of ${1##*/}. $(cat "$BACKUP/errors")"
}

# is the same for immutable fields: it deletes the live object, and makes it again as it was but for those
remake() {
  [ -e "$1" ] || return 0
  [ -s "$1" ] || set -- "$2" "$2" "$3"
  # The object is missing if an earlier run was cut short.
  latest=$BACKUP/latest-${1##*/}; get_live -f "$1"
  if [ -s "$BACKUP/current" ]; then cp "$BACKUP/current" "$latest"; elif [ ! -e "$latest" ]; then cp "$1" "$latest"; fi
  patch_for "$latest" "$1" "$2"
  [ -s "$BACKUP/patch" ] || [ ! -s "$BACKUP/current" ] || return 0
  berth runbook-step object "$latest" "$1" "$2" > "$BACKUP/next"
  creatable "$BACKUP/next"
  KUBECTL delete -f "$BACKUP/next" "$3" --ignore-not-found
  KUBECTL create -f "$BACKUP/next"
  # kubectl has recorded the whole object as last applied, so the next apply would remove what the file lacks.
  annotations=$(field "$BACKUP/next" .metadata.annotations)
  printf '{"metadata":{"annotations":%s}}' "${annotations:-"{}"}" | KUBECTL patch -f "$BACKUP/next" --type merge --patch-file /dev/stdin > /dev/null
  change "$1" "$2"
}

# stops if a workload would restart its pods, although its file says that it does not
holds_pods() {
  strategy=$(KUBECTL get -f "$1" --ignore-not-found -o jsonpath='{.kind}/{.spec.paused}{.spec.updateStrategy.type}')
  case $strategy in ''|*/true|*/OnDelete) return ;; esac
  confirmed "restart:$2" > /dev/null || fail "in the cluster $2 is not paused or OnDelete, so its pods would restart. To accept that, add restart:$2 to CONFIRM."
}

# stops unless a live object is as its file was before the migration, or is now
undrifted() {
  if KUBECTL diff -f "$2" > /dev/null 2>&1; then return; fi
  # A write in an older version may count as a change although no field differs.
  export KUBECTL_EXTERNAL_DIFF='diff -u -N -I generation'
  KUBECTL replace --dry-run=server --validate=false -f "$1" -o jsonpath-as-json='{.spec}' > "$BACKUP/from" &&
    KUBECTL get -f "$1" -o jsonpath-as-json='{.spec}' | diff -u - "$BACKUP/from" && KUBECTL diff -f "$1" || confirmed "$3" > /dev/null ||
    fail "the cluster differs from the file as shown above, and the conversion writes every field. Put the cluster's values in the file and make this page again, or add $3 to CONFIRM."
}

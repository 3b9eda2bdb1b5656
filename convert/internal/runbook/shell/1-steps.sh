fail() { echo "STOP: $*" >&2; exit 1; }

passed() { echo "$CONTEXT" > "$BACKUP/step-$1"; echo "Step $1 ${2:-passed}."; }

after() {
  grep -Fqsx -e "$CONTEXT" "$BACKUP/step-$1" || fail "step $1 has not passed on $CONTEXT"
  # What passed after that step no longer counts, should this one fail or undo it.
  for later in "$BACKUP"/step-*; do [ "${later##*-}" -le "$1" ] || rm -f "$later"; done
}

confirmed() {
  case " ${CONFIRM:-} " in *" $1 "*) return 0 ;; esac
  echo "Skipped: this step needs CONFIRM=$1"; return 1
}

needs() { confirmed "$1" > /dev/null || fail "to go on, add $1 to CONFIRM"; }

# repeats a command for up to five minutes
retry() {
  tries=0
  until ("$@") > /dev/null 2>&1; do
    [ $((tries += 1)) -lt "${patience:-150}" ] || { "$@" || fail "gave up waiting"; break; }
    sleep 2
  done
}

# runs `berth check` with the saved Nodes or volumes, unless the cluster has none
check_with() {
  for list in $(echo "$1" | tr , ' '); do
    if grep -q name "$BACKUP/$list"; then set -- "$@" --with "$BACKUP/$list"; fi
  done
  shift; berth check "$@"
}

inspect() {
  check_with "$@" > "$BACKUP/findings" 2>&1 || [ $? = 1 ] || { cat "$BACKUP/findings"; fail "berth could not run"; }
  cat "$BACKUP/findings"
  if grep -q ': error: ' "$BACKUP/findings"; then verdict='found errors in the cluster as it is now. Go on only if this plan is meant to cure them'; fi
}

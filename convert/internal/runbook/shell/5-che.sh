json_members() { printf '%s\n' "$1" | tr -s '[]{},' '\n' | sed '/:""$/d; /^$/d' | sort; }

# fails while a user's namespace has another annotation than a field of the CheCluster
che_annotated() {
  want=$(KUBECTL get -f "$1" -o jsonpath="{$2}") || return
  for labels in app.kubernetes.io/part-of=che.eclipse.org,app.kubernetes.io/component=workspaces-namespace \
    che.eclipse.org/workspace-namespace-owner-uid,che.eclipse.org/workspace-namespace-owner-uid!=; do
    KUBECTL get namespaces -l "$labels" --field-selector status.phase=Active \
      -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.annotations.controller\.devfile\.io/'"$3"'}{"\n"}{end}' > "$BACKUP/annotations" || return
    while read -r name value; do
      [ "$(json_members "$value")" = "$(json_members "$want")" ] || { echo "Namespace $name lacks the new $3."; return 1; }
    done < "$BACKUP/annotations"
  done
}

has_labels() { have=$(KUBECTL -n "$1" get "$2" --field-selector "metadata.name=$3" -l "$4" -o name) && [ -n "$have" ]; }

# gives a ConfigMap or Secret the labels by which Che finds it, unless somebody else manages it
label_for_che() {
  if has_labels "$@"; then return; fi
  KUBECTL -n "$1" get "$2/$3" -o name
  (unmanaged -n "$1" "$2/$3") || fail "put the labels $4 in the manifest of $2/$3, and deploy that first"
  for label in $(echo "$4" | tr , ' '); do KUBECTL -n "$1" label --overwrite "$2/$3" "$label"; done
}

# makes the Secret with the proxy's login, or checks the one that is there
proxy_secret() {
  exists=$(KUBECTL -n "$1" get "secret/$2" --ignore-not-found -o name)
  if [ -z "$exists" ]; then
    # In files the password does not show in the list of processes.
    printf %s "${PROXY_USER:-$(KUBECTL -n "$1" get "$3" -o jsonpath='{.spec.server.proxyUser}')}" > "$BACKUP/user"
    printf %s "${PROXY_PASSWORD:-$(KUBECTL -n "$1" get "$3" -o jsonpath='{.spec.server.proxyPassword}')}" > "$BACKUP/password"
    [ -s "$BACKUP/user" ] && [ -s "$BACKUP/password" ] || fail "the cluster does not have the proxy's login. Set PROXY_USER and PROXY_PASSWORD."
    KUBECTL -n "$1" create secret generic "$2" --from-file "$BACKUP/user" --from-file "$BACKUP/password"
  fi
  keys=$(KUBECTL -n "$1" get "secret/$2" -o go-template='{{with .data}}{{if and .user .password}}both{{end}}{{end}}')
  [ -n "$keys" ] || fail "the Secret $2 lacks the key user or password"
}

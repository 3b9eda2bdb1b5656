# prints one object of the manifests on its input
pick() {
  KUBECTL patch --local -f - --type merge \
    -p '{"status":null,"metadata":{"uid":null,"resourceVersion":null,"managedFields":null}}' \
    -o jsonpath='{.kind}/{.metadata.namespace}/{.metadata.name} {@}{"\n"}' 2> "$BACKUP/errors" |
    awk -v id="$1 " 'index($0, id) == 1 { print substr($0, length(id) + 1); n++ } END { exit n != 1 }' ||
    { cat "$BACKUP/errors" >&2; fail "the manifests do not have exactly one $1"; }
}

field() { KUBECTL patch --local -f "$1" --type merge -p '{}' -o jsonpath="{$2}"; }

# fails unless a field in the cluster equals that in a file
verify() {
  want=$(field "$1" "$2") && got=$(KUBECTL get -f "$1" -o jsonpath="{$2}") &&
    [ "$got" = "$want" ] || fail "$2 in the cluster is not as in $1"
}

# makes an object, and never overwrites one
add_new() {
  exists=$(KUBECTL get -f "$1" --ignore-not-found -o name)
  [ -n "$exists" ] || KUBECTL apply -f "$1"
  KUBECTL diff -f "$1" || fail "the cluster has another object of that name"
}

# puts back a saved object's spec and annotations
restore() {
  spec=$(field "$1" .spec) && annotations=$(field "$1" .metadata.annotations) &&
    printf '[{"op":"add","path":"/spec","value":%s},{"op":"add","path":"/metadata/annotations","value":%s}]' \
      "$spec" "${annotations:-null}" | KUBECTL patch -f "$1" --type json --patch-file /dev/stdin
}

# fails unless the cluster would accept an object once the old one is gone
creatable() {
  answer=$(KUBECTL create --dry-run=server --validate=strict -f "$1" 2>&1) ||
    case $answer in *AlreadyExists*) ;; *) fail "$answer" ;; esac
}

# commits the files that berth changed, and no others, on a new branch
commit_change() {
  if git_files diff --quiet HEAD; then
    git rev-parse -q --verify "$CHANGE" > /dev/null || fail "there is nothing to commit; make this page again"
    echo "The commit is made already."; return
  fi
  git checkout -q -b "berth/upgrade-$(date +%Y%m%d-%H%M%S)"
  git_files commit -m 'Migrate placement with berth' -m "$1"
  git update-ref "$CHANGE" HEAD
}

commit_is() (
  git cat-file -e "$2^{commit}" 2> /dev/null || exit
  # A merge may squash or rebase, so only the files tell: taking them to that side must change nothing.
  case $1 in any) exit 0 ;; new) from=$CHANGE^ to=$CHANGE ;; old) from=$CHANGE to=$CHANGE^ ;; esac
  git rev-parse -q --verify "$CHANGE" > /dev/null || { [ "$1" = old ]; exit; }
  cd "$(git rev-parse --show-toplevel)" && export GIT_INDEX_FILE="$BACKUP/index" && git read-tree "$2" &&
    git diff-tree -p --binary "$from" "$to" | git apply --cached --3way 2> /dev/null && git diff-index --cached --quiet "$2"
)

revisions_are() (
  # Each line is of one object, and may also name commits of other repositories.
  printf '%s\n' "$2" | while read -r line; do
    for fetch in false true; do
      if $fetch; then git fetch -q --all < /dev/null || :; fi
      for revision in $(echo "$line" | grep -Eow '[0-9a-f]{40}'); do
        if commit_is "$1" "$revision"; then echo "$revision" > "$BACKUP/revision"; continue 3; fi
      done
    done
    exit 1
  done
)

# Both hooks read the whole repository: a class and its consumers, or a base and
# its overlays, are seldom in the same commit.
- id: berth-check
  name: berth check
  description: Report Kubernetes placement config that is wrong or still to migrate.
  entry: berth check
  args: [.]
  language: golang
  pass_filenames: false
  types_or: [yaml, json]
- id: berth-migrate
  name: berth migrate
  description: Migrate legacy Kubernetes placement config in place.
  entry: berth migrate --write
  args: [.]
  language: golang
  pass_filenames: false
  types_or: [yaml, json]

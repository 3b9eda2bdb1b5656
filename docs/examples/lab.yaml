apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: rust
spec:
  prettyName: Rust lab
  environmentList:
  - name: editor
    image: rust
    nodeSelector:
      crownlabs.polito.it/node-size: big

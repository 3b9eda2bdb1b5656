apiVersion: crownlabs.polito.it/v1alpha2
kind: Template
metadata:
  name: lab
spec:
  prettyName: Lab
  nodeSelector: {}

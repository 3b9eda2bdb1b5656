# The map that held this is emptied in the base.
- op: add
  path: /spec/components
  value:
    cheServer:
      extraProperties:
        CHE_OIDC_EMAIL__CLAIM: mail
# The base now has this block.
- op: add
  path: /spec/devEnvironments/startTimeoutSeconds
  value: 600
- op: remove
  path: /spec/devEnvironments/tolerations

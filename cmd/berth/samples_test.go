package main

import (
	"strings"
	"testing"
)

// Small inputs for the tests of the command line. The rules have golden cases.
const (
	legacyChe = `apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  components:
    cheServer:
      extraProperties:
        CHE_WORKSPACE_POD_NODE__SELECTOR: pool=dev
        CHE_OIDC_USERNAME__CLAIM: email
  devEnvironments:
    storage:
      pvcStrategy: per-workspace
`
	typedChe = `apiVersion: org.eclipse.che/v2
kind: CheCluster
metadata:
  name: che
spec:
  components:
    cheServer:
      extraProperties:
        CHE_OIDC_USERNAME__CLAIM: email
  devEnvironments:
    storage:
      pvcStrategy: per-workspace
    nodeSelector:
      pool: dev
`
	plainObject = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n"
	// It has a warning and nothing to fix.
	warnedObject = plainObject + "  annotations:\n    berth/ignore: zone-clases\n"
)

var invalidChe = strings.NewReplacer("pool=dev", "pool=not a label", "name: che", "name: invalid").Replace(legacyChe)

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("the text differs (- want, + got):\n%s", difference(want, got))
	}
}

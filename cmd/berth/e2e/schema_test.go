//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"
)

const pumpCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pumps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Pump, plural: pumps}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          closed: {type: array, items: &item {type: object, properties: {listed: {type: object}}}}
          list: {type: array, items: *item, x-kubernetes-preserve-unknown-fields: true}
          lists: {type: array, items: {type: array, items: *item}, x-kubernetes-preserve-unknown-fields: true}
          map: {type: object, properties: {listed: *item}, x-kubernetes-preserve-unknown-fields: true}
          values: {type: object, additionalProperties: *item, x-kubernetes-preserve-unknown-fields: true}
`

func TestUnknownFieldsAreThoseOfTheAPIServer(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.apply(pumpCRD)
	c.await("pumps are served", func() bool { return c.try("", "get", "pumps").code == 0 })
	crd := filepath.Join(project{"crd.yaml": pumpCRD}.write(t), "crd.yaml")
	for _, field := range []string{
		"closed: [{id: 1}]", "list: [{id: {a: 1}}]", "list: [{listed: {id: 1}}]", "lists: [[{id: 1}]]",
		"map: {id: {a: 1}}", "map: {listed: {id: 1}}", "values: {a: {id: 1}}",
	} {
		pump := "apiVersion: example.com/v1\nkind: Pump\nmetadata: {name: p}\n" + field + "\n"
		out := tryBerth(t, pump, "check", "--strict", "--with", crd, "-")
		if err := c.dryRun(pump); (err == nil) != (out.code == 0) {
			t.Errorf("%s: the server says %v, and berth:\n%s%s", field, err, out.stdout, out.stderr)
		}
	}
}

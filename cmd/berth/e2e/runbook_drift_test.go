//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Scaling this set down deletes its claims.
const ledger = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: shop}
spec:
  serviceName: ledger
  replicas: 1
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      nodeSelector: {pool: old}
      containers: [{name: db, image: "ledger:1"}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], storageClassName: gp2, resources: {requests: {storage: 1Gi}}}
`

func (s *session) write(name, text string) {
	must(s.c.t, os.WriteFile(s.path(name), []byte(text), 0o644))
}

func TestRunbookKeepsDrift(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"in place": moveFlags[:2], "made again": moveFlags} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := twoPools(t, "")
			c := s.c
			s.sh = "zsh"
			s.addClass("gp3")
			s.write("db.yaml", ledger)
			c.apply(ledger)
			c.kubectl("-n", "shop", "set", "image", "statefulset/ledger", "db=ledger:hotfix")
			c.kubectl("-n", "shop", "patch", "statefulset/ledger", `-p={"spec": {"replicas": 2, "template": {"spec": {"tolerations": [{"key": "hotfix", "operator": "Exists"}]}}}}`)
			c.kubectl("-n", "shop", "delete", "pods", "--all", "--force") // or the first could restart for the hotfix
			s.awaitPlacements("ledger=old ledger=old")
			get := func(path string) string {
				return c.kubectl("-n", "shop", "get", "statefulset/ledger", "-o=jsonpath="+path)
			}
			state := func() string {
				return get("{.spec.replicas} {.spec.template..image} {.spec.template..nodeSelector} {.spec.template..tolerations[*].key}")
			}
			claims := func() string { return c.kubectl("-n", "shop", "get", "pvc", "-o=jsonpath={.items[*].metadata.uid}") }
			before := claims()
			s.plan(append(flags[:len(flags):len(flags)], "db.yaml")...)

			// An interactive shell also expands history.
			if out := s.paste("bash", "--norc", "-i"); strings.Contains(out, "STOP: step") || strings.Contains(out, "event not found") {
				t.Fatalf("the plan stopped:\n%s", out)
			}
			equal(t, "the state", state(), `2 ledger:hotfix {"team":"new"} hotfix dedicated`)
			equal(t, "the claims", claims(), before)
			// kubectl's record is that of the migrated file, so the next apply removes nothing of the drift.
			equal(t, "what was last applied", c.kubectl("-n", "shop", "apply", "view-last-applied", "statefulset/ledger", "-o=yaml"),
				c.kubectl("patch", "--local", "-f", s.path("db.yaml"), "--type=merge", `-p={"metadata": {"annotations": {}}}`, "-o=yaml"))

			// What happens after the backup stays too.
			c.kubectl("-n", "shop", "scale", "statefulset/ledger", "--replicas=3")
			s.awaitPlacements("ledger=new ledger=new ledger=new")
			before = claims()
			s.resume("CONFIRM=rollback", "everything back")
			equal(t, "the restored state", state(), `3 ledger:hotfix {"pool":"old"} hotfix`)
			equal(t, "the restored class", get("{.spec..storageClassName}"), "gp2")
			equal(t, "the claims at the end", claims(), before)
		})
	}
}

// ledgerServer returns a session with the ledger's file, its plan, and no controllers.
func ledgerServer(t *testing.T) *session {
	c := startAPIServer(t)
	c.kubectl("create", "namespace", "shop")
	c.apply(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "new", "labels": {"pool": "new"}}, "status": {"capacity": {"pods": "20"}}}`)
	s := newSession(c, "")
	s.write("db.yaml", ledger)
	s.plan("--replace-label=pool=old:pool=new", "db.yaml")
	return s
}

func (c *cluster) ledgerPool() string {
	return c.kubectl("-n", "shop", "get", "statefulset/ledger", "-o=jsonpath={.spec.template.spec.nodeSelector.pool}")
}

func TestRunbookStopsAtDriftInAnEditedField(t *testing.T) {
	t.Parallel()
	s := ledgerServer(t)
	c := s.c
	c.apply(ledger)
	const conflict = "in a field that berth edits too: spec.template.spec.nodeSelector.pool"
	pin := func(pool string) {
		c.kubectl("-n", "shop", "patch", "statefulset/ledger", fmt.Sprintf(`-p={"spec": {"template": {"spec": {"nodeSelector": {"pool": %q}}}}}`, pool))
	}
	pin("emergency")
	s.stops(conflict, "", "Look at", "Save the", "Migrate the")
	equal(t, "the file", readFile(t, s.path("db.yaml")), ledger)

	pin("old")
	s.succeed("sh", s.script("Look at", "Save the", "Migrate the", "Read what"))
	pin("emergency")
	s.stops(conflict, "", "Apply StatefulSet")
	equal(t, "the pool", c.ledgerPool(), "emergency")
}

func TestRunbookRestartsNothingUnannounced(t *testing.T) {
	t.Parallel()
	s := ledgerServer(t)
	s.c.apply(ledger)
	s.write("db.yaml", ledger+"  updateStrategy: {type: OnDelete}\n")
	s.plan("--replace-label=pool=old:pool=new", "db.yaml")
	s.stops("add restart:shop/ledger to CONFIRM", "", "Look at", "Save the", "Migrate the", "Read what", "Apply StatefulSet")
	equal(t, "the pool", s.c.ledgerPool(), "old")
	s.c.kubectl("-n", "shop", "patch", "statefulset/ledger", `-p={"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}`)
	s.resume("", "Apply StatefulSet")
	equal(t, "the pool", s.c.ledgerPool(), "new")
}

func TestRunbookLeavesWhatOthersManage(t *testing.T) {
	t.Parallel()
	s := ledgerServer(t)
	c := s.c
	with := func(metadata string) string {
		return strings.Replace(ledger, "namespace: shop", "namespace: shop, "+metadata, 1)
	}
	for _, other := range []struct{ name, manifest, manager string }{
		{"the field manager argocd-controller", with("labels: {app.kubernetes.io/instance: db}"), "argocd-controller"},
		{"Argo CD", with("annotations: {argocd.argoproj.io/tracking-id: db}"), "kubectl"},
		{"Flux's Helm controller", with("labels: {helm.toolkit.fluxcd.io/name: db}"), "kubectl"},
		{"Helm", with("annotations: {meta.helm.sh/release-name: db}"), "kubectl"},
		{"Ledger main", with("ownerReferences: [{apiVersion: example.com/v1, kind: Ledger, name: main, uid: '1', controller: true}]"), "kubectl"},
		{"the field manager ledger-operator", ledger, "ledger-operator"},
	} {
		c.pipe(other.manifest, "create", "--field-manager="+other.manager, "-f", "-")
		if out := s.paste("sh"); !strings.Contains(out, "StatefulSet shop/ledger is managed by "+other.name+".") || c.ledgerPool() != "old" {
			t.Errorf("%s went unnoticed:\n%s", other.name, out)
		}
		equal(t, "the file", readFile(t, s.path("db.yaml")), ledger)
		c.pipe(ledger, "delete", "-f", "-")
	}

	// A manager may also come between two steps.
	c.apply(ledger)
	s.succeed("sh", s.script("Look at", "Save the", "Migrate the", "Read what"))
	c.pipe(ledger, "apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-f", "-")
	s.stops("managed by the field manager kustomize-controller", "", "Apply StatefulSet")
	equal(t, "the pool", c.ledgerPool(), "old")
}

func TestRunbookPreparesForV2(t *testing.T) {
	t.Parallel()
	c := startCheServer(t)
	// With no conversion webhook, this lets one stored object have the fields of both versions.
	for version := range 2 {
		c.kubectl("patch", "crd/checlusters.org.eclipse.che", "--type=json", fmt.Sprintf(`-p=[{"op": "add", "value": true,
			"path": "/spec/versions/%d/schema/openAPIV3Schema/properties/spec/x-kubernetes-preserve-unknown-fields"}]`, version))
	}
	s := newSession(c, "runbook/v2-proxy")
	s.sh = "zsh"
	c.await("the CRD keeps v1's fields", func() bool {
		return c.kubectl("create", "--dry-run=server", "-f", s.path("che.yaml"), "-o=jsonpath={.spec.server.proxyUser}") != ""
	})
	c.kubectl("apply", "-f", s.path("che.yaml"))
	s.plan("--to=v2", "--platform=kubernetes", "che.yaml")
	const prepare = "outside the CheCluster"
	setPort := func(port string) {
		c.kubectl("-n", "ide", "patch", "checluster.v1.org.eclipse.che/che", "--type=merge", `-p={"spec": {"server": {"proxyPort": "`+port+`"}}}`)
	}

	setPort("8080")
	s.stops("add overwrite:ide/che to CONFIRM", "", "Look at", "Save the", "Migrate the", "know the new fields", "Read what")
	setPort("3128")
	s.stops(`"corp-ca" not found`, "", "Read what", prepare)
	c.kubectl("-n", "ide", "create", "configmap", "corp-ca", "--field-manager=helm", "--from-literal=ca.crt=text")
	s.stops("in the manifest of configmap/corp-ca", "", prepare)
	s.resume("CONFIRM=suspended", prepare)
	s.resume("", prepare, "Apply CheCluster")
	equal(t, "what Che finds", c.kubectl("-n", "ide", "get", "secrets,configmaps", "-l", "app.kubernetes.io/part-of=che.eclipse.org",
		`-o=go-template={{range .items}}{{.metadata.name}} {{with .data.password}}{{base64decode .}}{{else}}{{index .metadata.labels "app.kubernetes.io/component"}}{{end}}, {{end}}`),
		"proxy-credentials correct-horse-battery, corp-ca ca-bundle, ")
	equal(t, "the proxy's Secret", c.kubectl("-n", "ide", "get", "checluster/che", "-o=jsonpath={..credentialsSecretName}"), "proxy-credentials")

	c.kubectl("-n", "ide", "patch", "checluster/che", "--type=merge", `-p={"spec": {"devEnvironments": {"serviceAccount": "hotfix"}}}`)
	s.resume("CONFIRM=rollback", "everything back")
	equal(t, "what the rollback left", c.kubectl("-n", "ide", "get", "checluster/che",
		"-o=jsonpath={.spec.server.proxyUser} {..credentialsSecretName} {.spec.devEnvironments.serviceAccount}"), "someone  hotfix")
}

//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const setClasses = "-o=jsonpath={.items[*].spec.volumeClaimTemplates[0].spec.storageClassName}"

// operateM3DB stands in for M3DB's operator, which makes a missing StatefulSet
// from the current spec and leaves the others alone. It fills in one that the real operator made.
func (c *cluster) operateM3DB() {
	var sets appsv1.StatefulSetList
	c.list(&sets, "/apis/apps/v1/statefulsets")
	var clusters struct {
		Items []struct {
			Metadata metav1.ObjectMeta
			Spec     struct {
				Image                      string
				OnDeleteUpdateStrategy     bool
				DataDirVolumeClaimTemplate corev1.PersistentVolumeClaim
				IsolationGroups            []struct {
					Name, StorageClassName string
					NodeAffinityTerms      []corev1.NodeSelectorRequirement
				}
			}
		}
	}
	c.list(&clusters, "/apis/operator.m3db.io/v1alpha1/m3dbclusters")
	cluster, spec := clusters.Items[0].Metadata.Name, clusters.Items[0].Spec
	for i, group := range spec.IsolationGroups {
		name := fmt.Sprintf("%s-rep%d", cluster, i)
		if slices.ContainsFunc(sets.Items, func(set appsv1.StatefulSet) bool { return set.Name == name }) {
			continue
		}
		text := strings.NewReplacer("db-rep0", name, `"db"`, `"`+cluster+`"`, `-db"`, "-"+cluster+`"`, `/db"`, "/"+cluster+`"`,
			"zone-a", group.Name, "us-central1-a", group.NodeAffinityTerms[0].Values[0], "example.invalid/m3dbnode:1", spec.Image,
		).Replace(readFile(c.t, testdata(c.t, "m3db/plain-statefulset.json")))
		var set appsv1.StatefulSet
		must(c.t, json.Unmarshal([]byte(text), &set))
		if !spec.OnDeleteUpdateStrategy {
			set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		}
		claim := spec.DataDirVolumeClaimTemplate.Spec
		class := cmp.Or(group.StorageClassName, *claim.StorageClassName)
		claim.StorageClassName = &class
		set.Spec.VolumeClaimTemplates[0].Spec = claim
		data, err := json.Marshal(set)
		must(c.t, err)
		c.pipe(string(data), "create", "-f", "-")
	}
}

func strandedM3DB(t *testing.T, manifests string) *session {
	t.Helper()
	s := stranded(t, manifests, func(s *session) {
		s.c.installCRD("m3dbcluster-v0.14.0.yaml")
		s.c.kubectl("apply", "--validate=warn", "-f", s.path("all.yaml"))
		s.standIns = append(s.standIns, s.c.operateM3DB)
	})
	s.plan("all.yaml")
	return s
}

func TestRunbookM3DB(t *testing.T) {
	t.Parallel()
	s := strandedM3DB(t, shared(t, "origins/m3db.yaml"))
	c := s.c
	s.cure("m3db-cluster-pv-rep2")

	// An edit that comes after the first check still stops the step that would roll it out.
	before := c.identities()
	c.kubectl("patch", "m3dbcluster/m3db-cluster-pv", "--type=merge", `-p={"spec": {"image": "example.invalid/m3dbnode:2"}}`)
	s.stops("+        image: example.invalid/m3dbnode:2", "CONFIRM=renew:m3db-cluster-pv", "take their class")
	equal(t, "the classes", c.kubectl("get", "statefulsets", setClasses), "ssd-retain ssd-retain ssd-retain-us-central1-c")
	if !slices.Equal(c.identities(), before) {
		t.Fatal("a pod was replaced")
	}

	s.standIns = slices.Insert(s.standIns, 0, func() {
		ready := c.kubectl("get", "pods", `-o=jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`)
		if strings.Count(ready, "True") < 2 {
			t.Error("two groups are down at once")
		}
	})
	s.resume("CONFIRM='renew:m3db-cluster-pv restart:default/m3db-cluster-pv'", "take their class")
	equal(t, "the classes", c.kubectl("get", "statefulsets", setClasses), "ssd-retain-us-central1-a ssd-retain-us-central1-b ssd-retain-us-central1-c")
	equal(t, "the images", c.kubectl("get", "pods", "-o=jsonpath={.items[*].spec.containers[0].image}"),
		"example.invalid/m3dbnode:2 example.invalid/m3dbnode:2 quay.io/m3db/m3dbnode:latest")
}

func TestRunbookM3DBOnDeleteAndBack(t *testing.T) {
	t.Parallel()
	s := strandedM3DB(t, filepath.Join(root, "fixtures/runbook/m3db-on-delete/m3db.yaml"))
	s.sh = "zsh"
	s.cure("db-rep2")
	before := s.c.identities()

	withOperator := s.standIns
	s.standIns = nil
	s.stops("the old one is back", "CONFIRM=renew:db patience=2", "take their class")
	equal(t, "the classes with no operator", s.c.kubectl("get", "statefulsets", setClasses), "ondelete ondelete ondelete-us-central1-c")
	s.standIns = withOperator

	s.resume("CONFIRM=renew:db", "take their class")
	equal(t, "the classes", s.c.kubectl("get", "statefulsets", setClasses), "ondelete-us-central1-a ondelete-us-central1-b ondelete-us-central1-c")
	s.resume("CONFIRM=rollback", "everything back")
	equal(t, "the restored classes", s.c.kubectl("get", "statefulsets", setClasses), "ondelete ondelete ondelete")
	if !slices.Equal(s.c.identities(), before) {
		t.Error("making the StatefulSets again replaced a claim or a pod")
	}
}

// The StatefulSets are the real operator's, for a cluster that sets every field.
func TestRunbookFindsEachPendingM3DBEdit(t *testing.T) {
	t.Parallel()
	c := startAPIServer(t)
	c.installCRD("m3dbcluster-v0.14.0.yaml")
	// The released CRD drops what is in podMetadata, though the operator reads it.
	c.kubectl("patch", "crd/m3dbclusters.operator.m3db.io", "--type=json", `-p=[{"op": "add", "value": true,
		"path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/podMetadata/x-kubernetes-preserve-unknown-fields"}]`)
	c.await("the CRD keeps it", func() bool { return c.dryRun(readFile(t, testdata(t, "m3db/cluster.yaml"))) == nil })
	c.kubectl("create", "-f", testdata(t, "m3db/statefulsets.json"))
	s := newSession(c, "")
	const class = `---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: pd.csi.storage.gke.io,
 metadata: {name: ssd, annotations: {storageclass.kubernetes.io/is-default-class: "true"}},
 allowedTopologies: [{matchLabelExpressions: [{key: topology.gke.io/zone, values: [us-central1-a, us-central1-b]}]}]}`
	must(t, os.WriteFile(s.path("all.yaml"), []byte(readFile(t, testdata(t, "m3db/cluster.yaml"))+class), 0o644))
	c.kubectl("apply", "-f", s.path("all.yaml"))
	s.plan("all.yaml")
	const guard = "no other edit pending"
	s.succeed("bash", s.script("Look at", "Save the", "Migrate the", "know the new fields", "Read what", guard))

	staged := filepath.Join(s.last, "new", "default.db.m3dbcluster")
	unedited := readFile(t, staged)
	remove := func(path string) string { return fmt.Sprintf(`{"op": "remove", "path": "/spec/%s"}`, path) }
	set := func(path, value string) string {
		return fmt.Sprintf(`{"op": "add", "path": "/spec/%s", "value": %s}`, path, value)
	}
	edits := map[string]string{
		set("image", `"example.invalid/m3dbnode:2"`):                               "may restart",
		set("isolationGroups/1/nodeAffinityTerms/0/values/-", `"us-central1-c"`):   "may restart",
		set("dataDirVolumeClaimTemplate/spec/resources/requests/storage", `"3Gi"`): "may restart",
		set("isolationGroups/0/numInstances", "1"):                                 "numInstances",
		remove("labels/team"): ".spec.selector",
	}
	for _, path := range []string{
		"configMapName", "enableCarbonIngester", "hostNetwork", "dnsPolicy", "parallelPodManagement", "onDeleteUpdateStrategy",
		"priorityClassName", "serviceAccountName", "annotations", "imagePullSecrets", "tolerations", "containerResources",
		"podSecurityContext", "securityContext", "envVars/1", "initContainers", "initVolumes", "sidecarContainers", "sidecarVolumes",
		"isolationGroups/0/usePodAntiAffinity", "podMetadata",
	} {
		edits[remove(path)] = "may restart"
	}
	for edit, says := range edits {
		edited := c.pipe(unedited, "patch", "--local", "-f", "-", "--type=json", "-p=["+edit+"]", "-o=json")
		must(t, os.WriteFile(staged, []byte(edited), 0o600))
		t.Run(edit, func(t *testing.T) {
			own := *s
			own.c = c.in(t)
			own.stops(says, "", guard)
		})
	}
}

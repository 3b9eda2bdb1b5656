//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A session is an operator who follows a runbook in a folder of their own.
type session struct {
	c                 *cluster
	dir, home         string
	stdin, page, last string // last is the backup folder of the latest pass
	// sh is the shell in which it resumes, and env is added to that of every shell.
	sh  string
	env []string
	// standIns play the programs that the control plane lacks, while a shell runs.
	standIns []func()
}

// newSession starts with a copy of a fixture, if one is named.
func newSession(c *cluster, fixture string) *session {
	s := &session{c: c, dir: c.t.TempDir(), home: c.t.TempDir(), sh: "sh"}
	if fixture != "" {
		must(c.t, os.CopyFS(s.dir, os.DirFS(filepath.Join(root, "fixtures", fixture))))
	}
	return s
}

func (s *session) path(name string) string { return filepath.Join(s.dir, name) }

func (s *session) plan(args ...string) {
	s.c.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(berthPath(s.c.t), append([]string{"runbook"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = s.dir, strings.NewReader(s.stdin), &stderr
	page, err := cmd.Output()
	if s.page = string(page); err != nil {
		s.c.t.Fatalf("berth runbook: %v\n%s", err, &stderr)
	}
}

var (
	shellBlock   = regexp.MustCompile("(?ms)^#+ ([^\n]*)\n[^#]*?^```sh\n(.*?)^```$")
	backupFolder = regexp.MustCompile(`Backup folder: (/.*)`)
)

// script returns the first block and those with one of these titles, or all of them.
func (s *session) script(titles ...string) string {
	s.c.t.Helper()
	var blocks []string
	for i, m := range shellBlock.FindAllStringSubmatch(s.page, -1) {
		if i == 0 || titles == nil || slices.ContainsFunc(titles, func(title string) bool { return strings.Contains(m[1], title) }) {
			blocks = append(blocks, m[2])
		}
	}
	if titles == nil && len(blocks) != strings.Count(s.page, "```sh") || titles != nil && len(blocks) != len(titles)+1 {
		s.c.t.Fatalf("found %d blocks for %q in:\n%s", len(blocks), titles, s.page)
	}
	return strings.Join(blocks, "")
}

// paste runs the whole page as a terminal would, going on after a failure.
func (s *session) paste(shell string, flags ...string) string {
	out, _ := s.shell(shell, s.script(), flags...)
	return out
}

// run runs the whole page after some assignments. Every block must succeed.
func (s *session) run(shell string, assignments ...string) {
	s.c.t.Helper()
	s.succeed(shell, strings.Join(assignments, " ")+"\n"+s.script())
}

// resume runs some steps in a new shell, with the backup of the latest pass.
func (s *session) resume(assignments string, titles ...string) {
	s.c.t.Helper()
	s.succeed(s.sh, fmt.Sprintf("RESUME='%s' %s\n%s", s.last, assignments, s.script(titles...)))
}

// stops is resume for steps that must fail, and print a text.
func (s *session) stops(text, assignments string, titles ...string) {
	s.c.t.Helper()
	out, ok := s.shell(s.sh, fmt.Sprintf("set -e; RESUME='%s' %s\n%s", s.last, assignments, s.script(titles...)))
	if ok || !strings.Contains(out, text) {
		s.c.t.Fatalf("want a stop with %q, got:\n%s", text, out)
	}
}

func (s *session) succeed(shell, script string) {
	s.c.t.Helper()
	if out, ok := s.shell(shell, "set -e\n"+script); !ok {
		s.c.t.Fatalf("a block failed:\n%s\nThe page:\n%s", out, s.page)
	}
}

func (s *session) shell(shell, script string, flags ...string) (output string, ok bool) {
	t := s.c.t
	t.Helper()
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), program(t, shell), flags...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, strings.NewReader(script), &out, &out
	cmd.Env = []string{
		"GOGC=off", // kubectl then starts a quarter faster
		"HOME=" + s.home, "KUBECONFIG=" + s.c.path("kubeconfig"),
		"PATH=" + filepath.Dir(berthPath(t)) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	cmd.Env = append(cmd.Env, s.env...)
	must(t, cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	s.await("the shell ends", func() bool { return len(done) > 0 })
	if m := backupFolder.FindStringSubmatch(out.String()); m != nil {
		s.last = m[1]
	}
	return out.String(), <-done == nil
}

func (s *session) await(what string, ready func() bool) {
	s.c.t.Helper()
	s.c.await(what, func() bool {
		for _, standIn := range s.standIns {
			standIn()
		}
		return ready()
	})
}

// provision stands in for the provisioner. Where a class leaves it the choice,
// it gives M3DB's three groups the zones that their users report: a, b and b.
func (c *cluster) provision() {
	var claims corev1.PersistentVolumeClaimList
	c.list(&claims, "/api/v1/persistentvolumeclaims")
	for _, claim := range claims.Items {
		if claim.Spec.VolumeName != "" {
			continue
		}
		affinity := "null"
		if name := *claim.Spec.StorageClassName; name != "fluid" {
			var class storagev1.StorageClass
			c.list(&class, "/apis/storage.k8s.io/v1/storageclasses/"+name)
			zones := class.AllowedTopologies[0].MatchLabelExpressions[0].Values
			zone := zones[0]
			switch node := claim.Annotations["volume.kubernetes.io/selected-node"]; {
			case node != "":
				zone = c.kubectl("get", "node", node, `-o=jsonpath={.metadata.labels.topology\.kubernetes\.io/zone}`)
			case *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer:
				continue
			case len(zones) > 1 && !strings.Contains(claim.Name, "rep0"):
				zone = zones[1]
			}
			affinity = fmt.Sprintf(`{"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": %q, "operator": "In", "values": [%q]}]}]}}`, corev1.LabelTopologyZone, zone)
		}
		c.try(fmt.Sprintf(`{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "pv-%s"}, "spec": {
			"capacity": {"storage": "1Ti"}, "accessModes": [%q], "storageClassName": %q, "persistentVolumeReclaimPolicy": "Delete",
			"csi": {"driver": "example.com", "volumeHandle": "%[1]s"}, "claimRef": {"namespace": %[4]q, "name": %q, "uid": "%[1]s"}, "nodeAffinity": %[6]s}}`,
			claim.UID, claim.Spec.AccessModes[0], *claim.Spec.StorageClassName, claim.Namespace, claim.Name, affinity), "create", "-f", "-")
	}
}

// runPods stands in for the kubelets. A pod may go at any moment, so its commands may fail.
func (c *cluster) runPods() {
	var pods corev1.PodList
	c.list(&pods, "/api/v1/pods")
	for _, pod := range pods.Items {
		switch {
		case pod.Spec.NodeName == "":
		case pod.DeletionTimestamp != nil && pod.Status.Phase == corev1.PodFailed:
			c.try("", "-n", pod.Namespace, "delete", "pod", pod.Name, "--force", "--wait=false")
		case pod.DeletionTimestamp != nil:
			c.try("", "-n", pod.Namespace, "patch", "pod", pod.Name, "--subresource=status", "-p", `{"status": {"phase": "Failed"}}`)
		case pod.Status.Phase == corev1.PodPending:
			c.try("", "-n", pod.Namespace, "patch", "pod", pod.Name, "--subresource=status",
				"-p", `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
		}
	}
}

// operateChe stands in for Che's operator, which copies the placement to its users' namespaces and reports itself ready.
func (c *cluster) operateChe() {
	var clusters struct {
		Items []struct {
			Metadata metav1.ObjectMeta
			Status   struct{ ChePhase string }
			Spec     struct {
				DevEnvironments struct {
					NodeSelector map[string]string
					Tolerations  []corev1.Toleration
				}
			}
		}
	}
	var namespaces corev1.NamespaceList
	c.list(&clusters, "/apis/org.eclipse.che/v2/checlusters")
	c.list(&namespaces, "/api/v1/namespaces?labelSelector=app.kubernetes.io/component=workspaces-namespace")
	for _, che := range clusters.Items {
		if che.Status.ChePhase == "" {
			c.try("", "-n", che.Metadata.Namespace, "patch", "checluster", che.Metadata.Name, "--subresource=status", "--type=merge",
				`-p={"status": {"chePhase": "Active", "cheClusterRunning": "Available"}}`)
		}
		placement := che.Spec.DevEnvironments
		for name, value := range map[string]any{"node-selector": placement.NodeSelector, "pod-tolerations": placement.Tolerations} {
			data, err := json.Marshal(value)
			must(c.t, err)
			for _, ns := range namespaces.Items {
				if key := "controller.devfile.io/" + name; string(data) != "null" && ns.Annotations[key] != string(data) {
					c.kubectl("annotate", "namespace", ns.Name, "--overwrite", key+"="+string(data))
				}
			}
		}
	}
}

package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

var shortKinds = map[string]string{
	"po": "pod", "rc": "replicationcontroller", "deploy": "deployment", "sts": "statefulset",
	"ds": "daemonset", "rs": "replicaset", "cj": "cronjob", "ns": "namespace", "dw": "devworkspace",
	"dc": "deploymentconfig", "isvc": "inferenceservice", "ksvc": "service", "ro": "rollout", "vm": "virtualmachine", "vmi": "virtualmachineinstance", "wf": "workflow",
	"pvc": "persistentvolumeclaim", "hr": "helmrelease", "ks": "kustomization", "app": "application",
}

// IsCalled reports whether kubectl takes a word for a kind, as it does "deploy" or "Deployments".
func IsCalled(k manifest.Kind, word string) bool {
	own, word := strings.ToLower(k.Name), strings.ToLower(word)
	return slices.Contains([]string{own, own + "s", own + "es", strings.TrimSuffix(own, "y") + "ies"}, cmp.Or(shortKinds[word], word))
}

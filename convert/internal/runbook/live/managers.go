package live

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

var (
	// marks are the labels and annotations that deployers put on their objects.
	marks = []struct{ key, deployer string }{
		{fluxPrefix + "name", "Flux"},
		{"helm.toolkit.fluxcd.io/name", "Flux's Helm controller"},
		{"argocd.argoproj.io/instance", "Argo CD"},
		{"argocd.argoproj.io/tracking-id", "Argo CD"},
		{"meta.helm.sh/release-name", "Helm"},
		{"kapp.k14s.io/app", "kapp"},
		{"configsync.gke.io/manager", "Config Sync"},
		{"objectset.rio.cattle.io/hash", "Rancher"},
	}
	// deployers are the field managers that keep a whole object as their source has it.
	deployers = regexp.MustCompile(`(?i)^(argocd|kustomize-controller|helm|terraform|hashicorp|opentofu|pulumi|fleet)`)
	// people are the field managers of what a person runs once: command lines, browsers and chectl.
	people = regexp.MustCompile(`^(kubectl.*|oc|berth|before-first-apply|Mozilla|k9s|node-fetch)$`)
)

// Managers returns a sentence for the object, or for each one of a List, that somebody
// other than a person manages. A merge patch, if not nil, tells which fields are at stake.
func Managers(o, patch Object) (sentences []string) {
	if items, isList := o["items"].([]any); isList {
		for _, item := range items {
			sentences = append(sentences, Managers(as[Object](item), patch)...)
		}
	} else if manager := managerOf(o, patch); manager != "" {
		sentences = []string{fmt.Sprintf("%s is managed by %s.", describe(o), manager)}
	}
	return sentences
}

func managerOf(o, patch Object) string {
	u, isLeft := &unstructured.Unstructured{Object: o}, FluxSkips(o) != ""
	if owner := metav1.GetControllerOf(u); owner != nil {
		return owner.Kind + " " + owner.Name
	}
	for _, m := range marks {
		if cmp.Or(label(o, m.key), annotation(o, m.key)) != "" && (m.deployer != "Flux" || !isLeft) {
			return m.deployer
		}
	}
	if label(o, "addonmanager.kubernetes.io/mode") == "Reconcile" {
		return "the cluster's add-on manager"
	}
	// What "helm template" printed has this label too.
	if label(o, "app.kubernetes.io/managed-by") == "Helm" && lastApplied(o) == "" {
		return "Helm"
	}
	for _, f := range managedFields(o) {
		switch {
		case people.MatchString(f.manager), f.manager == "kustomize-controller" && isLeft:
		case deployers.MatchString(f.manager), overlaps(f.fields, patch),
			f.applies && get(f.fields, "f:spec") != nil:
			return "the field manager " + f.manager
		}
	}
	return ""
}

// FluxSkips returns the annotation or label for which Flux never applies an object, or "".
func FluxSkips(o Object) string {
	for _, rule := range [][2]string{{fluxPrefix + "reconcile", "disabled"}, {fluxPrefix + "ssa", "Ignore"}} {
		if key, value := rule[0], rule[1]; strings.EqualFold(annotation(o, key), value) || strings.EqualFold(label(o, key), value) {
			return key + ": " + value
		}
	}
	return ""
}

// An ownership is an entry of managedFields.
type ownership struct {
	manager string
	applies bool
	fields  Object
}

// managedFields leaves out those who write through a subresource, such as an autoscaler.
func managedFields(o Object) (all []ownership) {
	for _, entry := range as[[]any](get(o, "metadata", "managedFields")) {
		if get(entry, "subresource") == nil {
			all = append(all, ownership{as[string](get(entry, "manager")), get(entry, "operation") == "Apply", as[Object](get(entry, "fieldsV1"))})
		}
	}
	return all
}

func isManaged(o, patch Object) bool {
	return slices.ContainsFunc(managedFields(o), func(f ownership) bool { return overlaps(f.fields, patch) })
}

// overlaps reports whether a set of managed fields has one that a merge patch writes.
func overlaps(fields, patch Object) bool {
	for key, value := range patch {
		owned, isOwned := fields["f:"+key].(Object)
		if inner, isMap := value.(Object); isOwned && (!isMap || len(owned) == 0 || overlaps(owned, inner)) {
			return true
		}
	}
	return false
}

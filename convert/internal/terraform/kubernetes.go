package terraform

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
)

// clusterGroups are the API groups whose objects describe a cluster, and hold no secret.
var clusterGroups = []string{"storage.k8s.io", "node.k8s.io", "scheduling.k8s.io", "karpenter.sh", "cloud.google.com"}

var kubernetes = provider{objects: func(s state) (objects []*manifest.Node) {
	add := func(r resource, n *manifest.Node) {
		if group, _, _ := strings.Cut(n.Get("apiVersion").Text(), "/"); slices.Contains(clusterGroups, group) {
			objects = append(objects, n.With(manifest.Path{"metadata", "annotations", AddressAnnotation}, r.address))
		}
	}
	for _, r := range s.managed("kubernetes_storage_class", "kubernetes_storage_class_v1") {
		add(r, readStorageClass(r))
	}
	for _, r := range s.managed("kubernetes_manifest") {
		add(r, manifest.NewNode(r.get("manifest").data()))
	}
	for _, r := range s.managed("kubectl_manifest") {
		// yaml_body is always sensitive. This is the same, less the fields that its author calls secret.
		f := &manifest.File{Data: []byte(r.get("yaml_body_parsed").known())}
		manifest.Read(f)
		for _, o := range f.Objects() {
			add(r, o.Root)
		}
	}
	return objects
}}

var workloadResource = regexp.MustCompile(`^(helm_release|kubernetes_(deployment|stateful_set|daemon_?set|(cron_)?job|pod)(_v1)?)$`)

// deploysPods reports whether a resource may make pods, which berth does not read from a plan.
func (r resource) deploysPods() bool {
	hasPods := func(attribute string) bool {
		n := r.get(attribute).node
		return n.IsSet() && bytes.Contains(n.JSON(), []byte("containers"))
	}
	return !r.isData && (workloadResource.MatchString(r.kind) || r.kind == "kubernetes_manifest" && hasPods("manifest") || r.kind == "kubectl_manifest" && hasPods("yaml_body"))
}

func readStorageClass(r resource) *manifest.Node {
	const isDefault = "storageclass.kubernetes.io/is-default-class"
	metadata := r.block("metadata")
	class := map[string]any{
		"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass",
		"metadata":    map[string]any{"name": metadata.get("name").text()},
		"provisioner": r.get("storage_provisioner").text(), "parameters": r.get("parameters").texts(),
	}
	if mode := r.get("volume_binding_mode").text(); mode != "" {
		class["volumeBindingMode"] = mode
	}
	var terms []any
	for _, term := range r.get("allowed_topologies").items() {
		var expressions []any
		for _, e := range term.get("match_label_expressions").items() {
			values := e.get("values").list()
			if values == nil {
				values = []string{unknownText}
			}
			expressions = append(expressions, map[string]any{"key": e.get("key").text(), "values": values})
		}
		terms = append(terms, map[string]any{"matchLabelExpressions": expressions})
	}
	if terms != nil {
		class["allowedTopologies"] = terms
	}
	n := manifest.NewNode(class)
	if metadata.get("annotations", isDefault).isTrue() {
		n = n.With(manifest.Path{"metadata", "annotations", isDefault}, "true")
	}
	return n
}

package live

import (
	"maps"
	"path"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Patch returns the merge patch from o to edited, or nothing if they are the
// same. The API server refuses it once anyone else has written to the object.
func Patch(o, edited Object) ([]byte, error) {
	if reflect.DeepEqual(o, edited) {
		return nil, nil
	}
	unversioned := runtime.DeepCopyJSON(o)
	unstructured.RemoveNestedField(unversioned, "metadata", "resourceVersion")
	return jsonpatch.CreateMergePatch(Encode(unversioned), Encode(edited))
}

// Fresh returns a copy of o without what the cluster gave it, and would not take in a new object.
func Fresh(o Object) Object {
	fresh := runtime.DeepCopyJSON(o)
	delete(fresh, "status")
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "deletionTimestamp", "deletionGracePeriodSeconds", "finalizers",
	} {
		unstructured.RemoveNestedField(fresh, "metadata", field)
	}
	switch {
	case o["kind"] == "Pod":
		unstructured.RemoveNestedField(fresh, "spec", "ephemeralContainers")
		// The scheduler's choice has no manager.
		if !isManaged(o, Object{"spec": Object{"nodeName": ""}}) {
			unstructured.RemoveNestedField(fresh, "spec", "nodeName")
		}
	case o["kind"] == "Job" && get(o, "spec", "manualSelector") != true:
		unstructured.RemoveNestedField(fresh, "spec", "selector")
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			unstructured.RemoveNestedField(fresh, "metadata", "labels", label)
			unstructured.RemoveNestedField(fresh, "spec", "template", "metadata", "labels", label)
		}
	}
	return fresh
}

// editable returns the part of o in which a difference counts as an edit.
func editable(o Object) Object {
	if o == nil {
		return Object{}
	}
	part := Fresh(o)
	delete(part, "apiVersion")
	if o["kind"] == "Pod" {
		unstructured.RemoveNestedField(part, "spec", "nodeName")
	}
	unstructured.RemoveNestedField(part, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return part
}

func lastApplied(o Object) string { return annotation(o, corev1.LastAppliedConfigAnnotation) }

// withLastApplied makes the edit in kubectl's record too, by which the user's next apply decides what to remove.
func (e Edit) withLastApplied(o Object, trimmed Edit) Object {
	text := lastApplied(o)
	record, err := Decode([]byte(text))
	switch {
	case record == nil || err != nil:
		return o
	case text == lastApplied(e.From) && lastApplied(e.To) != "":
		text = lastApplied(e.To)
	default:
		// A field with a third value keeps it.
		if edited := new(merger).merge("", trimmed.From, trimmed.To, record, nil); !reflect.DeepEqual(edited, record) {
			text = string(Encode(edited.(Object))) + "\n"
		}
	}
	metadata, annotations := maps.Clone(as[Object](o["metadata"])), maps.Clone(as[Object](get(o, "metadata", "annotations")))
	o = maps.Clone(o)
	o["metadata"], metadata["annotations"], annotations[corev1.LastAppliedConfigAnnotation] = metadata, annotations, text
	return o
}

func annotation(o Object, key string) string {
	return as[string](get(o, "metadata", "annotations", key))
}
func label(o Object, key string) string { return as[string](get(o, "metadata", "labels", key)) }

func describe(o Object) string {
	return as[string](o["kind"]) + " " + path.Join(as[string](get(o, "metadata", "namespace")), as[string](get(o, "metadata", "name")))
}

package report

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert"
)

const (
	crdKind   = "CustomResourceDefinition"
	classKind = "StorageClass"
	m3dbKind  = "M3DBCluster"

	kubectl = `kubectl --context "$CONTEXT"`
)

// A method is the way in which a changed object reaches a cluster that has the old one.
type method int

const (
	untouched method = iota // only its class changed
	install                 // a new class
	inPlace
	recreate // the field is immutable, but the object can be made again at no loss
	replace  // the change loses something, so it waits for a confirmation
	byHand
)

// An item is a Change, with the few other fields that its commands depend on.
type item struct {
	convert.Change
	Spec struct {
		Replicas       *int
		UpdateStrategy struct{ Type string }
		// Of a CRD.
		Names struct{ Kind string }
		// Of an M3DBCluster.
		DataDirVolumeClaimTemplate struct{ Metadata struct{ Name string } }
	}
}

func newItem(c convert.Change) item {
	i := item{Change: c}
	_ = json.Unmarshal(c.JSON, &struct{ Spec any }{&i.Spec}) // a field of the wrong type stays zero
	return i
}

// These operators refuse or ignore a new class for pods that exist. Each word is what they call a group.
var growOnly = map[string]string{"KafkaNodePool": "node pool", "Elasticsearch": "node set", "ScyllaCluster": "rack"}

func (i item) method() method {
	switch kind := i.Object.Kind; {
	case i.Groups != nil && i.Fields == nil:
		return untouched
	case i.isPartial() || i.Unfilled || growOnly[kind] != "":
		return byHand
	case i.Created:
		return install
	case kind == classKind || i.touches("volumeClaimTemplates"):
		return recreate
	case i.isImmutable() || kind == "DevWorkspace":
		return replace
	}
	return inPlace
}

func by(methods ...method) func(item) bool {
	return func(i item) bool { return slices.Contains(methods, i.method()) }
}

// isPartial reports whether the item is a patch, as chectl takes it.
func (i item) isPartial() bool {
	return i.Object.Name == "" || i.Object.Kind == "" || i.Object.APIVersion == ""
}

func (i item) isImmutable() bool { return i.Object.Kind == "Pod" || i.Object.Kind == "Job" }

func (i item) isCustom() bool {
	return strings.Contains(i.group(), ".") && !strings.HasSuffix(i.group(), ".k8s.io")
}

func (i item) isSame(other item) bool  { return i.Object == other.Object }
func (i item) defines(other item) bool { return i.Spec.Names.Kind == other.Object.Kind }
func (i item) hasGroups() bool         { return i.Groups != nil }

// isLive reports whether the cluster should have the object already, under a known name.
func (i item) isLive() bool { return !i.Created && !i.isPartial() && !i.Unfilled }

// touches reports whether a changed field lies at or under one of these keys.
func (i item) touches(keys ...string) bool {
	return slices.ContainsFunc(i.Fields, func(f convert.FieldChange) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(f.Path, key) })
	})
}

// oldSelector returns the path that a CrownLabs Template's selector leaves for the other layout, if it does.
func (i item) oldSelector() []string {
	for _, f := range i.Fields {
		if i.Object.Kind == "Template" && f.Removed {
			return f.Path
		}
	}
	return nil
}

func (i item) movesLayout() bool { return i.oldSelector() != nil }

func objectID(o convert.ObjectRef) string { return o.Kind + "/" + o.Namespace + "/" + o.Name }

// qualified returns a name in the item's namespace as people write it.
func (i item) qualified(name string) string {
	return strings.TrimPrefix(i.Object.Namespace+"/"+name, "/")
}

// String names the item in Markdown.
func (i item) String() string {
	if i.isPartial() {
		return "The patch in " + code(i.File)
	}
	return escape(i.Object.Kind) + " " + code(i.qualified(i.Object.Name))
}

func (i item) group() string {
	group, _, _ := strings.Cut(strings.TrimSuffix(i.Object.APIVersion, "v1"), "/")
	return group
}

// resource returns the kind as kubectl takes it. The group keeps a CrownLabs Template from being OpenShift's.
func (i item) resource() string {
	if i.isCustom() {
		return strings.ToLower(i.Object.Kind) + "." + i.group()
	}
	return strings.ToLower(i.Object.Kind)
}

// kubectl starts a command in the item's namespace.
func (i item) kubectl() string {
	if i.Object.Namespace == "" || i.Object.Kind == classKind {
		return kubectl
	}
	return kubectl + " -n " + shellWord(i.Object.Namespace)
}

func (i item) ref() string { return shellWord(i.resource() + "/" + i.Object.Name) }

var notInFileName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// saved returns the item's file in a folder of the backup. It does not end in
// .json or .yaml, so berth leaves it alone should the backup lie among its paths.
func (i item) saved(folder string) string {
	name := strings.TrimPrefix(i.Object.Namespace+"."+i.Object.Name+"."+strings.ToLower(i.Object.Kind), ".")
	return `"$BACKUP/` + folder + "/" + notInFileName.ReplaceAllString(name, "_") + `"`
}

// validation is strict, which catches a field that the CRD would drop. The
// exception is a name that M3DB's own examples set and its CRD lacks.
func (i item) validation() string {
	if i.Spec.DataDirVolumeClaimTemplate.Metadata.Name != "" {
		return "--validate=warn"
	}
	return "--validate=strict"
}

func isIndex(step string) bool { return strings.HasPrefix(step, "[") }

// jsonPath returns a field's path as kubectl's JSONPath has it.
func jsonPath(path []string) string {
	var b strings.Builder
	for _, step := range path {
		if isIndex(step) {
			b.WriteString(step)
		} else {
			b.WriteString("." + strings.ReplaceAll(step, ".", `\.`))
		}
	}
	return b.String()
}

// fieldName returns a field's path for a reader.
func fieldName(path []string) string {
	return strings.ReplaceAll(strings.TrimPrefix(jsonPath(path), "."), `\.`, ".")
}

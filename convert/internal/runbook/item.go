package runbook

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/manifest"
)

const (
	crdKind = "CustomResourceDefinition"

	kubectl = `kubectl --context "$CONTEXT"`
)

// An item is a Change, with the few other fields that its commands depend on.
type item struct {
	compare.Change
	method *method
	// rows name its fields, except the unknown ones.
	rows    []*row
	unknown []compare.FieldChange
	// waitsForMove means that any stranded volumes move only after it is applied.
	waitsForMove bool
	// lineage has the deployers that lead to it, the outermost first. Fetcher is the one that shows when a merge has arrived.
	lineage []deployer
	fetcher deployer
	// isUnfilled means that it holds a ${PLACEHOLDER}, and cannot be applied as it is.
	// A deployer fills those in, so with one only its name and namespace count.
	isUnfilled bool

	Spec struct {
		Replicas       *int
		Paused         bool
		Strategy       struct{ Type string }
		UpdateStrategy struct {
			Type          string
			RollingUpdate struct{ Partition *int }
		}
		// Of a CRD.
		Names struct{ Kind string }
		// Of an M3DBCluster.
		IsolationGroups []isolationGroup
	}
}

func newItem(c compare.Change) item {
	i := item{Change: c, method: leaveAlone}
	i.lineage, i.fetcher = lineageOf(c.Release)
	if i.isUnfilled = manifest.HasPlaceholder(c.Object.Namespace + c.Object.Name); !i.isGit() {
		i.isUnfilled = hasPlaceholder(c.Object.Root)
	}
	_ = json.Unmarshal(c.Object.Root.JSON(), &struct{ Spec any }{&i.Spec}) // a field of the wrong type stays zero

	if i.isOfChart() {
		signAsMoves(c.Fields)
	}
	fields := slices.Clip(c.Fields)
	switch {
	case c.Created:
		fields = append(fields, compare.FieldChange{Path: strings.Split(created, "."), Rule: c.Rule})
	case c.Converted:
		fields = append(fields, compare.FieldChange{Path: []string{converted}, Rule: c.Rule})
	}
	i.rows, i.unknown = lookUp(i.kind(), fields)
	for _, r := range i.rows {
		if r.method.phase > i.method.phase {
			i.method = r.method
		}
	}
	for _, r := range i.rows {
		if r.unless == nil {
			continue
		}
		if reason := r.unless(i); reason != "" {
			// What berth expects of its pods does not hold either.
			i.method, i.rows, i.Groups = byHand, []*row{{method: byHand, advice: reason}}, nil
			break
		}
	}
	if i.method.transient && i.isHook() {
		i.method, i.rows = hookRow.method, []*row{hookRow}
	}
	if i.isInstalled() && fields != nil {
		i.leaveToHelm()
	}
	if len(i.unknown) > 0 || i.isPartial() || (i.isUnfilled || i.fluxSkips() != "") && fields != nil {
		i.method = byHand
	}
	return i
}

// kind returns the kind as a row has it. Only a CheCluster is read without one.
func (i item) kind() string {
	if i.isPartial() {
		return cheCluster
	}
	return strings.TrimSuffix(i.Object.Kind.Name+"."+i.Object.Kind.Group, ".")
}

// advice returns that of the row which chose the item's method.
func (i item) advice() string {
	for _, r := range i.rows {
		if r.method == i.method {
			return r.advice
		}
	}
	return ""
}

func in(phases ...phase) func(item) bool {
	return func(i item) bool { return slices.Contains(phases, i.method.phase) }
}

// isPartial reports whether the item is a patch, as chectl takes it.
func (i item) isPartial() bool {
	return i.Object.Name == "" || i.Object.Kind.Name == "" || i.Object.Kind == manifest.Bare || i.Object.APIVersion == ""
}

func (i item) isCustom() bool {
	return strings.Contains(i.Object.Kind.Group, ".") && !strings.HasSuffix(i.Object.Kind.Group, ".k8s.io")
}

func (i item) defines(other item) bool { return i.Spec.Names.Kind == other.Object.Kind.Name }
func (i item) hasGroups() bool         { return i.Groups != nil }

// isApplied reports whether a step gives the item to the cluster.
func (i item) isApplied() bool { return i.method.apply != nil }

// isLive reports whether the cluster should have the object already, under a known name.
func (i item) isLive() bool { return !i.Created && !i.isPartial() && !i.isUnfilled && !i.isWrapped() }

// isWrapped reports whether the item reaches a cluster only inside another object or a task, such as a policy.
func (i item) isWrapped() bool { return i.Object.Wrapper != nil }

// file names the one that holds an item which no release renders.
func (i item) file() string { return i.Object.File.Name }

func objectID(o *manifest.Object) string { return o.Kind.Name + "/" + o.Namespace + "/" + o.Name }

// qualified returns a name in the item's namespace as people write it.
func (i item) qualified(name string) string {
	return strings.TrimPrefix(i.Object.Namespace+"/"+name, "/")
}

// String names the item in Markdown.
func (i item) String() string {
	if i.isPartial() {
		return "The patch in " + Code(i.file())
	}
	return escape(i.Object.Kind.Name) + " " + Code(i.qualified(i.Object.Name))
}

// resource returns the kind as kubectl takes it. The group keeps a CrownLabs Template from being OpenShift's.
func (i item) resource() string {
	if i.isCustom() {
		return strings.ToLower(i.Object.Kind.Name) + "." + i.Object.Kind.Group
	}
	return strings.ToLower(i.Object.Kind.Name)
}

// kubectl starts a command in the item's namespace.
func (i item) kubectl() string {
	if i.Object.Namespace == "" || i.kind() == storageClass {
		return kubectl
	}
	return kubectl + " -n " + shellWord(i.Object.Namespace)
}

func (i item) ref() string { return shellWord(i.resource() + "/" + i.Object.Name) }

// versionedRef is ref in the version of the item's file, as that decides where its fields are.
func (i item) versionedRef() string {
	group, version, _ := strings.Cut(i.Object.APIVersion, "/")
	if !i.isCustom() || i.Converted {
		return i.ref()
	}
	return shellWord(strings.ToLower(i.Object.Kind.Name) + "." + version + "." + group + "/" + i.Object.Name)
}

var notInFileName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// saved returns the item's file in a folder of the backup. It does not end in
// .json or .yaml, so berth leaves it alone should the backup lie among its paths.
func (i item) saved(folder string) string {
	return savedAs(folder, i.Object.Kind, i.Object.Namespace, i.Object.Name)
}

func savedAs(folder string, kind manifest.Kind, namespace, name string) string {
	name = strings.TrimPrefix(namespace+"."+name+"."+strings.ToLower(kind.Name), ".")
	return `"$BACKUP/` + folder + "/" + notInFileName.ReplaceAllString(name, "_") + `"`
}

// scriptFields are those in which a ${NAME} is usually meant for the container's own shell.
var scriptFields = []string{"command", "args", "commandLine", "value"}

func hasPlaceholder(n *manifest.Node) bool {
	// An object may well hold {{ actions }} for the programs that it runs.
	return strings.Contains(n.Text(), "${") && manifest.HasPlaceholder(n.Text()) || slices.ContainsFunc(n.Items(), hasPlaceholder) ||
		slices.ContainsFunc(n.Entries(), func(e manifest.Entry) bool {
			if slices.Contains(scriptFields, e.Key) {
				return manifest.IsPlaceholder(e.Value.Text())
			}
			return e.Key != "kubectl.kubernetes.io/last-applied-configuration" && hasPlaceholder(e.Value)
		})
}

func hasVariable(text string) bool { return strings.Contains(text, "${") }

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

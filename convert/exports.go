package convert

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// An exportCheck finds the files that a failed "kubectl get" leaves behind.
// With one of those for an export, every guard that rests on it would pass.
type exportCheck struct {
	// folders hold an export, so an empty file beside it was meant to be one too.
	folders map[string]bool
	// useless is the first file of --with, if none of them has anything to use.
	useless *manifest.File
}

func newExportCheck(with []*manifest.File) exportCheck {
	c := exportCheck{folders: map[string]bool{}}
	isOfCluster := func(o *manifest.Object) bool {
		return o.Kind == rule.Node || slices.Contains(clusterState, o.Kind) && cluster.IsExported(manifest.Load([]*manifest.Object{o})[0])
	}
	for _, f := range with {
		if f.Found && slices.ContainsFunc(f.Outline(), isOfCluster) {
			c.folders[path.Dir(f.Path)] = true
		}
	}
	if len(with) > 0 && !slices.ContainsFunc(with, isUsable) {
		c.useless = with[0]
	}
	return c
}

const exportAgain = "export it again, as in: kubectl get nodes,pv,pvc -A -o yaml"

var (
	kubectlTable = regexp.MustCompile(`\A\s*(NAMESPACE +)?NAME {2,}[A-Z]`)
	kubectlError = regexp.MustCompile(`\A\s*(error: \S|Error from server|Unable to connect to the server|The connection to the server|No resources found|[EF]\d{4} \d\d:)`)
)

// failure names what kubectl printed in place of an export, which says more than a syntax error.
func (exportCheck) failure(f *manifest.File) *manifest.SyntaxError {
	switch {
	case f.Role != manifest.Context || f.Found && !manifest.IsDataEnding(path.Ext(f.Name)):
	case kubectlTable.MatchString(f.Text):
		return &manifest.SyntaxError{Line: 1, Message: "this is a table, not YAML or JSON", Advice: exportAgain}
	case kubectlError.MatchString(f.Text):
		return &manifest.SyntaxError{Line: 1, Message: "this starts with a message from kubectl, so the export failed", Advice: exportAgain}
	}
	return nil
}

// gap says what a file that parses lacks.
func (c exportCheck) gap(f *manifest.File) *manifest.SyntaxError {
	objects := f.Outline()
	for i, o := range objects {
		if isCutList(o) || f.Role == manifest.Context && isCutObject(o, i == len(objects)-1) {
			return &manifest.SyntaxError{Line: o.LastLine(), Message: "the export is cut short here", Advice: exportAgain}
		}
	}
	if f.Role != manifest.Context {
		return nil
	}
	for _, root := range f.Lists() {
		if at := root.Get("metadata", "continue"); at.Text() != "" {
			return &manifest.SyntaxError{Line: at.Line(), Message: "this list is only one page of the API server's answer", Advice: exportAgain}
		}
		if at := root.Get("error"); at.IsString() {
			return &manifest.SyntaxError{Line: at.Line(), Message: "this is a message from kubectl, so the export failed", Advice: exportAgain}
		}
	}
	isMeant := !f.Found || f == c.useless || len(objects) == 0 && f.Form == manifest.Plain && c.folders[path.Dir(f.Path)]
	switch {
	case !isMeant:
	case f.Form == manifest.Template:
		return &manifest.SyntaxError{Line: 1, Message: "this is a template, so berth can use nothing in it", Advice: "give --with the rendered result"}
	case len(objects) == 0:
		return &manifest.SyntaxError{Line: 1, Message: "this file of --with holds no object", Advice: exportAgain + "; if the cluster has none, leave the file out"}
	case !isUsable(f):
		return &manifest.SyntaxError{Line: 1, Message: "this file of --with holds no Node, pool, volume, class or other object that berth can use", Advice: exportAgain}
	default:
		if i := slices.IndexFunc(objects, isFailure); i >= 0 {
			return &manifest.SyntaxError{Line: objects[i].Root.Line(), Message: "this part of the export is no Kubernetes object", Advice: exportAgain}
		}
	}
	return nil
}

// isCutList reports whether o has the items of a List and not its kind, which kubectl prints last.
func isCutList(o *manifest.Object) bool {
	return o.APIVersion == "v1" && strings.HasPrefix("List", o.Kind.Name) && o.Root.Get("items") != nil
}

// isCutObject reports whether a Node, volume or claim lacks the end that the API server gives each.
func isCutObject(o *manifest.Object, isLast bool) bool {
	if !isLast || !o.IsDocument() || !slices.Contains(clusterState, o.Kind) {
		return false
	}
	o.Load()
	isLive := cluster.IsExported(o) && o.Has(manifest.Path{"metadata", "resourceVersion"})
	return o.Name == "" || o.Kind != rule.StorageClass && (isLive && o.Root.Get("status") == nil || o.Kind != rule.Node && !o.Has(manifest.Path{"spec"}))
}

// isFailure reports whether o is other text, or the API server's answer to a request that failed.
func isFailure(o *manifest.Object) bool {
	return len(o.Wrapped()) == 0 && (o.Kind == manifest.Kind{} || o.Kind == manifest.Kind{Name: "Status"})
}

// These say nothing about placement. Any custom kind may, as it can hold pods.
var (
	unusedKinds  = []string{"Config", "Endpoints", "Event", "Service", "ServiceAccount"}
	unusedGroups = []string{
		"meta.k8s.io", "metrics.k8s.io", "events.k8s.io", "discovery.k8s.io", "coordination.k8s.io", "networking.k8s.io", "rbac.authorization.k8s.io",
	}
)

func isUsable(f *manifest.File) bool {
	return slices.ContainsFunc(f.Outline(), func(o *manifest.Object) bool {
		return !isFailure(o) && !slices.Contains(unusedGroups, o.Kind.Group) && (o.Kind.Group != "" || !slices.Contains(unusedKinds, o.Kind.Name))
	})
}

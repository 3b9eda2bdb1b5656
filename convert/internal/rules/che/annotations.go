package che

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
	"github.com/berth/berth/generators"
)

// An Annotation is one of the two that place a namespace's workspaces.
type Annotation struct {
	Key, shape string
	// Field is where a CheCluster has the value.
	Field  func(*Layout) manifest.Path
	target func(*generators.Workspaces) any
}

// Annotations are the selector and the tolerations.
var Annotations = []Annotation{
	{
		generators.NodeSelectorAnnotation, `a JSON object of strings, such as '{"pool":"ide"}'`,
		func(l *Layout) manifest.Path { return l.NodeSelector },
		func(w *generators.Workspaces) any { return &w.NodeSelector },
	},
	{
		generators.TolerationsAnnotation, `a JSON array of tolerations, such as '[{"key":"ide","operator":"Exists"}]'`,
		func(l *Layout) manifest.Path { return l.Tolerations },
		func(w *generators.Workspaces) any { return &w.Tolerations },
	},
}

// Path leads to the annotation in a Namespace.
func (a Annotation) Path() manifest.Path {
	return manifest.Path{"metadata", "annotations", a.Key}
}

// Read parses an annotation as the DevWorkspace Operator does. It returns the
// value as che-operator would spell it, and a finding if something is wrong.
func (a Annotation) Read(n *manifest.Node) (canonical string, f rule.Finding) {
	f = rule.Finding{Severity: rule.Error, Advice: "write " + a.shape}
	if meant := a.meant(n); meant != "" {
		f.Advice = "write '" + meant + "'"
	}
	if !n.IsString() {
		f.Message, f.Advice = fmt.Sprintf("the annotation %s is %s, but the API server accepts only a string", QuoteAnnotation(n), n.Type()), f.Advice+", with the quotes"
		return "", f
	}
	if n.IsEmpty() {
		return "", rule.Finding{}
	}
	var w generators.Workspaces
	if json.Unmarshal([]byte(n.Text()), a.target(&w)) != nil {
		f.Message = fmt.Sprintf("the DevWorkspace Operator cannot parse %s, so every workspace in this namespace fails", QuoteAnnotation(n))
		if manifest.HasPlaceholder(n.Text()) {
			f.Severity, f.Message = rule.Warning, "unless its placeholder mends that, "+f.Message
		}
		return "", f
	}
	values, err := w.Annotations()
	if err != nil && manifest.HasPlaceholder(n.Text()) || workload.IsUnfilled(err) {
		return n.Text(), rule.Finding{}
	}
	if err != nil {
		f.Message, f.Advice = "every workspace in this namespace fails, as its pod is refused: "+err.Error(), "correct the value"
		return "", f
	}
	strict := json.NewDecoder(strings.NewReader(n.Text()))
	strict.DisallowUnknownFields()
	if err := strict.Decode(a.target(&w)); err != nil {
		return values[a.Key], rule.Finding{
			Severity: rule.Warning,
			Message:  "the DevWorkspace Operator ignores the " + strings.TrimPrefix(err.Error(), "json: "),
			Advice:   "the fields of a toleration are key, operator, value, effect and tolerationSeconds",
		}
	}
	return values[a.Key], rule.Finding{}
}

// meant returns the annotation for a value in the syntax of a legacy property,
// or in YAML, or "" if it is neither.
func (a Annotation) meant(n *manifest.Node) string {
	text := cmp.Or(n.Text(), string(n.JSON()))
	var w generators.Workspaces
	w.NodeSelector, _ = generators.ParseNodeSelector(text) // at most one of the two can read it
	w.Tolerations, _ = generators.ParseTolerations(text)
	values, _ := w.Annotations()
	return values[a.Key]
}

// QuoteAnnotation shows a value for a message.
func QuoteAnnotation(n *manifest.Node) string {
	if text := n.Text(); n.IsString() && !strings.ContainsAny(text, "'\n\r\t") {
		return "'" + text + "'"
	}
	return manifest.Inline(n)
}

// Annotated returns the workspaces of a Namespace as its annotations place them, or nil if it has none.
func Annotated(ns *manifest.Object) *workload.PodSet {
	annotations := manifest.Path{"metadata", "annotations"}
	selectorAt, tolerationsAt := annotations.Key(generators.NodeSelectorAnnotation), annotations.Key(generators.TolerationsAnnotation)
	if ns.Get(selectorAt).IsEmpty() && ns.Get(tolerationsAt).IsEmpty() {
		return nil
	}
	p := workload.New(ns, annotations, "its workspaces")
	p.Namespace = ns.Name
	var w generators.Workspaces
	if json.Unmarshal([]byte(ns.Get(selectorAt).Text()), &w.NodeSelector) == nil && len(w.NodeSelector) > 0 {
		p.NodeAffinity = []workload.NodeAffinity{workload.NewAffinity("node-selector annotation", ns, selectorAt, workload.SelectorTerm(w.NodeSelector))}
	}
	text := ns.Get(tolerationsAt).Text()
	unreadable := text != "" && json.Unmarshal([]byte(text), &w.Tolerations) != nil
	p.Tolerations = workload.NewTolerations(ns, tolerationsAt, w.Tolerations)
	p.Tolerations.Unknown = p.Tolerations.Unknown || unreadable
	p.Adopts = &workload.Adoption{Who: "workspaces", Namespace: ns.Name, Match: func(_, name string) (ok, retired bool) {
		return IsWorkspaceClaim(name), false
	}}
	for _, a := range Annotations {
		if n := ns.Get(a.Path()); n.IsSet() && p.Fault == nil {
			if _, f := a.Read(n); f.Severity == rule.Error {
				f.Object, f.At = ns, a.Path()
				p.Fault = &f
			}
		}
	}
	return p
}

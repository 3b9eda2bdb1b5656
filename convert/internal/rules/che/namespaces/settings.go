package namespaces

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/generators"
)

// A settingFault is a setting of a CheCluster from which no namespace can be made.
type settingFault struct {
	at              manifest.Path
	message, advice string
}

func (f *settingFault) on(c che.Cluster) rule.Finding {
	return rule.Finding{Severity: rule.Error, Object: c.Object, At: f.at, Message: f.message, Advice: f.advice}
}

// workspacePlacement reads what che-operator copies to each user namespace.
func workspacePlacement(c che.Cluster) (w generators.Workspaces, fault *settingFault) {
	for _, s := range []struct {
		at       manifest.Path
		property string
		into     any
		validate func() error
	}{
		{c.Layout.NodeSelector, "CHE_WORKSPACE_POD_NODE__SELECTOR", &w.NodeSelector, func() error { return generators.ValidateNodeSelector(w.NodeSelector) }},
		{c.Layout.Tolerations, "CHE_WORKSPACE_POD_TOLERATIONS__JSON", &w.Tolerations, func() error { return generators.ValidateTolerations(w.Tolerations) }},
	} {
		typed, property := c.Get(s.at), c.Layout.Properties.Key(s.property)
		switch text := strings.TrimSpace(c.Get(property).Text()); {
		case typed.IsEmpty() && !slices.Contains([]string{"", "NULL", "[]"}, text):
			return w, &settingFault{property, "no annotation can be made while this setting is only a legacy property, which che-operator ignores", "migrate the CheCluster first, or in the same run"}
		case typed.Decode(s.into) != nil:
			return w, &settingFault{s.at, fmt.Sprintf("no annotation can be made from %s, as a value has the wrong type", manifest.Inline(typed)), "quote the values that are numbers or booleans"}
		}
		if err := s.validate(); err != nil {
			return w, &settingFault{s.at, "no annotation can be made: " + err.Error(), "correct the value"}
		}
	}
	return w, nil
}

// Workspaces returns the settings from which Che makes its user namespaces, or
// reports why they cannot be used.
func Workspaces(p *rule.Pass, c che.Cluster) generators.Workspaces {
	w, fault := workspacePlacement(c)
	if fault != nil {
		p.Report(fault.on(c))
	}
	if c.Written(c.Layout.NodeSelector) || c.Written(c.Layout.Tolerations) {
		p.Report(rule.Finding{
			Severity: rule.Warning, Object: c.Object, At: c.Layout.Properties,
			Message: "the placement was read from legacy properties; che-operator ignores them, and so deletes the annotations of the namespaces that it manages",
			Advice:  "run berth migrate on this CheCluster too",
		})
	}
	property := func(name string) string {
		if text := c.Get(c.Layout.Properties.Key("CHE_INFRA_KUBERNETES_NAMESPACE_" + name)).Text(); text != "NULL" {
			return text
		}
		return ""
	}
	w.NameTemplate = cmp.Or(property("DEFAULT"), c.Get(c.Layout.NamespaceTemplate).Text())
	w.UserLabels, w.UserAnnotations = namespaceMarks(property("LABELS")), namespaceMarks(property("ANNOTATIONS"))
	return w
}

// namespaceMarks splits "key=value,key=value". The generator validates the result.
func namespaceMarks(text string) map[string]string {
	marks := map[string]string{}
	for item := range strings.SplitSeq(text, ",") {
		if key, value, _ := strings.Cut(strings.TrimSpace(item), "="); key != "" {
			marks[key] = value
		}
	}
	return marks
}

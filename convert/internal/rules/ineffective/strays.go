package ineffective

import (
	"fmt"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// checkStrays warns of placement at a path where its kind reads none.
func checkStrays(p *rule.Pass, o *manifest.Object) {
	for _, stray := range workload.Strays(p.Index, o) {
		if !isInCRD(p, o, stray.At) {
			reportStray(p, o, stray)
		}
	}
}

func reportStray(p *rule.Pass, o *manifest.Object, stray workload.Stray) {
	advice := "move it to " + stray.Home.String()
	switch {
	case stray.Home == nil:
		advice = "remove it; this kind has no place for it"
	case stray.AsAffinity:
		advice = "write it as a required node affinity, in " + stray.Home.String()
	}
	p.Report(rule.Finding{
		Severity: rule.Warning, Object: o, At: stray.At, Advice: advice, Causes: []rule.Cause{{Fault: rule.NoSuchField, At: stray.At}},
		Message: fmt.Sprintf("%s does not read %s, so it has no effect", o.Kind.Name, stray.At),
	})
}

// isInCRD reports whether the input has the CRD of a release of the operator that does have the field.
func isInCRD(p *rule.Pass, o *manifest.Object, at manifest.Path) bool {
	describes := func(version *manifest.Node) bool {
		schema := version.Get("schema", "openAPIV3Schema")
		for _, step := range at {
			if _, isItem := manifest.StepIndex(step); isItem {
				schema = schema.Get("items")
			} else {
				schema = schema.Get("properties", step)
			}
		}
		return version.Get("name").Text() == o.Version() && schema.IsSet()
	}
	// A whole pod template is in the schema, whatever the operator makes of it.
	return !slices.Contains(at, "podTemplateSpec") && slices.ContainsFunc(p.All(rule.CRD), func(crd *manifest.Object) bool {
		spec := crd.Root.Get("spec")
		isOfKind := spec.Get("group").Text() == o.Kind.Group && spec.Get("names", "kind").Text() == o.Kind.Name
		return isOfKind && slices.ContainsFunc(spec.Get("versions").Items(), describes)
	})
}

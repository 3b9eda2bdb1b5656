package move

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// A Scope says how far any move may go. Each field has the meaning of its flag.
type Scope struct {
	Only          []string
	AllowUnproven bool
}

// Validate reports a malformed value.
func (s Scope) Validate() error {
	for _, text := range s.Only {
		if kind, name, named := strings.Cut(text, "/"); kind == "" || named && (name == "" || strings.Contains(name, "/")) {
			return fmt.Errorf("only: %q is not KIND or KIND/NAME, such as Deployment/web", text)
		}
	}
	return nil
}

// has reports whether a move is for o.
func (s Scope) has(o *manifest.Object) bool {
	return len(s.Only) == 0 || slices.ContainsFunc(s.Only, func(text string) bool {
		return isNamedBy(text, o) || o.Wrapper != nil && isNamedBy(text, o.Wrapper) ||
			slices.ContainsFunc(o.File.Deployers, func(deployer *manifest.Object) bool { return isNamedBy(text, deployer) })
	})
}

// names reports whether --only vouches for o itself. To name its release says nothing of what its fields mean.
func (s Scope) names(o *manifest.Object) bool {
	return slices.ContainsFunc(s.Only, func(text string) bool { return isNamedBy(text, o) })
}

// isNamedBy knows a rendered object by the names of its source too.
func isNamedBy(text string, o *manifest.Object) bool {
	typed, name, _ := strings.Cut(text, "/")
	kind, group, _ := strings.Cut(typed, ".")
	return workload.IsCalled(o.Kind, kind) && strings.HasPrefix(o.Kind.Group, group) &&
		(name == "" || name == o.Name || slices.Contains(strings.Split(o.Annotation(rule.PreviousNames), ","), name))
}

// onlyFlag returns the flag that names o.
func onlyFlag(o *manifest.Object) string {
	source, _, _ := strings.Cut(o.Annotation(rule.PreviousNames), ",")
	if source == "" {
		source = o.Name
	}
	return strings.TrimSuffix("--only "+o.Kind.Name+"/"+source, "/")
}

// reportUnmatched warns of each value that names nothing.
func (s Scope) reportUnmatched(p *rule.Pass) {
	for _, text := range s.Only {
		typed, name, _ := strings.Cut(text, "/")
		kind, _, _ := strings.Cut(typed, ".")
		isOfKind := func(o *manifest.Object) bool {
			return o.File.Role != manifest.Context && workload.IsCalled(o.Kind, kind)
		}
		fragments := slices.DeleteFunc(slices.Clone(p.Values()), func(o *manifest.Object) bool { return !isOfKind(o) })
		ofKind := slices.Concat(p.Where(isOfKind), fragments)
		if slices.ContainsFunc(ofKind, func(o *manifest.Object) bool { return isNamedBy(text, o) }) {
			continue
		}
		f := rule.Finding{Severity: rule.Warning, Message: "--only " + text + " names nothing in the input", Advice: "give the kind and the name as the file has them"}
		var names []string
		for _, o := range ofKind {
			names = append(names, o.Name)
		}
		if near := rule.Nearest(name, names); near != "" {
			f.Advice = "did you mean " + typed + "/" + near + "?"
		}
		p.Report(f)
	}
}

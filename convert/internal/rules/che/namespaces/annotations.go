// Package namespaces is the rule namespace-annotations, and reads what Che makes
// its user namespaces from.
package namespaces

import (
	"fmt"
	"maps"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
)

// Rule checks the placement annotations of Namespaces and, with
// write, gives Che's user Namespaces those that che-operator would.
func Rule(write bool) rule.Rule {
	return rule.Rule{
		ID:       "namespace-annotations",
		Doc:      "Keep the DevWorkspace annotations of Namespaces valid and in step with the CheCluster.",
		Default:  "checks existing annotations",
		Edits:    rule.Kinds{rule.Namespace}.If(write),
		Consults: rule.Kinds{che.CheCluster},
		Run: func(p *rule.Pass) {
			wanted := map[*manifest.File]operatorAnnotations{}
			managed := false
			for _, ns := range p.Objects(rule.Namespace) {
				if !che.IsUserNamespace(ns) {
					checkAnnotations(p, ns, nil)
					continue
				}
				managed = true
				want, ok := wanted[ns.File]
				if !ok {
					want = annotationsOf(che.ClustersNear(p.Index, ns))
					wanted[ns.File] = want
				}
				if write {
					want.write(p, ns, !ok)
				} else {
					checkAnnotations(p, ns, &want)
				}
			}
			if write && !managed && !p.IsEmpty() {
				p.Report(rule.Finding{
					Severity: rule.Warning,
					Message:  "--annotate-namespaces does nothing: no Namespace in the input has the labels of a Che user namespace",
					Advice:   "add the files that hold them, or make them with berth generate namespace --user",
				})
			}
		},
	}
}

// operatorAnnotations are what che-operator will write on a user namespace.
type operatorAnnotations struct {
	values      map[string]string // nil if they are not known
	cluster     che.Cluster       // whose they are; zero if there is none
	conflicting che.Cluster       // another that has other values, if any
	fault       *settingFault     // of cluster
}

func annotationsOf(clusters []che.Cluster) (want operatorAnnotations) {
	for i, c := range clusters {
		w, fault := workspacePlacement(c)
		values, _ := w.Annotations() // fault has the reason
		switch {
		case fault != nil:
			return operatorAnnotations{cluster: c, fault: fault}
		case i == 0:
			want = operatorAnnotations{cluster: c, values: values}
		case !maps.Equal(values, want.values):
			return operatorAnnotations{cluster: want.cluster, conflicting: c}
		}
	}
	return want
}

// write annotates ns. What stands in the way is the same for a whole file, so it
// is reported for the first namespace only.
func (want operatorAnnotations) write(p *rule.Pass, ns *manifest.Object, first bool) {
	if want.values == nil {
		if first {
			p.Report(want.obstacle(ns))
		}
		return
	}
	for _, a := range che.Annotations {
		old, value := ns.Get(a.Path()), want.values[a.Key]
		f := rule.Finding{Object: ns, At: a.Path()}
		switch {
		case value == "" && old == nil, value != "" && old.IsString() && old.Text() == value:
			continue
		case value == "":
			f.Message = fmt.Sprintf("the annotation %s is removed, as %s sets no %s", che.QuoteAnnotation(old), want.cluster, a.Field(want.cluster.Layout))
			f.Fix = []manifest.Edit{manifest.Delete(ns, a.Path()).Prune(manifest.Path{"metadata"})}
		default:
			f.Message = fmt.Sprintf("%s becomes %s, from %s", a.Key, value, want.cluster)
			if old != nil {
				f.Message += "; it was " + che.QuoteAnnotation(old)
			}
			f.Fix = []manifest.Edit{manifest.Set(ns, a.Path(), value)}
		}
		p.Report(f)
	}
}

func (want operatorAnnotations) obstacle(ns *manifest.Object) rule.Finding {
	f := rule.Finding{Severity: rule.Error, Object: ns, At: manifest.Path{"metadata", "labels"}}
	switch {
	case want.fault != nil:
		return want.fault.on(want.cluster)
	case want.conflicting.Object != nil:
		f.Message = fmt.Sprintf("the annotations could come from %s in %s or from %s in %s, whose placement differs", want.cluster, want.cluster.File.Name, want.conflicting, want.conflicting.File.Name)
		f.Advice = "run berth on the files of one cluster at a time"
	default:
		f.Message = "--annotate-namespaces has no CheCluster that is deployed with this namespace to take the values from"
		f.Advice = "add its file to the paths, or give it with --with"
	}
	return f
}

// checkAnnotations checks the annotations of ns. want is nil if Che does not manage it.
func checkAnnotations(p *rule.Pass, ns *manifest.Object, want *operatorAnnotations) {
	for _, a := range che.Annotations {
		n := ns.Get(a.Path())
		if !n.IsSet() || manifest.IsPlaceholder(n.Text()) {
			continue
		}
		canonical, f := a.Read(n)
		if want != nil && f.Severity != rule.Error {
			f = want.compare(a, n.Text(), canonical)
		}
		if f.Message != "" {
			f.Object, f.At = ns, a.Path()
			p.Report(f)
		}
	}
}

// compare says what che-operator will do to an annotation, if anything.
func (want operatorAnnotations) compare(a che.Annotation, text, canonical string) rule.Finding {
	f := rule.Finding{Severity: rule.Warning}
	const unlabel = "; a namespace that Che manages cannot have a placement of its own"
	switch value := want.values[a.Key]; {
	case want.values == nil && text == canonical:
		f.Severity = rule.Info
		f.Message = "che-operator manages this namespace, and keeps the annotation only if the CheCluster has the same value"
		f.Advice = "give that one CheCluster with --with to have them compared"
	case want.values == nil:
		f.Message = "che-operator manages this namespace, and will overwrite or delete this annotation"
		f.Advice = "set the value in the CheCluster, and copy it here with --annotate-namespaces" + unlabel
	case value == "":
		f.Message = fmt.Sprintf("che-operator will delete this annotation, as %s sets no %s", want.cluster, a.Field(want.cluster.Layout))
		f.Advice = "set that field, or remove the annotation with --annotate-namespaces" + unlabel
	case value == text:
	case value == canonical:
		f.Message = fmt.Sprintf("che-operator will overwrite this annotation with the same value spelt %s, which GitOps tools show as drift", value)
		f.Advice = "write those bytes with --annotate-namespaces"
	default:
		f.Message = fmt.Sprintf("che-operator will overwrite this annotation with %s, from %s", value, want.cluster)
		f.Advice = "change the CheCluster, or copy its value here with --annotate-namespaces" + unlabel
	}
	return f
}

package overlay

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A deployer is a Flux or Argo CD object that applies a folder to a cluster.
// This file knows where each kind of them keeps its settings.

const (
	flux = "kustomize.toolkit.fluxcd.io"
	argo = "argoproj.io"
	// bootstrapSource is the name that Flux gives the repository which it was installed from.
	bootstrapSource = "flux-system"
)

var (
	fluxKustomization = manifest.Kind{Group: flux, Name: "Kustomization"}
	application       = manifest.Kind{Group: argo, Name: "Application"}
	applicationSet    = manifest.Kind{Group: argo, Name: "ApplicationSet"}

	deployerKinds  = rule.Kinds{fluxKustomization, application, applicationSet}
	deployerGroups = manifest.Words{flux, argo, artifactGenerator.Group}
	toolNames      = map[string]string{flux: "Flux", argo: "Argo CD"}
)

// A source is one folder that a deployer applies, and how.
type source struct {
	repository string // Flux's name for it, or Argo CD's URL
	isArtifact bool   // Flux's source is made from others
	path       string
	// options leads to the map that holds patches and components.
	options manifest.Path
	// settings take the place of those in the folder's kustomization.
	settings map[string]string
	// namespace is for the objects that end up with none.
	namespace string
	// These say what is applied of a folder that has no kustomization.
	endings []string
	recurse bool
}

// sourcesOf returns nil for a deployer that berth cannot follow, such as a template.
func sourcesOf(n *manifest.Node) []source {
	spec := n.Get("spec")
	switch kindOf(n) {
	case fluxKustomization:
		// Versions before v1 had these, as maps instead of text.
		if spec.Get("patchesStrategicMerge").IsEmpty() && spec.Get("patchesJson6902").IsEmpty() {
			return []source{fluxSource(spec)}
		}
	case application:
		return argoSources(n, specPath)
	case applicationSet:
		at := specPath.Key("template", "spec")
		isTemplated := action.Match(n.Get(at.Key("source")...).JSON()) || action.Match(n.Get(at.Key("sources")...).JSON())
		isAmended := spec.Get("templatePatch").IsSet() || bytes.Contains(spec.Get("generators").JSON(), []byte(`"kustomize"`))
		if !isTemplated && !isAmended {
			return argoSources(n, at)
		}
	}
	return nil
}

func fluxSource(spec *manifest.Node) source {
	return source{
		repository: spec.Get("sourceRef", "name").Text(), path: spec.Get("path").Text(),
		isArtifact: spec.Get("sourceRef", "kind").Text() == "ExternalArtifact",
		options:    specPath, settings: settingsIn(spec, "targetNamespace"),
		endings: []string{".yaml", ".yml"}, recurse: true,
	}
}

func argoSources(n *manifest.Node, spec manifest.Path) (sources []source) {
	places := []manifest.Path{spec.Key("source")}
	if several := n.Get(spec.Key("sources")...).Items(); len(several) > 0 {
		places = nil
		for i := range several {
			places = append(places, spec.Key("sources").Index(i))
		}
	}
	namespace := n.Get(spec.Key("destination", "namespace")...).Text()
	if isFilledIn(namespace) {
		namespace = ""
	}
	for _, at := range places {
		s := n.Get(at...)
		url := strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(s.Get("repoURL").Text(), "/"), ".git"))
		recurse, _ := s.Get("directory", "recurse").Bool()
		sources = append(sources, source{
			repository: url, path: s.Get("path").Text(),
			options: at.Key("kustomize"), settings: settingsIn(s.Get("kustomize"), "namespace"), namespace: namespace,
			endings: manifestEndings, recurse: recurse,
		})
	}
	return sources
}

func settingsIn(options *manifest.Node, namespaceKey string) map[string]string {
	settings := map[string]string{}
	for key, own := range map[string]string{"namespace": namespaceKey, "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"} {
		if value := options.Get(own).Text(); value != "" {
			settings[key] = value
		}
	}
	return settings
}

// destinationOf names the cluster that a deployer applies to, or returns "" for the one that it is in.
func destinationOf(n *manifest.Node) string {
	spec := n.Get("spec")
	if kindOf(n) == applicationSet {
		spec = spec.Get("template", "spec")
	}
	name := cmp.Or(spec.Get("destination", "name").Text(), spec.Get("destination", "server").Text(),
		spec.Get("kubeConfig", "secretRef", "name").Text(), spec.Get("kubeConfig", "configMapRef", "name").Text())
	switch {
	case name == "in-cluster" || strings.HasPrefix(name, "https://kubernetes.default.svc"):
		return ""
	case action.MatchString(name):
		return n.Get("metadata", "name").Text()
	}
	return strings.TrimPrefix(name, "https://")
}

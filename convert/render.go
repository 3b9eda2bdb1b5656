package convert

import (
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

// A Rendering is what the input deploys.
type Rendering struct {
	// Objects has no Secrets, nor anything that holds one.
	Objects []Deployed
	// Gaps are what berth could not render.
	Gaps []NotJudged
	// Findings are about input that cannot be read or built.
	Findings []Finding
}

// A Deployed is an object as a cluster gets it.
type Deployed struct {
	// Cluster is empty if none is known. Release names what deploys the object, or else its file.
	Cluster, Release string
	Object           ObjectRef
	YAML             string
}

// Render returns the objects that Run checks, with no fixes. Of cfg only the clusters count.
func Render(cfg Config, in Input) (*Rendering, error) {
	pl, err := look(cfg, in, true)
	if err != nil {
		return nil, err
	}
	r := &Rendering{Gaps: sortedPlaces(pl.gaps()), Findings: inOrder(pl.exported(), nil)}
	var objects []*manifest.Object
	add := func(cluster, release string, o *manifest.Object) {
		isSecret := func(o *manifest.Object) bool { return o.Kind == manifest.Kind{Name: "Secret"} || o.Encrypted() }
		isObject := o.Kind.Name != "" && o.APIVersion != "" && o.Kind.Group != "berth" && o.Kind.Group != "kustomize.config.k8s.io" && o.APIVersion != "builtin"
		if o.File.Role == manifest.Subject && isObject && !isSecret(o) && !slices.ContainsFunc(o.Wrapped(), isSecret) {
			r.Objects, objects = append(r.Objects, Deployed{Cluster: cluster, Release: release, Object: refTo(o)}), append(objects, o)
		}
	}
	for _, c := range pl.checked {
		for _, rel := range c.Releases {
			for _, o := range rel.Objects {
				add(c.Name, rel.Name, o)
			}
		}
	}
	for _, f := range pl.subjects {
		if !f.Listed && !f.Patch {
			for _, o := range f.Objects() {
				add("", f.Name, o)
			}
		}
	}
	manifest.Parallel(len(objects), func(i int) {
		o := objects[i]
		value := o.Root
		if !value.Get("kind").IsSet() { // it has its type from its List
			value = value.With(manifest.Path{"apiVersion"}, o.APIVersion).With(manifest.Path{"kind"}, o.Kind.Name)
		}
		text, _ := yaml.JSONToYAML(value.JSON()) // as kustomize prints; the JSON is valid
		r.Objects[i].YAML = string(text)
	})
	return r, nil
}

// look reads and renders the input as it stands.
func look(cfg Config, in Input, whole bool) (*pipeline, error) {
	pl := &pipeline{cfg: Config{Check: true, Path: cfg.Path, Clusters: cfg.Clusters, OnlyClusters: cfg.OnlyClusters}, in: in, whole: whole}
	if err := pl.cfg.Validate(); err != nil {
		return nil, err
	}
	if err := pl.read(); err != nil {
		return nil, err
	}
	pl.render()
	return pl, nil
}

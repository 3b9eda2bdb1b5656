// Package appset makes the Applications of an Argo CD ApplicationSet. It
// imitates the controller, which cannot be linked without all of Argo CD.
package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert/internal/manifest"
)

// A World is what generators read.
type World struct {
	// Secrets are those in the ApplicationSet's cluster. Some describe clusters.
	Secrets []*manifest.Object
	// Repository returns the files of the git repository that a pattern is for, or nil if that is not at hand.
	Repository func(pattern string) fs.FS
}

// An Origin is where a value is written: at Path in an Object, or in a File of the repository.
type Origin struct {
	Object *manifest.Object
	File   string
	Path   manifest.Path
}

// An Application is one that a set makes.
type Application struct {
	Value *manifest.Node

	set       *set
	row       row
	generator manifest.Path // which may have a template of its own
}

// A Problem says why some of the Applications are not known. It quotes no parameter.
type Problem struct {
	At     manifest.Path
	Reason string
}

type set struct {
	World
	*templater
	object *manifest.Object
}

// Expand returns the Applications of an ApplicationSet, as far as they can be known.
func Expand(o *manifest.Object, world World) (applications []*Application, problems []Problem) {
	spec := o.Root.Get("spec")
	isGo, _ := spec.Get("goTemplate").Bool()
	s := &set{world, newTemplater(isGo, spec.Get("goTemplateOptions").Texts()), o}
	for i, generator := range spec.Get("generators").Items() {
		at := manifest.Path{"spec", "generators"}.Index(i)
		rows, err := s.generate(generator, at)
		for _, r := range rows {
			a := &Application{set: s, row: r, generator: at.Key(typeOf(generator))}
			value, failure := a.fill(r.plain(nil))
			if a.Value = value; failure != nil {
				err = failure
				continue
			}
			applications = append(applications, a)
		}
		if err != nil {
			problems = append(problems, Problem{at, err.Error()})
		}
	}
	return applications, problems
}

var (
	templatePath = manifest.Path{"spec", "template"}
	patchPath    = manifest.Path{"spec", "templatePatch"}
)

func (a *Application) fill(parameters map[string]any) (*manifest.Node, error) {
	o := a.set.object
	var template, own map[string]any
	if o.Get(templatePath).Decode(&template) != nil || o.Get(a.generator.Key("template")).Decode(&own) != nil {
		return nil, errors.New("the template is not a map")
	}
	filled, err := a.set.fill(merged(template, withoutEmpty(own)), parameters)
	if err != nil {
		return nil, err
	}
	application := filled.(map[string]any)
	if text := o.Get(patchPath).Text(); text != "" {
		if text, err = a.set.replace(text, parameters); err != nil {
			return nil, err
		}
		if application, err = patched(application, text); err != nil {
			return nil, errors.New("templatePatch does not give a YAML map")
		}
	}
	return manifest.NewNode(merged(application, map[string]any{
		"apiVersion": o.APIVersion, "kind": "Application", "metadata": map[string]any{"namespace": o.Namespace},
	})), nil
}

func patched(application map[string]any, patch string) (result map[string]any, err error) {
	changes, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil || string(changes) == "null" {
		return application, err
	}
	data, _ := json.Marshal(application) // it came from JSON
	if data, err = jsonpatch.MergePatch(data, changes); err == nil {
		err = json.Unmarshal(data, &result)
	}
	return result, err
}

// Origin returns where text, which the Application has at a path, is written. If
// it is on one line of a longer string, line says which, from 1. isTemplate means
// that no parameter gives it, so that it is in the string that the origin names.
func (a *Application) Origin(at manifest.Path, line int, text string) (origin Origin, isTemplate bool) {
	var origins []Origin
	marker := func(i int) string { return fmt.Sprintf("berth%dparameter", i) }
	marked, _ := a.fill(a.row.plain(func(p parameter) any {
		if p.origin.Path == nil || fmt.Sprint(p.value) != text {
			return p.value
		}
		origins = append(origins, p.origin)
		return marker(len(origins) - 1)
	}))
	shown := marked.Get(at...).Text()
	if lines := strings.Split(shown, "\n"); 0 < line && line <= len(lines) {
		shown = lines[line-1]
	}
	for i, origin := range origins {
		if strings.Contains(shown, marker(i)) {
			return origin, false
		}
	}
	o := a.set.object
	for _, template := range []manifest.Path{a.generator.Key("template"), templatePath} {
		written := o.Get(template.Key(at...))
		if !written.IsEmpty() && (!o.Has(patchPath) || written.Equal(a.Value.Get(at...)) || strings.Contains(written.Text(), "{{")) {
			return Origin{Object: o, Path: template.Key(at...)}, true
		}
	}
	if o.Has(patchPath) {
		return Origin{Object: o, Path: patchPath}, true
	}
	return Origin{Object: o, Path: templatePath.Key(at...)}, true
}

package convert_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// A patch is applied only if a rule asks for its result. Each fault here is in
// no source, so a rule that does not ask stays silent.
var unplacedSources = tree{
	"nodes.yaml": "apiVersion: v1\nkind: Node\nmetadata: {name: a, labels: {pool: a}}\n---\napiVersion: v1\nkind: Node\nmetadata: {name: b, labels: {pool: b}}\n",
	"crd.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.com}
spec:
  group: example.com
  names: {kind: App}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              tolerations: {type: array, items: {type: object}}
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
`,
	"app/objects.yaml": `apiVersion: example.com/v1
kind: App
metadata: {name: web, annotations: {team: shop}}
spec: {values: {replicas: 1}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: one}
spec: {containers: [{name: c, image: i}]}
---
apiVersion: v1
kind: Pod
metadata: {name: two}
spec: {containers: [{name: c, image: i}]}
`,
}

// says returns the messages of a check, less the builds that they name.
func says(t *testing.T, files tree) (messages []string) {
	t.Helper()
	res, _ := migrateTree(t, check, files)
	for _, f := range res.Findings {
		message := f.Message
		if strings.HasPrefix(message, "as built by") {
			_, message, _ = strings.Cut(message, ": ")
		}
		messages = append(messages, f.Object.Name+": "+message)
	}
	return slices.Sorted(slices.Values(messages))
}

func TestCheckOfAnOverlayFindsWhatCheckOfItsBuildDoes(t *testing.T) {
	const app = "target: {kind: App}, patch: "
	const merge = app + `'{apiVersion: example.com/v1, kind: App, metadata: {name: web}, spec: `
	for name, patches := range map[string][]string{
		"a selector":                    {merge + `{values: {nodeSelector: {pool: c}}}}'`},
		"a selector named in a pointer": {app + `'- {op: add, path: /spec/values/nodeSelector, value: {pool: c}}'`},
		"a misspelt field":              {merge + `{tolerashions: [{key: a}]}}'`},
		"a misspelt field in a pointer": {app + `'- {op: add, path: /spec/tolerashions, value: [{key: a}]}'`},
		"an old label in escaped tokens": {
			merge + `{values: {nodeSelector: {pool: a}}}}'`,
			app + `'- {op: add, path: /spec/values/nodeSelector/beta.kubernetes.io~1os, value: linux}'`,
		},
		"an object inside": {merge + `{values: {extra: {apiVersion: v1, kind: Pod, metadata: {name: inner}, ` +
			`spec: {nodeName: gone, containers: [{name: c, image: i, resources: {requests: {cpu: 1 core}}}]}}}}}'`},
		"a target that an earlier patch annotates": {
			app + `'{apiVersion: example.com/v1, kind: App, metadata: {name: web, annotations: {team: ml}}}'`,
			`target: {annotationSelector: team=ml}, patch: '- {op: add, path: /spec/values/nodeSelector, value: {pool: c}}'`,
		},
		"a target that an earlier patch renames": {
			app + `'- {op: replace, path: /metadata/name, value: api}'`,
			`target: {name: api}, patch: '- {op: add, path: /spec/tolerations, value: all}'`,
		},
		"a claim for two pods": {`target: {kind: Pod}, patch: '- {op: add, path: /spec/volumes, value: [{name: d, persistentVolumeClaim: {claimName: data}}]}'`},
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(unplacedSources)
			files["app/kustomization.yaml"] = "resources: [objects.yaml]\npatches:\n- {" + strings.Join(patches, "}\n- {") + "}\n"
			built, err := build(files, "app")
			if err != nil {
				t.Fatal(err)
			}
			got, want := says(t, files), says(t, tree{"nodes.yaml": files["nodes.yaml"], "crd.yaml": files["crd.yaml"], "built.yaml": built})
			withoutName := func(message string) string { return message[strings.Index(message, ": "):] } // a finding names the source
			if len(want) == 0 || !slices.EqualFunc(got, want, func(a, b string) bool { return withoutName(a) == withoutName(b) }) {
				t.Errorf("the overlay gives\n%q, and its build\n%q", got, want)
			}
		})
	}
}

func TestCheckSeesWhatFluxVariablesSpell(t *testing.T) {
	for name, c := range map[string]struct{ values, value, want string }{
		"a part of a label": {"nodeSelector:\n      beta.${X}/os: linux", "kubernetes.io", "beta.kubernetes.io/os is deprecated"},
		"a part of a key":   {"node${X}: {pool: c}", "Selector", "no node meets"},
		"a whole key":       {"a: b\n  ${X}: all", "tolerations", "spec.tolerations must be a list"},
		"a whole map":       {"pods: ${X}", "{nodeSelector: {pool: c}}", "no node meets"},
	} {
		t.Run(name, func(t *testing.T) {
			got := says(t, tree{
				"nodes.yaml":   unplacedSources["nodes.yaml"],
				"crd.yaml":     unplacedSources["crd.yaml"],
				"app/app.yaml": "apiVersion: example.com/v1\nkind: App\nmetadata: {name: web}\nspec:\n  values:\n    " + c.values + "\n",
				"flux.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: app}\n" +
					"spec: {path: ./app, postBuild: {substitute: {X: '" + c.value + "'}}}\n",
			})
			if !strings.Contains(strings.Join(got, "\n"), c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestCheckUsesACRDAsItIsBuilt(t *testing.T) {
	const app = "apiVersion: example.com/v1\nkind: App\nmetadata: {name: web}\nspec: {tolerations: all}\n"
	const flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: app}\n" +
		"spec: {path: ./app, postBuild: {substitute: {GROUP: example.com}}}\n"
	const resources = "resources: [crd.yaml, app.yaml]\n"
	crd := strings.Replace(unplacedSources["crd.yaml"], "group: example.com", "group: ${GROUP}", 1)
	for name, files := range map[string]tree{
		"by a variable": {"app/kustomization.yaml": resources, "flux.yaml": flux},
		"by a patch": {"app/kustomization.yaml": resources +
			"patches: [{target: {kind: CustomResourceDefinition}, patch: '- {op: replace, path: /spec/group, value: example.com}'}]\n"},
	} {
		files["app/crd.yaml"], files["app/app.yaml"] = crd, app
		if got := says(t, files); !slices.Equal(got, []string{"web: spec.tolerations must be a list, not a string"}) {
			t.Errorf("with the group set %s, got %q", name, got)
		}
	}
}

package live

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func object(t *testing.T, text string) Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	o, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestApply(t *testing.T) {
	for name, c := range map[string]struct{ from, to, live, defaults, want, conflict string }{
		"drift stays":                 {from: "{n: 1, s: {pool: old}}", to: "{n: 1, s: {pool: new}}", live: "{n: 3, s: {pool: old, ssd: a}}", want: "{n: 3, s: {pool: new, ssd: a}}"},
		"a large number stays whole":  {from: "{a: 1}", to: "{a: 2}", live: "{a: 1, b: 9007199254740993}", want: "{a: 2, b: 9007199254740993}"},
		"a third value":               {from: "{s: {pool: old}}", to: "{s: {pool: new}}", live: "{s: {pool: hot}}", conflict: "spec.s.pool"},
		"a selector that was removed": {from: "{s: {pool: old}}", to: "{s: {team: new}}", live: "{}", conflict: "spec.s"},
		"a value that the file lacks": {from: "{}", to: "{mode: Wait}", live: "{mode: Other}", defaults: "{mode: Immediate}", conflict: "spec.mode"},
		"a default":                   {from: "{}", to: "{mode: Wait}", live: "{mode: Immediate}", defaults: "{mode: Immediate}", want: "{mode: Wait}"},
		"an emptied map goes":         {from: "{p: {a: x}}", to: "{}", live: "{p: {a: x}, q: 1}", want: "{q: 1}"},
		"unless it has more":          {from: "{p: {a: x}}", to: "{}", live: "{p: {a: x, b: z}}", want: "{p: {b: z}}"},
		"an empty selector counts":    {from: "{}", to: "{s: {}}", live: "{q: 1}", want: "{q: 1, s: {}}"},
		"a label with no value":       {from: "{s: {master: ''}}", to: "{s: {plane: ''}}", live: "{s: {master: '', a: b}}", want: "{s: {plane: '', a: b}}"},
		"an item is added":            {from: "{}", to: "{l: [{key: new}]}", live: "{l: [{key: hot}]}", want: "{l: [{key: hot}, {key: new}]}"},
		"an item is replaced where it is": {
			from: "{l: [{key: a}, {key: old, value: ''}]}", to: "{l: [{key: a}, {key: new}]}", live: "{l: [{key: old}, {key: hot}]}", want: "{l: [{key: new}, {key: hot}]}",
		},
		"an item that was changed": {from: "{l: [{in: [old]}]}", to: "{l: [{in: [new]}]}", live: "{l: [{in: [old, hot]}]}", conflict: "spec.l"},
		"items go by name": {
			from: "{l: [{name: a}, {name: b}]}", to: "{l: [{name: a, class: a}, {name: b}]}",
			live: "{l: [{name: b}, {name: a, size: 5}]}", want: "{l: [{name: b}, {name: a, size: 5, class: a}]}",
		},
		"claim templates too": {
			from: "{l: [{metadata: {name: a}, class: old}]}", to: "{l: [{metadata: {name: a}, class: new}]}",
			live: "{l: [{metadata: {name: b}, class: old}, {metadata: {name: a}, class: old}]}", want: "{l: [{metadata: {name: b}, class: old}, {metadata: {name: a}, class: new}]}",
		},
		"a named item that is gone":  {from: "{l: [{name: a}]}", to: "{l: [{name: a, class: a}]}", live: "{l: [{name: b}]}", conflict: "spec.l"},
		"a named item is removed":    {from: "{l: [{name: a, value: x}, {name: b}]}", to: "{l: [{name: b}]}", live: "{l: [{name: b}, {name: a, value: x}]}", want: "{l: [{name: b}]}"},
		"but not with another value": {from: "{l: [{name: a, value: x}]}", to: "{}", live: "{l: [{name: a, value: secret}]}", conflict: "spec.l[a].value"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(text string) Object { return object(t, "{kind: Thing, metadata: {name: it}, spec: "+text+"}") }
			whole := Edit{spec(c.from), spec(c.to)}
			for _, edit := range []Edit{whole, whole.Trim()} {
				got, err := edit.Apply(spec(c.live), spec(c.defaults))
				if c.conflict != "" {
					if err == nil || !strings.HasSuffix(err.Error(), ": "+c.conflict) {
						t.Errorf("got %s, %v", Encode(got), err)
					}
					continue
				}
				if err != nil || !reflect.DeepEqual(got, spec(c.want)) {
					t.Fatalf("got %s, %v", Encode(got), err)
				}
				if again, err := edit.Apply(got, nil); err != nil || !reflect.DeepEqual(again, got) {
					t.Errorf("a second run gave %s, %v", Encode(again), err)
				}
				if back, err := (Edit{got, spec(c.live)}).Apply(got, nil); err != nil || !reflect.DeepEqual(back, spec(c.live)) {
					t.Errorf("the way back gave %s, %v", Encode(back), err)
				}
			}
		})
	}
}

func TestTrimKeepsNoNeighbour(t *testing.T) {
	edit := Edit{
		object(t, "{spec: {token: secret, env: [{name: a, value: secret}, {name: pool, value: old}], groups: [{name: g, token: secret}]}}"),
		object(t, "{spec: {token: secret, env: [{name: a, value: secret}], groups: [{name: g, token: secret, class: new}]}}"),
	}.Trim()
	const want = `{"spec":{"env":[{"name":"pool","value":"old"}],"groups":[{"name":"g"}]}} {"spec":{"env":[],"groups":[{"class":"new","name":"g"}]}}`
	if got := string(Encode(edit.From)) + " " + string(Encode(edit.To)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestPatchHasOnlyTheEditAndTheVersion(t *testing.T) {
	o := object(t, "{metadata: {name: it, resourceVersion: '7'}, spec: {replicas: 3, s: {pool: old}}, status: {ready: 3}}")
	edited, err := Edit{object(t, "spec: {s: {pool: old}}"), object(t, "spec: {s: {team: new}}")}.Apply(o, nil)
	if err != nil {
		t.Fatal(err)
	}
	if patch, _ := Patch(o, edited); string(patch) != `{"metadata":{"resourceVersion":"7"},"spec":{"s":{"pool":null,"team":"new"}}}` {
		t.Errorf("got %s", patch)
	}
	if patch, _ := Patch(edited, edited); patch != nil {
		t.Errorf("with no change, got %s", patch)
	}
}

func TestFreshKeepsOnlyANodeThatSomebodyNamed(t *testing.T) {
	for fields, want := range map[string]any{"{'f:spec': {'f:nodeName': {}}}": "a", "{'f:spec': {'f:containers': {}}}": nil} {
		pod := object(t, "{kind: Pod, metadata: {managedFields: [{manager: kubectl, fieldsV1: "+fields+"}]}, spec: {nodeName: a}}")
		if got := get(Fresh(pod), "spec", "nodeName"); got != want {
			t.Errorf("%s: the node is %v", fields, got)
		}
	}
}

func TestManagers(t *testing.T) {
	const (
		selector = "fieldsV1: {'f:spec': {'f:nodeSelector': {}}}"
		image    = "fieldsV1: {'f:spec': {'f:image': {}}}"
		ofFlux   = "labels: {kustomize.toolkit.fluxcd.io/name: a}, managedFields: [{manager: kustomize-controller, operation: Apply, " + selector + "}]"
		ofHelm   = "labels: {app.kubernetes.io/managed-by: Helm}"
	)
	for metadata, want := range map[string]string{
		"labels: {app.kubernetes.io/instance: a}": "",
		ofFlux: "Flux",
		ofFlux + ", annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}": "",
		ofHelm: "Helm",
		"labels: {addonmanager.kubernetes.io/mode: Reconcile}":                                    "the cluster's add-on manager",
		"labels: {addonmanager.kubernetes.io/mode: EnsureExists}":                                 "",
		ofHelm + ", annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}":        "",
		"ownerReferences: [{kind: App, name: a, controller: true}]":                               "App a",
		"ownerReferences: [{kind: App, name: a}]":                                                 "",
		"managedFields: [{manager: kubectl, operation: Apply, " + selector + "}]":                 "",
		"managedFields: [{manager: Terraform, " + image + "}]":                                    "the field manager Terraform",
		"managedFields: [{manager: operator, " + selector + "}]":                                  "the field manager operator",
		"managedFields: [{manager: operator, operation: Apply, " + image + "}]":                   "the field manager operator",
		"managedFields: [{manager: image-updater, " + image + "}]":                                "",
		"managedFields: [{manager: scaler, subresource: scale, operation: Apply, " + image + "}]": "",
	} {
		if want != "" {
			want = "Pod shop/it is managed by " + want + "."
		}
		list := object(t, "items: [{kind: Pod, metadata: {namespace: shop, name: it, "+metadata+"}}]")
		if got := strings.Join(Managers(list, object(t, "spec: {nodeSelector: {pool: new}}")), ""); got != want {
			t.Errorf("%s: got %q", metadata, got)
		}
	}
}

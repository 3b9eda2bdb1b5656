package crownlabs_test

import (
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/convert/internal/ruletest"
	"github.com/berth/berth/convert/internal/testfiles"
)

func TestCrownLabsOrigin(t *testing.T) {
	text := ruletest.Run(t, convert.Config{}, testfiles.Read(t, testfiles.Upstream(t, "origins/crownlabs.yaml"))).Passes("before CrownLabs v0.15.0").Text
	pinned, free := map[string]string{"size": "big"}, map[string]string{}
	for _, step := range []struct {
		cfg                   convert.Config
		template, environment map[string]string
	}{
		{convert.Config{TemplateSelector: "size=big"}, nil, pinned},
		{convert.Config{CrownLabsLayout: "template"}, pinned, nil},
		{convert.Config{TemplateSelector: "any"}, free, nil},
		{convert.Config{CrownLabsLayout: "environment"}, nil, free},
	} {
		text = ruletest.Run(t, step.cfg, text).Passes().Text
		type selector struct{ NodeSelector map[string]string }
		var got struct {
			Spec struct {
				selector
				EnvironmentList []selector
			}
		}
		if err := yaml.Unmarshal([]byte(text), &got); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got.Spec.NodeSelector, step.template) || !reflect.DeepEqual(got.Spec.EnvironmentList[0].NodeSelector, step.environment) {
			t.Fatalf("%+v gave:\n%s", step.cfg, text)
		}
	}
}

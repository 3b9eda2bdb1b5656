package generators_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/generators"
)

func TestUserNamespaceNames(t *testing.T) {
	long := strings.Repeat("a", 49) + ".b"
	taken := map[string]bool{}
	for _, c := range []struct {
		template, user, start string
		asChe                 bool
	}{
		{"", "ada", "ada-che", true},
		{"", "a--b", "a--b-che", true},
		{"", "kube-x", "kube-x-che", true},
		{"${ENV}-<username>", "ada", "${ENV}-ada", true},
		{"", strings.Repeat("a", 59), strings.Repeat("a", 59) + "-che", true},
		{"", strings.Repeat("a", 60), strings.Repeat("a", 50) + "-", false},
		{"", "Ada", "ada-che-", false},
		{"", "ADA", "ada-che-", false},
		{"", "kube:admin", "che-kube-admin-che-", false},
		{"", long, long[:49] + "-", false},
		{"", long + "c", long[:49] + "-", false},
		{"<username>", "李", "che-", false},
		{"ws-<userid>", "ada", "ws-ada-", false},
	} {
		ns, asChe, err := generators.Workspaces{NameTemplate: c.template}.UserNamespace(c.user)
		if err != nil {
			t.Fatal(err)
		}
		digest, ok := strings.CutPrefix(ns.Name, c.start)
		if !ok || asChe != c.asChe || asChe && digest != "" || !asChe && (len(digest) != 12 || validation.IsDNS1123Label(ns.Name) != nil) || taken[ns.Name] {
			t.Errorf("%q in %q gave %q, %t", c.user, c.template, ns.Name, asChe)
		}
		if got := ns.Annotations["che.eclipse.org/username"]; got != c.user {
			t.Errorf("the user %q is marked as %q", c.user, got)
		}
		taken[ns.Name] = true
	}
}

func TestUserNamespaceRefusals(t *testing.T) {
	for _, c := range []struct {
		w           generators.Workspaces
		user, names string
	}{
		{generators.Workspaces{}, "", `""`},
		{generators.Workspaces{}, "ada\r", `"ada\r"`},
		{generators.Workspaces{NameTemplate: "shared"}, "ada", `"shared"`},
		{generators.Workspaces{NodeSelector: map[string]string{"a": "b c"}}, "ada", `"b c"`},
		{generators.Workspaces{Tolerations: []corev1.Toleration{{Key: "a", Effect: "Never"}}}, "ada", `"Never"`},
		{generators.Workspaces{UserLabels: map[string]string{"a b": "c"}}, "ada", `"a b"`},
		{generators.Workspaces{UserAnnotations: map[string]string{"a b": "c"}}, "ada", `"a b"`},
	} {
		if _, _, err := c.w.UserNamespace(c.user); err == nil || !strings.Contains(err.Error(), c.names) {
			t.Errorf("the error %v does not name %s", err, c.names)
		}
	}
}

func ExampleWorkspaces_Namespace() {
	w := generators.Workspaces{
		NodeSelector: map[string]string{"pool": "ide", "arch": "arm"},
		Tolerations:  []corev1.Toleration{{Key: "spot", Operator: "Exists", Effect: "NoExecute", TolerationSeconds: new(int64)}},
	}
	ns, _ := w.Namespace("team-a")
	fmt.Println(ns.Annotations[generators.NodeSelectorAnnotation])
	fmt.Println(ns.Annotations[generators.TolerationsAnnotation])
	// Output:
	// {"arch":"arm","pool":"ide"}
	// [{"key":"spot","operator":"Exists","effect":"NoExecute","tolerationSeconds":0}]
}

func ExampleWorkspaces_UserNamespace() {
	w := generators.Workspaces{NameTemplate: "ws-<username>"}
	for _, user := range []string{"ada", "ada.l@example.com"} {
		ns, asChe, _ := w.UserNamespace(user)
		fmt.Println(ns.Name, asChe)
	}
	// Output:
	// ws-ada true
	// ws-ada-l-example-com-4f2608dc090f false
}

func ExampleTemplateSelector() {
	for _, text := range []string{"gpu=true", "any", "NULL"} {
		selector, err := generators.TemplateSelector(text)
		fmt.Printf("%#v %v\n", selector, err)
	}
	// Output:
	// map[string]string{"gpu":"true"} <nil>
	// map[string]string{} <nil>
	// map[string]string(nil) "NULL" selects nothing; write key=value, or "any" to let users choose
}

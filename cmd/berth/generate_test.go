package main

import "testing"

func TestGenerateRefusesBadInput(t *testing.T) {
	tree{
		"empty.yaml":   "",
		"folder/a.txt": "",
		"fixed.yaml":   "apiVersion: org.eclipse.che/v1\nkind: CheCluster\nmetadata: {name: che}\nspec: {server: {workspaceNamespaceDefault: shared}}\n",
	}.enter(t)
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"namespace", exitCannotRun, "give a NAME or --user"},
		{"namespace fine Team_A", exitCannotRun, `"Team_A"`},
		{"namespace a --node-selector 'pool=a b'", exitCannotRun, `"a b"`},
		{"namespace a --node-selector pool=a --node-selector pool=b", exitCannotRun, "two values"},
		{`namespace a --tolerations '[{"key":"a","effect":"Never"}]'`, exitCannotRun, `"Never"`},
		{"namespace ada-che --user ada", exitCannotRun, `"ada-che" is asked for twice`},
		{"namespace --user ''", exitCannotRun, `"" is not a user name`},
		{"namespace --user ada --from fixed.yaml", exitCannotRun, `"shared"`},
		{"namespace a --from fixed.yaml --node-selector a=b", exitCannotRun, "drop it"},
		{"namespace a --from folder", exitCannotRun, "is a folder"},
		{"namespace a --from absent.yaml", exitCannotRun, "absent.yaml"},
		{"namespace a --from empty.yaml", exitFindings, "0 readable CheClusters"},
		{"template-selector", exitCannotRun, "no selector"},
		{"template-selector a=b", exitCannotRun, `"a=b"`},
		{"template-selector --node-selector ''", exitCannotRun, "selects nothing"},
		{"template-selector --node-selector gpu", exitCannotRun, `"gpu"`},
	} {
		t.Run(c.line, func(t *testing.T) {
			if out := berth("", words("generate "+c.line)...).expect(t, c.code, c.says); out.stdout != "" {
				t.Errorf("printed all the same:\n%s", out.stdout)
			}
		})
	}
}

func TestGeneratedNamespacesDoNotDrift(t *testing.T) {
	cluster := repoRoot + "/fixtures/generate/namespace-users/che.yaml"
	namespaces := berth("", "generate", "namespace", "--from", cluster, "--user", "ada", "--user", "cn=Bo,dc=example").expect(t, exitDone).stdout
	berth(namespaces, "check", "-", "--with", cluster, "--annotate-namespaces", "--strict", "--verbose").expect(t, exitDone, "read 2 objects", "0 errors; ")
}

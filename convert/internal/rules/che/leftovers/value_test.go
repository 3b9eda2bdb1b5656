package leftovers_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestNoNeighbourReachesAFinding(t *testing.T) {
	const (
		ab, level, nothing = "{a: b}", "{logLevel: INFO}", ""
		configMap          = "apiVersion: v1\nkind: ConfigMap\ndata:\n"
	)
	for _, c := range []struct{ file, text, want string }{
		{"a.sh", "export CHE_LOG_LEVEL=INFO PW=hunter2", level},
		{"a.sh", "SELECTOR=a=b PW=hunter2 ./run.sh", ab},
		{"a.sh", "SELECTOR=a=b\t./run.sh -p hunter2", ab},
		{"a.sh", "SELECTOR= pw=hunter2 ./run.sh", nothing},
		{"a.sh", "CHE_LOG_LEVEL= hunter2", nothing},
		{"a.sh", "java -Dche.workspace.pod.node_selector= -Dpw=hunter2", nothing},
		{"a.sh", "run SELECTOR=a=b, PW=hunter2", nothing},
		{"a.env", "CHE_LOG_LEVEL= # hunter2", nothing},
		{"a.sh", "SELECTOR=a=b;PW=hunter2", ab},
		{"a.sh", "cd x && SELECTOR=a=b&&login hunter2", ab},
		{"a.sh", "SELECTOR=a=b \\\n  PW=hunter2 ./run.sh", ab},
		{"a.sh", "SELECTOR='a=b' PW='hunter2'", ab},
		{"a.sh", "sh -c 'SELECTOR=a=b PW=hunter2 run'", ab},
		{"a.sh", `run -e "SELECTOR=a=b" -e "PW=hunter2"`, ab},
		{"a.sh", `run -e "SELECTOR=" hunter2 "x"`, nothing},
		{"a.sh", `printf "SELECTOR=a=b\nPW=hunter2"`, ab},
		{"a.sh", `TOLERATIONS=[{"key": "k"}] PW=hunter2`, "{tolerations: [{key: k}]}"},
		{"a.sh", `TOLERATIONS=[{"key": PW=hunter2`, nothing},
		{"a.sh", "run --env=SELECTOR=a=b,DB_PW=hunter2", nothing},
		{"a.sh", "run --set SELECTOR=a=b,db.password=hunter2", nothing},
		{"a.sh", "run --set CHE_LOG_LEVEL=INFO,x=hunter2", nothing},
		{"a.sh", "CHE_LOG_LEVEL=\"INFO PW=hunter2", nothing},
		{"a.sh", `patch -p "{\"CHE_LOG_LEVEL\":\"INFO\",\"PW\":\"hunter2\"}"`, level},
		{"a.sh", `JAVA_OPTS="-Dche.workspace.pod.node_selector=a=b -Dpw=hunter2"`, ab},
		{"a.sh", "java -Dche.limits.user.workspaces.count=x\t-Dpw=hunter2", nothing},
		{"a.sh", `java "-Dche.workspace.pod.node_selector=a=b" "-Dpw=hunter2"`, ab},
		{"Dockerfile", "ENV SELECTOR=a=b \\\n    PW=hunter2", ab},
		{"Dockerfile", "ENV SELECTOR a=b PW hunter2", ab},
		{"a.env", "SELECTOR=a=b, c=d # hunter2", "{a: b, c: d}"},
		{"a.env", " K_NAMESPACE_DEFAULT=<username>-che PW=hunter2", "{template: <username>-che}"},
		{"a.properties", "che.limits.user.workspaces.count=2 che.pw=hunter2", nothing},
		{"a.properties", "che.limits.user.workspaces.count=2\\\nche.pw=hunter2", nothing},
		{"a.properties", "che.workspace.pod.node_selector=a=b,\\\nche.pw=hunter2", nothing},
		{"a.tf", `env = { CHE_LOG_LEVEL = "INFO", PW = "hunter2" }`, level},
		{"a.j2", "env: {CHE_LOG_LEVEL: INFO, PW:hunter2}", level},
		{"a.j2", "env: {\n  CHE_LOG_LEVEL: INFO, hunter2\n}", nothing},
		{"a.j2", "env: [{name: CHE_LOG_LEVEL, value: INFO},{hunter2}]", level},
		{"a.j2", "CHE_LOG_LEVEL: INFO\n  PW=hunter2", nothing},
		{"a.j2", `{"CHE_LOG_LEVEL":"INFO","PW":"hunter2"}`, level},
		{"a.json", `{"run": "SELECTOR=a=b PW=hunter2"}`, ab},
		{"a.yaml", configMap + "  run: >\n    SELECTOR=a=b\n    PW=hunter2", ab},
		{"a.yaml", configMap + "  text: 'CHE_LOG_LEVEL: INFO PW=hunter2'", nothing},
		{"a.yaml", configMap + "  JAVA_OPTS: \"-Dche.workspace.pod.node_selector=a=b\\t-Dpw=hunter2\"", ab},
	} {
		found := leftoversOf(t, c.file, longNames.Replace(c.text)+"\n")
		if len(found) != 1 || strings.Contains(fmt.Sprint(found), "hunter2") {
			t.Errorf("%s: %+v", c.text, found)
		} else if _, got, _ := strings.Cut(pasted(found[0]), " "); got != c.want {
			t.Errorf("%s: the YAML to paste is %q, want %q", c.text, got, c.want)
		}
	}
}

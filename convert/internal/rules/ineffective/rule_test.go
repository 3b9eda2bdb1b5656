package ineffective_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/convert"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// A testCase has, for each finding of the rule, the parts of its text, with "…" between them.
type testCase struct {
	name, input, with string
	want              []string
}

func run(t *testing.T, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			in := convert.Input{Files: []convert.File{{Name: "in.yaml", Data: []byte(c.input)}}}
			if c.with != "" {
				in.With = []convert.File{{Name: "with.yaml", Data: []byte(c.with)}}
			}
			res, err := convert.Run(convert.Config{Check: true}, in)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, f := range res.Findings {
				got = append(got, fmt.Sprintf("%s %s: %s; %s", f.Rule, f.Severity, f.Message, f.Advice))
			}
			if len(got) != len(c.want) {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			for i, want := range c.want {
				for part := range strings.SplitSeq(want, "…") {
					if !strings.Contains(got[i], part) {
						t.Errorf("%q lacks %q", got[i], part)
					}
				}
			}
		})
	}
}

func object(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: a, labels: {release: r}}, %s}\n", apiVersion, kind, name, rest)
}

func app(kind, name, spec, pod string) string {
	apiVersion := map[bool]string{true: "batch/v1", false: "apps/v1"}[kind == "Job"]
	return object(apiVersion, kind, name, fmt.Sprintf("spec: {%s template: {metadata: {labels: {app: %s}}, spec: {%s}}}", spec, name, pod))
}

func web(pod string) string { return app("Deployment", "web", "", pod) }

func node(name, labels, taint string) string {
	if taint != "" {
		taint = "{key: " + taint + ", effect: NoSchedule}"
	}
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {taints: [%s]}}\n", name, labels, taint)
}

func TestFieldsThatAKindLacks(t *testing.T) {
	const selector, tolerations = "nodeSelector: {pool: big}", "tolerations: [{operator: Exists}]"
	custom := func(apiVersion, kind, spec string) string { return object(apiVersion, kind, "x", "spec: {"+spec+"}") }
	crd := func(fields string) string {
		return "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c}, spec: {group: rabbitmq.com, names: {kind: RabbitmqCluster}, " +
			"versions: [{name: v1beta1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {" + fields + "}}}}}}]}}\n"
	}
	rabbit := custom("rabbitmq.com/v1beta1", "RabbitmqCluster", selector)
	run(t, []testCase{
		{"a selector in Kafka", custom("kafka.strimzi.io/v1beta2", "Kafka", "kafka: {"+selector+"}"), "", []string{"warning…required node affinity, in spec.kafka.template.pod.affinity.nodeAffinity"}},
		{"in its pod template", custom("kafka.strimzi.io/v1beta2", "KafkaNodePool", "template: {pod: {"+selector+", "+tolerations+"}}"), "", []string{"spec.template.pod.nodeSelector"}},
		{"in a version that had the field", custom("kafka.strimzi.io/v1beta1", "Kafka", "kafka: {"+tolerations+"}"), "", nil},
		{"a Cluster's", custom("postgresql.cnpg.io/v1", "Cluster", tolerations+", affinity: {"+selector+"}"), "", []string{"move it to spec.affinity.tolerations"}},
		{"a Pooler's", custom("postgresql.cnpg.io/v1", "Pooler", "template: {spec: {affinity: {"+selector+"}}}"), "", []string{"move it to spec.template.spec.nodeSelector"}},
		{"overwritten", custom("cassandra.datastax.com/v1beta1", "CassandraDatacenter", selector+", podTemplateSpec: {spec: {"+tolerations+"}}"), "", []string{"move it to spec.tolerations"}},
		{"pods that no row has", custom("ceph.rook.io/v1", "CephCluster", "placement: {cleanup: {"+tolerations+"}, mon: {"+tolerations+"}}"), "", nil},
		{"beside the values", custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", selector), "", []string{"move it to spec.values"}},
		{"without the CRD", rabbit, "", []string{"ineffective warning"}},
		{"with it", rabbit, crd("replicas: {type: integer}"), []string{"schema warning"}},
		{"with a newer one", rabbit, crd("nodeSelector: {type: object, additionalProperties: {type: string}}"), nil},
	})
}

func TestValuesThatArgoCDDrops(t *testing.T) {
	const values = `values: "web: {nodeSelector: {pool: big}}"`
	source := func(helm string) string { return "{repoURL: example.com, chart: c, helm: {" + helm + "}}" }
	one := func(helm string) string {
		return object("argoproj.io/v1alpha1", "Application", "x", "spec: {source: "+source(helm)+"}")
	}
	set := object("argoproj.io/v1alpha1", "ApplicationSet", "x",
		"spec: {generators: [{list: {elements: [{n: a}, {n: b}]}}], template: {metadata: {name: '{{n}}'}, spec: {sources: ["+source(values+", valuesObject: {a: b}")+"]}}}")
	run(t, []testCase{
		{"values alone", one(values), "", nil},
		{"with valuesObject", one(values + ", valuesObject: {replicas: 2}"), "", []string{"warning…web.nodeSelector has no effect…into valuesObject"}},
		{"which sets it too", one(values + ", valuesObject: {web: {nodeSelector: {pool: small}}}"), "", nil},
		{"no placement", one(`values: "nodeSelector: {}", valuesObject: {replicas: 2}`), "", nil},
		{"in a set", set, "", []string{"warning…web.nodeSelector"}},
		{"beside the values", one("tolerations: [{operator: Exists}]"), "", []string{"warning…does not read spec.source.helm.tolerations…spec.source.helm.valuesObject"}},
	})
}

func TestAConfigThatK3sDoesNotFind(t *testing.T) {
	in := func(namespace, kind, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: helm.cattle.io/v1, kind: %s, metadata: {name: x, namespace: %s}, spec: {%s}}\n", kind, namespace, spec)
	}
	const values = `valuesContent: "nodeSelector: {pool: big}"`
	chart := in("charts", "HelmChart", "chart: c")
	run(t, []testCase{
		{"beside its chart", chart + in("charts", "HelmChartConfig", values), "", nil},
		{"elsewhere", chart + in("apps", "HelmChartConfig", values), "", []string{"warning…nodeSelector has no effect…namespace charts"}},
		{"with no placement", chart + in("apps", "HelmChartConfig", "values: {replicas: 2}"), "", nil},
		{"perhaps of a packaged chart", chart + in("kube-system", "HelmChartConfig", values), "", nil},
		{"with no chart in sight", in("apps", "HelmChartConfig", values), "", nil},
	})
}

func TestConstraintsThatConstrainNothing(t *testing.T) {
	terms := func(each ...string) string {
		return web("affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [" + strings.Join(each, "]}, {matchExpressions: [") + "]}]}}}")
	}
	not := func(key, value string) string { return "{key: " + key + ", operator: NotIn, values: [" + value + "]}" }
	apart := func(term string) string {
		return "affinity: {podAntiAffinity: {" + required + ": [{topologyKey: host, " + term + "}]}}"
	}
	spread := func(rest string) string {
		return web("topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, " + rest + "}]")
	}
	labelled := func(labels string) string { return "labelSelector: {matchLabels: {" + labels + "}}" }
	run(t, []testCase{
		{"two values", terms(not("k", "a"), not("k", "b")), "", []string{"warning…(k=a)"}},
		{"two keys", terms(not("k", "a"), not("l", "b")), "", []string{"warning…one term"}},
		{"of which a node has both", terms(not("k", "a"), not("l", "b")), node("n1", "k: a, l: b", "") + node("n2", "", ""), nil},
		{"one that adds nothing", terms(not("k", "a"), "{key: k, operator: DoesNotExist}"), "", nil},
		{"real alternatives", terms(not("k", "a"), "{key: l, operator: Exists}, "+not("m", "b")), "", nil},

		{"its own pods", web(apart(labelled("app: web"))), "", nil},
		{"another key", web(apart(labelled("name: web"))), "", []string{"warning…selects name=web…app=web"}},
		{"of a Job", app("Job", "web", "", apart(labelled("name: web"))), "", []string{"info"}},
		{"another workload's", web(apart(labelled("app: web2"))) + app("Deployment", "web2", "", ""), "", nil},
		{"perhaps an operator's", web(apart(labelled("app: postgres"))), "", []string{"info"}},
		{"a controller's label", web(apart(labelled("pod-template-hash: x"))), "", nil},
		{"another namespace", web(apart(labelled("app: web") + ", namespaces: [b]")), "", []string{"warning…looks only in b"}},
		{"spread of others", spread(labelled("app: other")), "", []string{"warning…topology spread selects"}},
		{"spread of a sibling", spread(labelled("app: api")) + app("Deployment", "api", "", ""), "", []string{"info…only other pods"}},
		{"spread of both", spread("labelSelector: {matchExpressions: [{key: app, operator: Exists}]}") + app("Deployment", "api", "", ""), "", nil},
		{"with no selector", spread(""), "", []string{"warning…no labelSelector"}},
		{"by keys alone", spread("labelSelector: {}, matchLabelKeys: [app]"), "", nil},
	})
}

func TestClaimsKeepTheirClass(t *testing.T) {
	set := app("StatefulSet", "db", "replicas: 2, volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast}}],", "")
	claim := func(name, class string) string {
		return object("v1", "PersistentVolumeClaim", name, "spec: {storageClassName: "+class+"}")
	}
	run(t, []testCase{
		{"one of two", set, claim("data-db-0", "fast") + claim("data-db-1", "slow"), []string{"warning…theirs: data-db-1 (slow);"}},
		{"a claim that no pod has", set, claim("data-db-2", "slow"), nil},
	})
}

func TestPodsThatPlacementMisses(t *testing.T) {
	const big, tolerates = "nodeSelector: {pool: big}", "tolerations: [{key: big, operator: Exists}]"
	job := func(name, pod string) string { return app("Job", name, "", pod) }
	agent := func(pod string) string { return app("DaemonSet", "logs", "", pod) }
	linux := node("n1", "kubernetes.io/os: linux", "")
	windows := node("w", "kubernetes.io/os: windows", "")
	fargate := node("f", "eks.amazonaws.com/compute-type: fargate", "fargate")
	run(t, []testCase{
		{"a Job", web(big) + job("j", ""), "", []string{"info…unlike those of Deployment web, which ask for pool=big"}},
		{"said once", web(big) + job("i", big) + job("j", "") + job("k", ""), "", []string{"the same goes for Job k"}},
		{"the placed one is the exception", web(big) + job("j", "") + job("k", ""), "", nil},
		{"a place of its own", web(big) + job("j", "nodeSelector: {pool: batch}"), "", nil},
		{"a host", web("nodeSelector: {kubernetes.io/hostname: n1}") + job("j", ""), "", nil},
		{"no other node", web(big) + job("j", ""), node("n1", "pool: big", ""), nil},
		{"a toleration", web(big+", "+tolerates) + job("j", big), "", []string{"info…no toleration of big"}},
		{"an operator's component", object("kafka.strimzi.io/v1beta2", "Kafka", "k", "spec: {zookeeper: {template: {pod: {"+tolerates+"}}}, entityOperator: {}}"), "", []string{"for the entity operator"}},

		{"an agent", agent(""), linux + node("n2", "", "big") + fargate, []string{"info…no pod on n2, as"}},
		{"and the control plane", agent(""), linux + node("n2", `node-role.kubernetes.io/control-plane: ""`, "master"), nil},
		{"an agent of one pool", agent(big), node("n1", "pool: big", "") + node("n2", "pool: big", "big"), nil},
		{"on Fargate", agent("tolerations: [{operator: Exists}]"), linux + fargate, []string{"warning…virtual nodes"}},
		{"on Windows", web("") + job("j", ""), linux + windows, []string{"warning…Windows (w); the same goes for Job j"}},
		{"on purpose", web("nodeSelector: {kubernetes.io/os: windows}"), linux + windows, nil},
		{"a tainted Windows", web(""), linux + node("w", "kubernetes.io/os: windows", "os"), nil},
	})
}

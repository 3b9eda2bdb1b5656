package workload

import (
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

var operators = slices.Concat(databases, prometheus, strimzi, elastic, rook, argo, tekton, ray, spark, serving, dataLoad)

func kind(group, name string) manifest.Kind { return manifest.Kind{Group: group, Name: name} }

// as gives rows to a kind that keeps their spec at root.
func as(k manifest.Kind, root string, rows ...operator) []operator {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].kind, rows[i].root = k, root
	}
	return rows
}

var postgresCluster = kind("postgres-operator.crunchydata.com", "PostgresCluster")

const rabbitPersists condition = "!persistence.storage=0 and !persistence.storage=0Gi"

var databases = []operator{
	{
		kind: M3DBCluster, part: "isolation group", each: "spec.isolationGroups[]",
		replicas: "numInstances", layers: []layer{{at: "spec", tolerations: "spec.tolerations"}}, ownTolerationsOnly: true,
		claims: []claimField{{name: "m3db-data", template: "spec.dataDirVolumeClaimTemplate"}},
		amend:  amendM3DB,
	},
	{
		kind: kind("scylla.scylladb.com", "ScyllaCluster"), part: "rack", each: "spec.datacenter.racks[]",
		replicas: "members", statefulSet: "{metadata.name}-{spec.datacenter.name}-{name}", layers: []layer{flat("placement")},
		claims: []claimField{{name: "data", class: "storage.storageClassName"}},
	},
	cassandra(operator{part: "rack", each: "spec.racks[]", zone: "zone", layers: []layer{{at: ".", selector: "nodeAffinityLabels", affinity: "affinity"}}}),
	cassandra(operator{when: "!racks[]"}),
	{
		kind: kind("postgresql.cnpg.io", "Cluster"), replicas: "instances", defaultReplicas: 1, resources: "resources",
		idle: "metadata.annotations.cnpg.io/hibernation=on",
		layers: []layer{{
			at: ".", selector: "affinity.nodeSelector", affinity: "affinity", tolerations: "affinity.tolerations", spread: "topologySpreadConstraints",
		}},
		apart: &exclusion{when: "affinity.podAntiAffinityType=required and !affinity.enablePodAntiAffinity=false", key: "affinity.topologyKey"},
		claims: []claimField{
			{name: "storage", class: "storage.storageClass", spec: "storage.pvcTemplate"},
			{each: "walStorage", name: "walStorage", class: "storageClass", spec: "pvcTemplate"},
			{each: "tablespaces[]", name: "{name}", class: "storage.storageClass", spec: "storage.pvcTemplate"},
		},
	},
	{kind: kind("postgresql.cnpg.io", "Pooler"), replicas: "instances", defaultReplicas: 1, layers: []layer{podTemplate("template")}},
	{
		kind: kind("acid.zalan.do", "postgresql"), replicas: "numberOfInstances", statefulSet: "{metadata.name}",
		layers: []layer{{at: ".", affinity: ".", tolerations: "tolerations"}}, defaultTolerations: "the operator's configuration",
		claims: []claimField{{each: "volume", name: "pgdata", class: "storageClass", static: "selector"}},
	},
	{
		kind: postgresCluster, part: "instance set", each: "spec.instances[]",
		replicas: "replicas", defaultReplicas: 1, idle: "spec.shutdown=true", resources: "resources", layers: []layer{noSelector(".")},
		claims: []claimField{{name: "pgdata", spec: "dataVolumeClaimSpec"}, {name: "pgwal", spec: "walVolumeClaimSpec"}},
	},
	{
		kind: postgresCluster, part: "PgBouncer", each: "spec.proxy.pgBouncer",
		replicas: "replicas", defaultReplicas: 1, idle: "spec.shutdown=true", resources: "resources", layers: []layer{noSelector(".")},
	},
	{
		kind: postgresCluster, part: "the repository host", each: "spec.backups.pgbackrest", when: "repos[].volume",
		defaultReplicas: 1, idle: "spec.shutdown=true", layers: []layer{noSelector("repoHost")},
		claims: []claimField{{each: "repos[]", name: "{name}", spec: "volume.volumeClaimSpec"}},
	},
	{
		kind: kind("rabbitmq.com", "RabbitmqCluster"), statefulSet: "{metadata.name}-server",
		replicas: "override.statefulSet.spec.replicas or replicas", defaultReplicas: 1,
		layers:  []layer{podTemplate("override.statefulSet.spec.template"), {at: ".", affinity: "affinity", tolerations: "tolerations"}},
		inherit: patchesAffinity,
		claims: []claimField{
			{template: "override.statefulSet.spec.volumeClaimTemplates[]", when: rabbitPersists},
			{name: "persistence", class: "persistence.storageClassName", when: "!override.statefulSet.spec.volumeClaimTemplates[] and " + rabbitPersists},
		},
	},
}

// cassandra adds to a row what a datacenter gives to each rack.
func cassandra(row operator) operator {
	const template = "spec.podTemplateSpec"
	row.kind, row.idle = kind("cassandra.datastax.com", "CassandraDatacenter"), "spec.stopped=true"
	row.layers = append(row.layers,
		layer{at: "spec", selector: "spec.nodeAffinityLabels", tolerations: "spec.tolerations"},
		layer{at: template, isTemplate: true, affinity: template + ".spec.affinity", spread: template + ".spec.topologySpreadConstraints"})
	row.inherit, row.selectors = mergesSelector|addsTerms, []string{"spec.nodeSelector", template + ".spec.nodeSelector"}
	row.replicas, row.apart = "spec.size", &exclusion{when: "spec.size and !spec.allowMultipleNodesPerWorker=true"}
	row.claims = []claimField{{name: "server-data", spec: "spec.storageConfig.cassandraDataVolumeClaimSpec"}}
	row.amend = amendCassandra
	return row
}

var prometheus = []operator{
	monitoring("Prometheus", "prometheus", "db"),
	monitoring("PrometheusAgent", "prom-agent", "db"),
	monitoring("Alertmanager", "alertmanager", "db"),
	monitoring("ThanosRuler", "thanos-ruler", "data"),
}

func monitoring(name, prefix, volume string) operator {
	return operator{
		kind: kind("monitoring.coreos.com", name), replicas: "replicas", defaultReplicas: 1, shards: "shards", perNode: "mode=DaemonSet",
		shardZones:  "shardingStrategy.topology.values",
		statefulSet: prefix + "-{metadata.name}", layers: []layer{podFields(".")}, resources: "resources", volumes: "volumes",
		claims: []claimField{{
			template: "storage.volumeClaimTemplate", defaultName: prefix + "-{metadata.name}-" + volume, when: "!storage.emptyDir and !storage.ephemeral",
		}},
	}
}

var kafka = kind("kafka.strimzi.io", "Kafka")

var kafkaClaims = []claimField{
	{each: "storage", when: "type=persistent-claim", name: "data", class: "class", static: "selector"},
	{each: "storage.volumes[]", when: "type=persistent-claim", name: "data-{id}", class: "class", static: "selector"},
}

var strimziPod = []layer{noSelector("template.pod")}

var strimzi = []operator{
	{
		// With node pools, this block only holds what they inherit.
		kind: kafka, part: "the brokers", each: "spec.kafka", when: "replicas and !metadata.annotations.strimzi.io/node-pools=enabled",
		replicas: "replicas", statefulSet: "{metadata.name}-kafka", layers: strimziPod, needsLabel: "rack.topologyKey", resources: "resources", claims: kafkaClaims,
	},
	{
		kind: kafka, part: "ZooKeeper", each: "spec.zookeeper", when: "!metadata.annotations.strimzi.io/kraft=enabled",
		replicas: "replicas", statefulSet: "{metadata.name}-zookeeper", layers: strimziPod, resources: "resources", claims: kafkaClaims[:1],
	},
	{kind: kafka, part: "the entity operator", each: "spec.entityOperator", layers: strimziPod},
	{kind: kafka, part: "Cruise Control", each: "spec.cruiseControl", layers: strimziPod, resources: "resources"},
	{kind: kafka, part: "the exporter", each: "spec.kafkaExporter", layers: strimziPod, resources: "resources"},
	{
		kind: kind(kafka.Group, "KafkaNodePool"), parent: kafka, parentName: "metadata.labels.strimzi.io/cluster", replicas: "replicas",
		layers: []layer{noSelector("template.pod"), noSelector("parent.spec.kafka.template.pod")}, inherit: replacesWhole,
		needsLabel: "parent.spec.kafka.rack.topologyKey", resources: "resources", claims: kafkaClaims,
		amend: amendKafkaNodePool,
	},
	{kind: kind(kafka.Group, "KafkaConnect"), replicas: "replicas", layers: strimziPod, needsLabel: "rack.topologyKey", resources: "resources"},
}

var (
	elasticAgent = kind("agent.k8s.elastic.co", "Agent")
	elasticPod   = []layer{podTemplate("podTemplate")}
)

var elastic = []operator{
	{
		kind: kind("elasticsearch.k8s.elastic.co", "Elasticsearch"), part: "node set", each: "spec.nodeSets[]",
		replicas: "count", statefulSet: "{metadata.name}-es-{name}", layers: elasticPod,
		claims: []claimField{{template: "volumeClaimTemplates[]"}},
		amend:  amendElasticsearch,
	},
	{kind: kind("kibana.k8s.elastic.co", "Kibana"), replicas: "count", layers: elasticPod},
	{kind: elasticAgent, each: "spec.daemonSet", perNode: ".", layers: elasticPod},
	{kind: elasticAgent, each: "spec.deployment", replicas: "replicas", defaultReplicas: 1, layers: elasticPod},
	{
		kind: elasticAgent, each: "spec.statefulSet", replicas: "replicas", defaultReplicas: 1, layers: elasticPod,
		claims: []claimField{{template: "volumeClaimTemplates[]"}},
	},
}

var cephCluster = kind("ceph.rook.io", "CephCluster")

var rook = []operator{
	{
		kind: cephCluster, part: "the mon pods", each: "spec.mon", implied: true, when: ownCeph, replicas: "count", onNodeDisks: "!volumeClaimTemplate",
		layers: []layer{flat("spec.placement.mon"), cephAll}, inherit: mergesAffinity | addsTolerations,
		apart:  &exclusion{when: "count and !count=1 and !allowMultiplePerNode=true or spec.network.provider=host or spec.network.hostNetwork=true"},
		claims: []claimField{{template: "volumeClaimTemplate", defaultName: "mon"}},
	},
	{
		kind: cephCluster, part: "the mgr pods", each: "spec.mgr", implied: true, when: ownCeph,
		layers: []layer{flat("spec.placement.mgr"), cephAll}, inherit: mergesAffinity | addsTolerations,
	},
	cephOSD("spec.placement.osd", operator{part: "the osd pods", each: "spec.osd", implied: true, when: nodeOSDs, onNodeDisks: listedNodes}),
	cephOSD("spec.placement.prepareosd", operator{
		part: "the jobs that prepare the disks", each: "spec.storage", when: ownCeph + " and " + listedNodes, prepares: ".", amend: amendCephPreparation,
	}),
	cephOSD("placement", operator{
		part: "device set", each: "spec.storage.storageClassDeviceSets[]", replicas: "count",
		claims: []claimField{{template: "volumeClaimTemplates[]", defaultName: "data"}},
	}),
	cephOSD("preparePlacement", operator{
		part: "the preparation of device set", each: "spec.storage.storageClassDeviceSets[]", when: "preparePlacement", replicas: "count",
	}),
	{kind: kind(cephCluster.Group, "CephFilesystem"), each: "spec.metadataServer", resources: "resources", layers: []layer{flat("placement")}},
	{
		kind: kind(cephCluster.Group, "CephObjectStore"), each: "spec.gateway", when: "!externalRgwEndpoints[]",
		replicas: "instances", resources: "resources", layers: []layer{flat("placement")},
	},
}

const (
	ownCeph     condition = "!spec.external.enable=true"
	listedNodes condition = "spec.storage.useAllNodes=true or spec.storage.nodes[]"
	nodeOSDs              = ownCeph + " and !spec.storage.storageClassDeviceSets[] or " + listedNodes
)

var cephAll = flat("spec.placement.all")

func cephOSD(placement string, row operator) operator {
	row.kind, row.inherit = cephCluster, joinsFirstTerms|addsTolerations
	row.layers = []layer{flat(placement), cephAll.onlyIf("!spec.storage.onlyApplyOSDPlacement=true")}
	return row
}

var workflow = operator{
	part: "template", each: "spec.templates[]", when: "container or script or containerSet or resource or data",
	allScheduled: "status.finishedAt", idle: "spec.suspend=true or outer.suspend=true",
	layers: []layer{podFields("."), podFields("spec.templateDefaults").inheriting(mergesSelector | patchesAffinity | addsTolerations), podFields("spec")},
	doubt:  "podSpecPatch may change it", doubted: "podSpecPatch or spec.podSpecPatch or spec.templateDefaults.podSpecPatch",
	resources: "container.resources",
	claims: []claimField{{
		template: "spec.volumeClaimTemplates[]", mountedIn: []string{"container.volumeMounts", "script.volumeMounts", "containerSet.volumeMounts"},
	}},
	amend: amendWorkflow,
}

var argo = slices.Concat(
	[]operator{{kind: kind("argoproj.io", "Rollout"), when: "template.spec and !workloadRef", replicas: "replicas", defaultReplicas: 1, layers: []layer{podTemplate("template")}}},
	as(kind("argoproj.io", "Workflow"), "spec", workflow),
	as(kind("argoproj.io", "WorkflowTemplate"), "spec", workflow),
	as(kind("argoproj.io", "ClusterWorkflowTemplate"), "spec", workflow),
	as(kind("argoproj.io", "CronWorkflow"), "spec.workflowSpec", workflow),
)

var pipelineRun = kind("tekton.dev", "PipelineRun")

// Of two layers that differ in name only, the second is that of v1beta1.
var tekton = []operator{
	{
		kind: kind(pipelineRun.Group, "TaskRun"), allScheduled: "status.completionTime", layers: []layer{podFields("podTemplate")},
		claims: []claimField{{each: "workspaces[]", template: "volumeClaimTemplate", name: "{name}"}},
	},
	{
		kind: pipelineRun, allScheduled: "status.completionTime", layers: []layer{podFields("taskRunTemplate.podTemplate"), podFields("podTemplate")},
		// A task that is placed elsewhere may be the only one to use a workspace.
		claims: []claimField{{each: "workspaces[]", when: "!spec.taskRunSpecs[]", template: "volumeClaimTemplate", name: "{name}"}},
	},
	{
		kind: pipelineRun, part: "task", each: "spec.taskRunSpecs[]", name: "pipelineTaskName", when: "podTemplate or taskPodTemplate", allScheduled: "status.completionTime",
		layers: []layer{podFields("podTemplate"), podFields("taskPodTemplate"), podFields("spec.taskRunTemplate.podTemplate"), podFields("spec.podTemplate")},
	},
}

const raySuspended condition = "spec.suspend=true or outer.suspend=true"

var rayCluster = []operator{
	{part: "the head", each: "spec.headGroupSpec", defaultReplicas: 1, idle: raySuspended, layers: []layer{podTemplate("template")}},
	{
		part: "worker group", each: "spec.workerGroupSpecs[]", name: "groupName", replicas: "replicas", minReplicas: "minReplicas",
		idle: raySuspended + " or suspend=true", layers: []layer{podTemplate("template")},
	},
}

var ray = slices.Concat(
	as(kind("ray.io", "RayCluster"), "spec", rayCluster...),
	as(kind("ray.io", "RayJob"), "spec.rayClusterSpec", rayCluster...),
	as(kind("ray.io", "RayService"), "spec.rayClusterConfig", rayCluster...),
)

var sparkApplication = []operator{sparkRole("the driver", "spec.driver"), sparkRole("the executors", "spec.executor")}

var spark = slices.Concat(
	as(kind("sparkoperator.k8s.io", "SparkApplication"), "spec", sparkApplication...),
	as(kind("sparkoperator.k8s.io", "ScheduledSparkApplication"), "spec.template", sparkApplication...),
)

func sparkRole(part, at string) operator {
	return operator{
		part: part, each: at, allScheduled: "status.terminationTime", idle: "outer.suspend=true",
		refused: &refusal{
			when: "nodeSelector and spec.nodeSelector", at: "nodeSelector",
			message: "the operator's webhook refuses a nodeSelector on both the application and " + part,
			advice:  "move the application's labels into the selectors of the driver and the executors",
		},
		layers:  []layer{podFields("."), {at: "spec", selector: "spec.nodeSelector"}, podTemplate("template")},
		inherit: mergesSelector | addsTolerations,
		amend:   func(p *PodSet) { p.Resources.Doubt = "Spark sets the requests of its own container" },
	}
}

var servingRuntime = operator{layers: []layer{podFields(".")}, doubt: "an InferenceService may replace it"}

var deploymentConfig = operator{when: "template", replicas: "replicas", defaultReplicas: 1, layers: []layer{podTemplate("template")}}

const kubeVirtLabel = "kubevirt.io/schedulable"

var serving = slices.Concat(
	[]operator{
		inferenceService("the predictor", "spec.predictor"),
		inferenceService("the predictor's workers", "spec.predictor.workerSpec"),
		inferenceService("the transformer", "spec.transformer"),
		inferenceService("the explainer", "spec.explainer"),
		{kind: kind("serving.knative.dev", "Service"), layers: []layer{podTemplate("template")}},
		{
			kind: kind("kubevirt.io", "VirtualMachine"), defaultReplicas: 1, idle: "running=false or runStrategy=Halted",
			layers: []layer{podFields("template.spec")}, volumes: "template.spec.volumes", agentLabel: kubeVirtLabel,
			claims: []claimField{
				{each: "dataVolumeTemplates[]", name: "{.metadata.name}", spec: ".spec.pvc"},
				{each: "dataVolumeTemplates[]", name: "{.metadata.name}", spec: ".spec.storage"},
			},
		},
		{
			kind: kind("kubevirt.io", "VirtualMachineInstance"), defaultReplicas: 1, allScheduled: "status.nodeName",
			layers: []layer{podFields(".")}, volumes: "volumes", agentLabel: kubeVirtLabel,
		},
	},
	as(kind("serving.kserve.io", "ServingRuntime"), "spec", servingRuntime),
	as(kind("serving.kserve.io", "ClusterServingRuntime"), "spec", servingRuntime),
	as(kind("apps.openshift.io", "DeploymentConfig"), "spec", deploymentConfig),
	as(kind("", "DeploymentConfig"), "spec", deploymentConfig), // as OpenShift 3 wrote it
)

var dataLoad = []operator{{
	kind: kind("data.fluid.io", "DataLoad"), allScheduled: "status.phase=Complete or status.phase=Failed", layers: []layer{podFields(".")},
}}

func inferenceService(part, at string) operator {
	return operator{
		kind: kind("serving.kserve.io", "InferenceService"), part: part, each: at,
		layers: []layer{podFields(".")}, resources: "model.resources", volumes: "volumes", defaultTolerations: "its ServingRuntime",
	}
}

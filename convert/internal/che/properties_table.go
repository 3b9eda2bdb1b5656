package che

import "github.com/berth/berth/convert/internal/manifest"

// A standing says what a property does in today's Che, and so what becomes of it.
type standing int

const (
	stillRead       standing = iota // and has no field: it stays
	feedsField                      // the operator writes it from a field: it moves
	ignoredByChe                    // a field does its job: it moves
	resemblesField                  // the meaning would shift: berth only suggests
	deadWithNoField                 // it is reported, and stays
)

// A merging says how a property meets its typed field.
type merging int

const (
	mustAgree   merging = iota // a different value is a conflict
	onlyIfEqual                // the field does more, so it is never written
	united                     // both lists count
	allOrNone                  // the typed object overwrites every list that it lacks
)

// A property is one setting of the Che server.
type property struct {
	name     string // as in che.properties; envName gives the variable
	standing standing
	v1, v2   []typedField // the best first
	form     valueForm
	merging  merging
	// exact marks a variable that is read by its name, in upper case only.
	exact bool
	// common marks a name that scripts and Che's other components use too.
	common bool
	// keep marks a property that still acts, although it resembles a field.
	keep bool
	// workedUntil is the last release in which an ignored property acted, if
	// that is later than lastOldEngine.
	workedUntil int
	// note is for the manual and, if berth only suggests, for the finding.
	note string
	// caveat, if set, tells what else changes when the value is written.
	caveat func(c Cluster, value *manifest.Node) string
}

// lastOldEngine is the last release, 7.N, that could run Che's own workspace engine.
const lastOldEngine = 42

// A typedField is a place for a property's value.
type typedField struct {
	path         manifest.Path
	since, until int    // releases 7.N; 0 is no limit
	strategy     string // if set, the field counts only under this pvcStrategy
	quoted       bool   // a number or boolean is kept as a string
}

func fieldAt(path manifest.Path, since int) []typedField {
	return []typedField{{path: path, since: since}}
}

func fieldSince(path string, since int) []typedField { return fieldAt(underSpec(path), since) }

func stringField(path string, since int) []typedField {
	return []typedField{{path: underSpec(path), since: since, quoted: true}}
}

func claimFieldsV1(perUser, perWorkspace manifest.Path) []typedField {
	return []typedField{
		{path: perUser, strategy: PerUser},
		{path: perWorkspace, strategy: PerWorkspace, since: 53},
		{path: perUser, strategy: PerWorkspace, until: 52},
	}
}

func claimFieldsV2(perUser, perWorkspace manifest.Path) []typedField {
	return []typedField{
		{path: perUser, strategy: PerUser, since: 53},
		{path: perWorkspace, strategy: PerWorkspace, since: 53},
		{path: underSpec("devEnvironments.storage.pvc." + perUser[len(perUser)-1]), since: 50, until: 52},
	}
}

var (
	authorizationBlock = underSpec("networking.auth.advancedAuthorization")
	devWorkspaceBlock  = underSpec("devWorkspace")
)

const (
	strategyProperty  = "che.infra.kubernetes.pvc.strategy"
	namespaceProperty = "che.infra.kubernetes.namespace.default"
	delimiterProperty = "che.infra.kubernetes.advanced_authorization.delimiter"
	delimiterSince    = 116
)

func authorizationList(name, field string) property {
	return property{
		name: "che.infra.kubernetes.advanced_authorization." + name, standing: feedsField, form: listForm, merging: allOrNone,
		v2:   fieldAt(authorizationBlock.Key(field), 79),
		note: "the four lists move together or not at all",
	}
}

// migratedProperties have a typed field that does the same job. The storage
// strategy comes before the claim settings, whose field it chooses.
var migratedProperties = []property{
	{
		name: "che.workspace.pod.node_selector", standing: ignoredByChe, form: selectorForm, workedUntil: 49,
		v1: fieldAt(V1.NodeSelector, 43), v2: fieldAt(V2.NodeSelector, 50),
		note: "`k=v,k=v` or a JSON object",
	}, {
		name: "che.workspace.pod.tolerations_json", standing: ignoredByChe, form: tolerationsForm, workedUntil: 49,
		v1: fieldAt(V1.Tolerations, 43), v2: fieldAt(V2.Tolerations, 50),
		note: "a strict JSON array, but `tolerationSeconds` may be quoted",
	}, {
		name: "che.limits.workspace.idle.timeout", standing: ignoredByChe, form: idleTimeoutForm,
		v1:   fieldSince("devWorkspace.secondsOfInactivityBeforeIdling", 51),
		v2:   fieldSince("devEnvironments.secondsOfInactivityBeforeIdling", 51),
		note: "milliseconds become seconds; less than a minute meant off, and becomes -1",
	}, {
		name: "che.limits.workspace.run.timeout", standing: ignoredByChe, form: runTimeoutForm,
		v1:   fieldSince("devWorkspace.secondsOfRunBeforeIdling", 51),
		v2:   fieldSince("devEnvironments.secondsOfRunBeforeIdling", 51),
		note: "milliseconds become seconds; 0 or less becomes -1",
	}, {
		name: "che.limits.user.workspaces.run.count", standing: ignoredByChe, form: limitForm,
		v1:   []typedField{{path: V1.RunningLimit, since: 45, quoted: true}},
		v2:   append(fieldAt(V2.RunningLimit, 60), stringField("components.devWorkspace.runningLimit", 50)...),
		note: "0 has no equivalent",
	}, {
		name: "che.limits.user.workspaces.count", standing: ignoredByChe, form: limitForm,
		v2:   fieldSince("devEnvironments.maxNumberOfWorkspacesPerUser", 60),
		note: "0 has no equivalent",
	}, {
		name: strategyProperty, standing: ignoredByChe, form: strategyForm,
		v1: fieldAt(V1.PVCStrategy, 0), v2: fieldAt(V2.PVCStrategy, 50),
		note: "`unique` has no equivalent", caveat: onlyNewClaims,
	}, {
		name: "che.infra.kubernetes.pvc.quantity", standing: ignoredByChe, form: quantityForm,
		v1: claimFieldsV1(V1.PerUser.Size, V1.PerWorkspace.Size), v2: claimFieldsV2(V2.PerUser.Size, V2.PerWorkspace.Size),
		note: "goes to the field of the effective strategy", caveat: onlyNewClaims,
	}, {
		name: "che.infra.kubernetes.pvc.storage_class_name", standing: ignoredByChe, form: classNameForm,
		v1: claimFieldsV1(V1.PerUser.Class, V1.PerWorkspace.Class), v2: claimFieldsV2(V2.PerUser.Class, V2.PerWorkspace.Class),
		note: "goes to the field of the effective strategy", caveat: onlyNewClaims,
	}, {
		name: "che.infra.kubernetes.pvc.access_mode", standing: ignoredByChe, form: accessModeForm,
		v2: []typedField{
			{path: V2.PerUser.AccessModes, strategy: PerUser, since: 107},
			{path: V2.PerWorkspace.AccessModes, strategy: PerWorkspace, since: 107},
		},
		note: "becomes a list of one", caveat: onlyNewClaims,
	}, {
		name: "che.infra.kubernetes.pod.security_context.run_as_user", standing: ignoredByChe, form: idForm,
		v1: stringField("k8s.securityContextRunAsUser", 0), v2: fieldSince("devEnvironments.security.podSecurityContext.runAsUser", 73),
		note: "the v1 field covers the server's pod, and not DevWorkspaces", caveat: securityContextReach,
	}, {
		name: "che.infra.kubernetes.pod.security_context.fs_group", standing: ignoredByChe, form: idForm,
		v1: stringField("k8s.securityContextFsGroup", 0), v2: fieldSince("devEnvironments.security.podSecurityContext.fsGroup", 73),
		note: "the v1 field covers the server's pod, and not DevWorkspaces", caveat: securityContextReach,
	},

	{
		name: namespaceProperty, standing: feedsField, form: namespaceTemplateForm,
		v1: fieldAt(V1.NamespaceTemplate, 6), v2: fieldAt(V2.NamespaceTemplate, 50),
		note: "must hold `<username>` or `<userid>`",
	}, {
		name: "che.infra.kubernetes.namespace.creation_allowed", standing: feedsField, form: booleanForm,
		v1:   fieldSince("server.allowAutoProvisionUserNamespace", 54),
		v2:   fieldSince("devEnvironments.defaultNamespace.autoProvision", 54),
		note: "`true` in any case; other text is false", caveat: serviceAccountNotCreated,
	}, {
		name: "che.infra.openshift_kubernetes.namespaces.creation", standing: feedsField, form: booleanForm, exact: true,
		v2:   fieldSince("devEnvironments.defaultNamespace.createKubernetesNamespaces", 117),
		note: "`true` in any case; other text is false",
	}, {
		name: "che.log.level", standing: feedsField, form: textForm, exact: true,
		v1: fieldSince("server.cheLogLevel", 0), v2: fieldSince("components.cheServer.logLevel", 50),
	}, {
		name: "che.debug.server", standing: feedsField, form: exactBooleanForm, exact: true,
		v1: stringField("server.cheDebug", 0), v2: fieldSince("components.cheServer.debug", 50),
		note: "exactly `true`; other text is false",
	}, {
		name: "che.metrics.enabled", standing: feedsField, form: booleanForm, exact: true,
		v1: fieldSince("metrics.enable", 6), v2: fieldSince("components.metrics.enable", 50),
		note: "`true` in any case; other text is false",
	}, {
		name: "che.infra.kubernetes.user_cluster_roles", standing: feedsField, form: listForm, merging: united,
		v2:   fieldSince("devEnvironments.user.clusterRoles", 66),
		note: "united with the field; v1's `cheWorkspaceClusterRole` is not used, because the operator misreads it",
	},
	authorizationList("allow_users", "allowUsers"),
	authorizationList("allow_groups", "allowGroups"),
	authorizationList("deny_users", "denyUsers"),
	authorizationList("deny_groups", "denyGroups"),
	{
		name: "che.oidc.auth_server_url", standing: feedsField, form: urlForm, merging: onlyIfEqual,
		v1: fieldSince("auth.identityProviderURL", 0), v2: fieldSince("networking.auth.identityProviderURL", 50),
		note: "the field also configures the gateway",
	}, {
		name: "che.host", standing: feedsField, form: urlForm, merging: onlyIfEqual, common: true,
		v1: fieldSince("server.cheHost", 0), v2: fieldSince("networking.hostname", 50),
		note: "the field also sets the host of the Ingress or Route",
	},
}

func onlyNewClaims(Cluster, *manifest.Node) string { return "claims that exist do not change" }

func securityContextReach(c Cluster, _ *manifest.Node) string {
	if c.IsV2() {
		return "the property never applied on OpenShift, which picks the ids itself"
	}
	return "in v1 this field covers the server's pod and does not reach DevWorkspaces; --to v2 gives it one that does"
}

func serviceAccountNotCreated(c Cluster, value *manifest.Node) string {
	if on, _ := value.Bool(); on || c.Get(underSpec("devEnvironments.serviceAccount")).IsEmpty() {
		return ""
	}
	return "the DevWorkspace Operator will also stop creating the account in spec.devEnvironments.serviceAccount"
}

// fieldsIn returns the property's fields in one version.
func (p *property) fieldsIn(l *Layout) []typedField {
	if l == V1 {
		return p.v1
	}
	return p.v2
}

// hasField reports whether the property is migrated or gets a suggestion.
func (p *property) hasField() bool { return len(p.v2) > 0 }

func (p *property) isIgnoredBy(release int) bool {
	return p.standing == ignoredByChe && (release == 0 || release > max(p.workedUntil, lastOldEngine))
}

func (p *property) followsStrategy() bool { return p.hasField() && p.v2[0].strategy != "" }

func (f typedField) suits(strategy string) bool { return f.strategy == "" || f.strategy == strategy }

// existsIn reports whether release 7.N has the field; 0 is the newest.
func (f typedField) existsIn(release int) bool {
	if release == 0 {
		return f.until == 0
	}
	return f.since <= release && (f.until == 0 || release <= f.until)
}

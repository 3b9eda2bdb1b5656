// Package legacy is the table of the Che server's properties: their names, how
// their values read, and the typed fields that took their place.
package legacy

import (
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rules/che"
)

// A Standing says what a property does in today's Che, and so what becomes of it.
type standing int

const (
	stillRead       standing = iota // and has no field: it stays
	FeedsField                      // the operator writes it from a field: it moves
	ignoredByChe                    // a field does its job: it moves
	ResemblesField                  // the meaning would shift: berth only suggests
	DeadWithNoField                 // it is reported, and stays
)

// A Merging says how a property meets its typed field.
type merging int

const (
	MustAgree   merging = iota // a different value is a conflict
	OnlyIfEqual                // the field does more, so it is never written
	United                     // both lists count
	AllOrNone                  // the typed object overwrites every list that it lacks
)

// A Property is one setting of the Che server.
type Property struct {
	Name     string // as in che.properties; EnvName gives the variable
	Standing standing
	V1, v2   []Field // the best first
	Form     Form
	Merging  merging
	// exact marks a variable that is read by its name, in upper case only.
	exact bool
	// Common marks a name that scripts and Che's other components use too.
	Common bool
	// Keep marks a property that still acts, although it resembles a field.
	Keep bool
	// workedUntil is the last release in which an ignored property acted, if
	// that is later than che.LastOldEngine.
	workedUntil int
	// Note is for the manual and, if berth only suggests, for the finding.
	Note string
	// Caveat, if set, tells what else changes when the value is written.
	Caveat func(c che.Cluster, value *manifest.Node) string
}

// A Field is a place for a property's value.
type Field struct {
	Path         manifest.Path
	since, until int    // releases 7.N, where they are not the field's own; 0 is no limit
	strategy     string // if set, the field counts only under this pvcStrategy
	quoted       bool   // a number or boolean is kept as a string
}

func fieldAt(path manifest.Path) []Field {
	return []Field{{Path: path}}
}

func specField(path string) []Field { return fieldAt(che.Spec(path)) }

func stringField(path string) []Field {
	return []Field{{Path: che.Spec(path), quoted: true}}
}

func claimFieldsV1(perUser, perWorkspace manifest.Path) []Field {
	return []Field{
		{Path: perUser, strategy: che.PerUser},
		{Path: perWorkspace, strategy: che.PerWorkspace},
		{Path: perUser, strategy: che.PerWorkspace, until: che.ClaimBlocksRelease - 1},
	}
}

func claimFieldsV2(perUser, perWorkspace manifest.Path) []Field {
	return []Field{
		{Path: perUser, strategy: che.PerUser},
		{Path: perWorkspace, strategy: che.PerWorkspace},
		{Path: che.EarlyClaim.Key(perUser[len(perUser)-1]), until: che.ClaimBlocksRelease - 1},
	}
}

// AuthorizationBlock holds the four lists of who may use Che.
var AuthorizationBlock = che.Spec("networking.auth.advancedAuthorization")

const (
	StrategyProperty  = "che.infra.kubernetes.pvc.strategy"
	NamespaceProperty = "che.infra.kubernetes.namespace.default"
	DelimiterProperty = "che.infra.kubernetes.advanced_authorization.delimiter"
	DelimiterSince    = 116
)

func authorizationList(name, field string) Property {
	return Property{
		Name: "che.infra.kubernetes.advanced_authorization." + name, Standing: FeedsField, Form: listForm, Merging: AllOrNone,
		v2:   fieldAt(AuthorizationBlock.Key(field)),
		Note: "the four lists move together or not at all",
	}
}

// Migrated have a typed field that does the same job. The storage
// strategy comes before the claim settings, whose field it chooses.
var Migrated = []Property{
	{
		Name: "che.workspace.pod.node_selector", Standing: ignoredByChe, Form: SelectorForm, workedUntil: 49,
		V1: fieldAt(che.V1.NodeSelector), v2: fieldAt(che.V2.NodeSelector),
		Note: "`k=v,k=v` or a JSON object",
	}, {
		Name: "che.workspace.pod.tolerations_json", Standing: ignoredByChe, Form: TolerationsForm, workedUntil: 49,
		V1: fieldAt(che.V1.Tolerations), v2: fieldAt(che.V2.Tolerations),
		Note: "a strict JSON array, but `tolerationSeconds` may be quoted",
	}, {
		Name: "che.limits.workspace.idle.timeout", Standing: ignoredByChe, Form: idleTimeoutForm,
		V1:   specField("devWorkspace.secondsOfInactivityBeforeIdling"),
		v2:   specField("devEnvironments.secondsOfInactivityBeforeIdling"),
		Note: "milliseconds become seconds; less than a minute meant off, and becomes -1",
	}, {
		Name: "che.limits.workspace.run.timeout", Standing: ignoredByChe, Form: runTimeoutForm,
		V1:   specField("devWorkspace.secondsOfRunBeforeIdling"),
		v2:   specField("devEnvironments.secondsOfRunBeforeIdling"),
		Note: "milliseconds become seconds; 0 or less becomes -1",
	}, {
		Name: "che.limits.user.workspaces.run.count", Standing: ignoredByChe, Form: limitForm,
		V1:   []Field{{Path: che.V1.RunningLimit, quoted: true}},
		v2:   append(fieldAt(che.V2.RunningLimit), stringField("components.devWorkspace.runningLimit")...),
		Note: "0 has no equivalent",
	}, {
		Name: "che.limits.user.workspaces.count", Standing: ignoredByChe, Form: limitForm,
		v2:   specField("devEnvironments.maxNumberOfWorkspacesPerUser"),
		Note: "0 has no equivalent",
	}, {
		Name: StrategyProperty, Standing: ignoredByChe, Form: strategyForm,
		V1: fieldAt(che.V1.PVCStrategy), v2: fieldAt(che.V2.PVCStrategy),
		Note: "`unique` has no equivalent", Caveat: onlyNewClaims,
	}, {
		Name: "che.infra.kubernetes.pvc.quantity", Standing: ignoredByChe, Form: quantityForm,
		V1: claimFieldsV1(che.V1.PerUser.Size, che.V1.PerWorkspace.Size), v2: claimFieldsV2(che.V2.PerUser.Size, che.V2.PerWorkspace.Size),
		Note: "goes to the field of the effective strategy", Caveat: onlyNewClaims,
	}, {
		Name: "che.infra.kubernetes.pvc.storage_class_name", Standing: ignoredByChe, Form: classNameForm,
		V1: claimFieldsV1(che.V1.PerUser.Class, che.V1.PerWorkspace.Class), v2: claimFieldsV2(che.V2.PerUser.Class, che.V2.PerWorkspace.Class),
		Note: "goes to the field of the effective strategy", Caveat: onlyNewClaims,
	}, {
		Name: "che.infra.kubernetes.pvc.access_mode", Standing: ignoredByChe, Form: accessModeForm,
		v2: []Field{
			{Path: che.V2.PerUser.AccessModes, strategy: che.PerUser},
			{Path: che.V2.PerWorkspace.AccessModes, strategy: che.PerWorkspace},
		},
		Note: "becomes a list of one", Caveat: onlyNewClaims,
	}, {
		Name: "che.infra.kubernetes.pod.security_context.run_as_user", Standing: ignoredByChe, Form: idForm,
		v2:   specField("devEnvironments.security.podSecurityContext.runAsUser"),
		Note: "v1's `k8s.securityContext*` is not used: it changes the server's pod, and no DevWorkspace", Caveat: notOnOpenShift,
	}, {
		Name: "che.infra.kubernetes.pod.security_context.fs_group", Standing: ignoredByChe, Form: idForm,
		v2:   specField("devEnvironments.security.podSecurityContext.fsGroup"),
		Note: "v1's `k8s.securityContext*` is not used: it changes the server's pod, and no DevWorkspace", Caveat: notOnOpenShift,
	},

	{
		Name: NamespaceProperty, Standing: FeedsField, Form: namespaceTemplateForm,
		V1: fieldAt(che.V1.NamespaceTemplate), v2: fieldAt(che.V2.NamespaceTemplate),
		Note: "must hold `<username>` or `<userid>`",
	}, {
		Name: "che.infra.kubernetes.namespace.creation_allowed", Standing: FeedsField, Form: booleanForm,
		V1:   specField("server.allowAutoProvisionUserNamespace"),
		v2:   specField("devEnvironments.defaultNamespace.autoProvision"),
		Note: "`true` in any case; other text is false", Caveat: serviceAccountNotCreated,
	}, {
		Name: "che.infra.openshift_kubernetes.namespaces.creation", Standing: FeedsField, Form: booleanForm, exact: true,
		v2:   specField("devEnvironments.defaultNamespace.createKubernetesNamespaces"),
		Note: "`true` in any case; other text is false",
	}, {
		Name: "che.log.level", Standing: FeedsField, Form: textForm, exact: true,
		V1: specField("server.cheLogLevel"), v2: specField("components.cheServer.logLevel"),
	}, {
		Name: "che.debug.server", Standing: FeedsField, Form: exactBooleanForm, exact: true,
		V1: stringField("server.cheDebug"), v2: specField("components.cheServer.debug"),
		Note: "exactly `true`; other text is false",
	}, {
		Name: "che.metrics.enabled", Standing: FeedsField, Form: booleanForm, exact: true,
		V1: specField("metrics.enable"), v2: specField("components.metrics.enable"),
		Note: "`true` in any case; other text is false",
	}, {
		Name: "che.infra.kubernetes.user_cluster_roles", Standing: FeedsField, Form: listForm, Merging: United,
		v2:   specField("devEnvironments.user.clusterRoles"),
		Note: "united with the field; v1's `cheWorkspaceClusterRole` is not used, because the operator misreads it",
	},
	authorizationList("allow_users", "allowUsers"),
	authorizationList("allow_groups", "allowGroups"),
	authorizationList("deny_users", "denyUsers"),
	authorizationList("deny_groups", "denyGroups"),
	{
		Name: "che.oidc.auth_server_url", Standing: FeedsField, Form: urlForm, Merging: OnlyIfEqual,
		V1: specField("auth.identityProviderURL"), v2: specField("networking.auth.identityProviderURL"),
		Note: "the field also configures the gateway",
	}, {
		Name: "che.host", Standing: FeedsField, Form: urlForm, Merging: OnlyIfEqual, Common: true,
		V1: specField("server.cheHost"), v2: specField("networking.hostname"),
		Note: "the field also sets the host of the Ingress or Route",
	},
}

func onlyNewClaims(che.Cluster, *manifest.Node) string { return "claims that exist do not change" }

func notOnOpenShift(che.Cluster, *manifest.Node) string {
	return "the property never applied on OpenShift, which picks the ids itself"
}

func serviceAccountNotCreated(c che.Cluster, value *manifest.Node) string {
	if on, _ := value.Bool(); on || c.Get(che.Spec("devEnvironments.serviceAccount")).IsEmpty() {
		return ""
	}
	return "the DevWorkspace Operator will also stop creating the account in spec.devEnvironments.serviceAccount"
}

// FieldsIn returns the property's fields in one version.
func (p *Property) FieldsIn(l *che.Layout) []Field {
	if l == che.V1 {
		return p.V1
	}
	return p.v2
}

// hasField reports whether the property is migrated or gets a suggestion.
func (p *Property) hasField() bool { return len(p.v2) > 0 }

// IsIgnoredBy reports whether the release surely pays no heed to the property.
func (p *Property) IsIgnoredBy(r che.Release) bool {
	return p.Standing == ignoredByChe && !r.MayPrecede(max(p.workedUntil, che.LastOldEngine)+1)
}

// FollowsStrategy reports whether the storage strategy chooses the field.
func (p *Property) FollowsStrategy() bool { return p.hasField() && p.v2[0].strategy != "" }

// Suits reports whether the field counts under a storage strategy.
func (f Field) Suits(strategy string) bool { return f.strategy == "" || f.strategy == strategy }

// Since returns the N of the first Che 7.N in which the field takes the value, or 0.
func (f Field) Since() int { return max(f.since, che.Since(f.Path)) }

// ExistsIn reports whether the release surely has the field.
func (f Field) ExistsIn(r che.Release) bool {
	if !r.IsKnown() {
		return f.until == 0
	}
	return !r.MayPrecede(f.Since()) && (f.until == 0 || r.Precedes(f.until+1))
}

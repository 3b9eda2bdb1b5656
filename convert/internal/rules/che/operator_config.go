package che

import (
	"cmp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/workload"
)

// OperatorConfig is the Kind of the DevWorkspace Operator's settings.
var OperatorConfig = manifest.Kind{Group: "controller.devfile.io", Name: "DevWorkspaceOperatorConfig"}

const (
	globalConfigName = "devworkspace-operator-config"
	// che-operator makes this one from the CheCluster, in the same namespace.
	cheConfigName = "devworkspace-config"
)

// Attributes leads to those of a DevWorkspace as a whole.
var Attributes = Spec("template.attributes")

var configAttribute = Attributes.Key("controller.devfile.io/devworkspace-config")

// A Setting is the place of a value. Its Object is nil if nothing sets it.
type Setting struct {
	Object *manifest.Object
	At     manifest.Path
}

// SettingAt returns the Setting at a path, which may be nil. An empty value sets nothing.
func SettingAt(o *manifest.Object, at manifest.Path) Setting {
	if at == nil || o.Get(at).IsEmpty() {
		return Setting{}
	}
	return Setting{o, at}
}

// Or returns s if it is set, and else other.
func (s Setting) Or(other Setting) Setting {
	if s.Object != nil {
		return s
	}
	return other
}

// Value returns what is written, or nil.
func (s Setting) Value() *manifest.Node {
	if s.Object == nil {
		return nil
	}
	return s.Object.Get(s.At)
}

// Field reads the setting as a name.
func (s Setting) Field() workload.Field[string] {
	if s.Object == nil {
		return workload.Field[string]{}
	}
	return workload.TextAt(s.Object, s.At)
}

// A Config is the settings under which the DevWorkspace Operator runs a
// workspace: those of a named config, laid over the global one field by field.
type Config struct {
	Class, AccessModes, ClaimName, RuntimeClass, Scheduler Setting
	// Incomplete means that what is not set here may be set in a config that the input lacks.
	Incomplete bool
}

func (c Config) over(under Config) Config {
	return Config{
		c.Class.Or(under.Class), c.AccessModes.Or(under.AccessModes), c.ClaimName.Or(under.ClaimName),
		c.RuntimeClass.Or(under.RuntimeClass), c.Scheduler.Or(under.Scheduler), c.Incomplete || under.Incomplete,
	}
}

func readConfig(o *manifest.Object) Config {
	at := func(field string) Setting { return SettingAt(o, manifest.Path{"config", "workspace", field}) }
	return Config{
		Class: at("storageClassName"), AccessModes: at("storageAccessMode"), ClaimName: at("pvcName"),
		RuntimeClass: at("runtimeClassName"), Scheduler: at("schedulerName"),
	}
}

// GlobalConfig returns the settings for all workspaces in the cluster of from.
func GlobalConfig(x *rule.Index, from *manifest.Object) Config {
	return configNamed(x, from, "", globalConfigName, Config{})
}

// configNamed looks in every namespace if it is given none, and returns missing
// if the input has no such config.
func configNamed(x *rule.Index, from *manifest.Object, namespace, name string, missing Config) Config {
	isOther := func(o *manifest.Object) bool { return o.Name != name || !mayBeIn(o, namespace) }
	if near := slices.DeleteFunc(slices.Clone(x.Near(from, OperatorConfig)), isOther); len(near) == 1 {
		return readConfig(near[0])
	}
	// One of several, or one from another build, may be the cluster's.
	missing.Incomplete = missing.Incomplete || slices.ContainsFunc(x.Around(from, OperatorConfig), func(o *manifest.Object) bool {
		config := readConfig(o)
		return !isOther(o) && config.Class.Or(config.AccessModes).Or(config.RuntimeClass).Object != nil
	})
	return missing
}

func mayBeIn(o *manifest.Object, namespace string) bool {
	return o.Namespace == namespace || o.Namespace == "" || namespace == ""
}

// Config returns the settings of the workspaces that Che makes.
func (c Cluster) Config(x *rule.Index) Config {
	claim := c.Layout.Claim(c.Strategy())
	own := Config{
		Class: SettingAt(c.Object, claim.Class), AccessModes: SettingAt(c.Object, claim.AccessModes),
		RuntimeClass: SettingAt(c.Object, c.Layout.RuntimeClass), Scheduler: SettingAt(c.Object, c.Layout.Scheduler),
	}
	if c.IsPatch() {
		own.Incomplete = true
		return own
	}
	return own.over(GlobalConfig(x, c.Object))
}

// UsesConfigOf reports whether a DevWorkspace names the config that is made from c.
func UsesConfigOf(workspace *manifest.Object, c Cluster) bool {
	named := workspace.Get(configAttribute)
	return c.Object != nil && named.Get("name").Text() == cheConfigName && mayBeIn(c.Object, named.Get("namespace").Text())
}

// ConfigOf returns the settings of a DevWorkspace. The Cluster is the one beside it, or zero.
func ConfigOf(x *rule.Index, workspace *manifest.Object, c Cluster) Config {
	named := workspace.Get(configAttribute)
	switch {
	case UsesConfigOf(workspace, c):
		return c.Config(x)
	case !named.IsSet():
		return GlobalConfig(x, workspace)
	}
	config := configNamed(x, workspace, named.Get("namespace").Text(), named.Get("name").Text(), Config{Incomplete: true})
	if config.Incomplete {
		return config // any of the global settings may be overruled
	}
	return config.over(GlobalConfig(x, workspace))
}

// SharedClaimName returns the name of the claim that is made for a user's workspaces to share.
func (c Config) SharedClaimName() string {
	return cmp.Or(c.ClaimName.Value().Text(), SharedClaimNames[1])
}

// Apply gives the pods what the config sets.
func (c Config) Apply(p *workload.PodSet) {
	p.RuntimeClass, p.SchedulerName = c.RuntimeClass.Field(), c.Scheduler.Field()
}

// Claim returns the claim that is made for the workspaces of o under a storage
// strategy. The path is where o can name its class, or nil.
func (c Config) Claim(o *manifest.Object, at manifest.Path, strategy string) workload.Claim {
	claim := workload.Claim{Object: o, At: at, WriteAt: at, Title: "the " + strategy + " claim", Class: c.Class.Value().Text()}
	claim.Default = claim.Class == "" && !c.Incomplete
	if source := c.Class.Object; source != nil && source != o {
		claim.Object, claim.At, claim.WriteAt = source, c.Class.At, nil
	}
	return claim
}

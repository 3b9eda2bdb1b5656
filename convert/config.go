package convert

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/move"
)

// Config holds every setting. Each field means what the flag of its name does,
// and the zero value is the default run.
type Config struct {
	// Check checks every object, where a migration checks those that it changes.
	// A config file sets it with "kind: Check".
	Check bool `json:"-"`

	To                 string `json:"to,omitempty"`
	Platform           string `json:"platform,omitempty"`
	Flavor             string `json:"flavor,omitempty"`
	Prefer             string `json:"prefer,omitempty"`
	KeepLegacy         bool   `json:"keepLegacy,omitempty"`
	CheRelease         string `json:"cheRelease,omitempty"`
	WorkspaceStorage   string `json:"workspaceStorage,omitempty"`
	AnnotateNamespaces bool   `json:"annotateNamespaces,omitempty"`

	SplitClasses     []string `json:"splitClasses,omitempty"`
	WaitForConsumers []string `json:"waitForConsumers,omitempty"`
	Zones            []string `json:"zones,omitempty"`
	ZoneKey          string   `json:"zoneKey,omitempty"`

	FluidAffinity    string   `json:"fluidAffinity,omitempty"`
	TemplateSelector string   `json:"templateSelector,omitempty"`
	Templates        []string `json:"templates,omitempty"`
	CrownLabsLayout  string   `json:"crownlabsLayout,omitempty"`

	ReplaceLabels     []string `json:"replaceLabels,omitempty"`
	Tolerate          []string `json:"tolerate,omitempty"`
	WorkspaceSelector string   `json:"workspaceSelector,omitempty"`
	ReplaceClasses    []string `json:"replaceClasses,omitempty"`
	Modernize         bool     `json:"modernize,omitempty"`
	ReplaceTaints     []string `json:"replaceTaints,omitempty"`
	Only              []string `json:"only,omitempty"`
	// AllowUnproven makes, with a warning, the edits that no render could prove.
	AllowUnproven bool `json:"allowUnproven,omitempty"`

	Disable   []string `json:"disable,omitempty"`
	KeepGoing bool     `json:"keepGoing,omitempty"`
	// AllowStranded makes a warning of the error that pods cannot reach a volume which they already have.
	AllowStranded bool `json:"allowStranded,omitempty"`

	// Clusters take the place of those that berth finds from the Flux and Argo CD objects.
	Clusters []Cluster `json:"clusters,omitempty"`
	// Charts are folders of remote charts. Like With, they are for the caller to read.
	Charts []string `json:"charts,omitempty"`
	// Path is where the config file lies in Input.Disk.
	Path string `json:"-"`
	// OnlyClusters limits the run to the clusters of these names.
	OnlyClusters []string `json:"-"`

	// Run opens no file and has no exit code, so these three are for its caller.
	With    []string `json:"with,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	Strict  bool     `json:"strict,omitempty"`
	Verbose bool     `json:"verbose,omitempty"`
}

// Validate reports the settings that are wrong whatever the input.
func (c Config) Validate() error {
	errs := []error{
		oneOf("to", c.To, "v2"),
		oneOf("platform", c.Platform, "kubernetes", "openshift"),
		oneOf("flavor", c.Flavor, "che", "devspaces"),
		oneOf("prefer", c.Prefer, "typed", "legacy"),
		oneOf("workspace-storage", c.WorkspaceStorage, "per-user", "per-workspace", "ephemeral"),
		oneOf("fluid-affinity", c.FluidAffinity, "required", "preferred"),
		oneOf("crownlabs-layout", c.CrownLabsLayout, "template", "environment"),
		c.templateOptions().Validate(),
		c.poolOptions().Validate(),
		c.validateScope(),
		move.ClassOptions(c.ReplaceClasses).Validate(),
	}
	if c.CheRelease != "" && !c.cheRelease().IsKnown() {
		errs = append(errs, fmt.Errorf("che-release: %q is not a Che release; write it as 7.N, such as 7.60, or as 3.N for Dev Spaces or 2.N for CodeReady Workspaces", c.CheRelease))
	}
	for _, name := range c.SplitClasses {
		if slices.Contains(c.WaitForConsumers, name) {
			errs = append(errs, fmt.Errorf("class %q is given to both split-class and wait-for-consumer; choose one cure", name))
		}
	}
	for _, id := range c.Disable {
		errs = append(errs, oneOf("disable", id, ruleIDs()...))
	}
	for _, cluster := range c.Clusters {
		errs = append(errs, cluster.validate())
	}
	for _, glob := range c.Exclude {
		if _, err := path.Match(glob, ""); err != nil {
			errs = append(errs, fmt.Errorf("exclude: %q is not a valid pattern", glob))
		}
	}
	return errors.Join(errs...)
}

func oneOf(setting, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	if near := rule.Nearest(value, allowed); near != "" {
		return fmt.Errorf("%s: unknown value %q; did you mean %q?", setting, value, near)
	}
	return fmt.Errorf("%s: unknown value %q; use %s", setting, value, strings.Join(allowed, ", "))
}

// cheRelease returns the release that CheRelease names, or the zero one.
func (c Config) cheRelease() che.Release {
	r, _ := che.ParseRelease(c.CheRelease) // Validate reports a wrong one
	return r
}

package convert

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/rules/crownlabs"
	"github.com/berth/berth/convert/internal/schedule"
)

// A Change is an object that a cluster must be given after a migration: one
// that changed or is new, the CRD of such an object, or one whose pods need a
// hand although only their class changed, or nothing did.
type Change struct {
	// Object is named as it is deployed, after any kustomize prefix or namespace.
	Object ObjectRef
	// Either File holds it, or the kustomization in the folder Build makes it.
	// One that cannot be built has a single Change, with only Build and Deployer set.
	// A changed file of values, such as Helm's, has one with no Object or JSON.
	File, Build string
	// Deployer, if not nil, applies Build from git, with its own patches and variables.
	Deployer *Deployer
	// Site is the folder of File, with a final slash, that is for one cluster, if its path has one: "clusters/east/".
	Site string
	// JSON is the whole object after the migration, and Before as it was, if it was there. Both may hold secrets.
	JSON, Before []byte

	Created bool
	// Converted means that its apiVersion changed. Fields then has only the
	// settings whose meaning changed too.
	Converted bool
	// Unfilled means that it holds a ${PLACEHOLDER}, and cannot be applied as it is.
	// A Deployer fills those in, so with one only its name and namespace count.
	Unfilled bool
	// Wrapped means that it is inside another object or a task, such as an OpenShift
	// Template or a policy. It reaches a cluster through that, and never by itself.
	Wrapped bool
	Fields  []FieldChange
	Groups  []PodGroup
	// Stranded are in the order in which to move them.
	Stranded []StrandedVolume
	// Rule is the id of the rule that created or converted it.
	Rule string
}

// A FieldChange is a value that a migration set or removed.
type FieldChange struct {
	// Path holds map keys and, written "[2]", list indexes.
	Path    []string
	Removed bool
	// Value is the new value as YAML, but only for fields that never hold a secret.
	Value string
	// Rule is the id of the last rule that edited it, or empty if it only follows from another edit.
	Rule string
}

// A PodGroup is a set of pods, tied to Zones, whose new volumes will now follow them.
type PodGroup struct {
	// StatefulSet is empty if the pods have none, or its name is not known.
	StatefulSet string
	Zones       []string
	// Classes are those that its claim templates newly name.
	Classes []string
	// Stranded are its claims whose volumes lie in another zone, going by the
	// PersistentVolumes of the input or else by the provisioner's known choice.
	Stranded []StrandedClaim
	// Unsure means that other claims may be stranded too.
	Unsure bool
}

// A StrandedClaim keeps Pod from being scheduled. Pod is empty for a claim that pods mount by name.
type StrandedClaim struct{ Claim, Pod, Zone string }

// Plan is Run without KeepGoing, and also says what the result means for a
// cluster that runs the input. After an error finding there are no changes.
// The error of a volume that they list as stranded becomes a warning.
func Plan(cfg Config, in Input) (*Result, []Change, error) {
	cfg.KeepGoing = false
	if err := cfg.Validate(); err != nil {
		return nil, nil, err
	}
	lenient := cfg
	lenient.AllowStranded = true
	a := &attempt{cfg: lenient, in: in, authors: &authors{edits: map[authorKey][]authoredPath{}}}
	if err := a.read(); err != nil {
		return nil, nil, err
	}
	a.runRules()
	var changes []Change
	for _, r := range a.revisions() {
		changes = append(changes, r.changes(a.authors, cfg)...)
	}
	if !cfg.AllowStranded && !listsAll(changes, a.allowed) {
		result, err := Run(cfg, in) // no step would cure the error
		return result, nil, err
	}
	result := a.result(nil)
	if result.Summary.Errors > 0 {
		changes = nil
	}
	return result, changes, nil
}

// A revision is a set of files that are deployed, before and after the
// migration. Both lists have the same files in the same order.
type revision struct {
	// build is set, and the lists are not, for a folder that does not build.
	build         string
	before, after []*manifest.File
	// deliveries go by the files of after. A build that failed has its own under nil.
	deliveries map[*manifest.File]delivery
}

// revisions returns one for the files that are applied as they are, then those
// of the clusters. Where there are volumes, that is not only what changes.
func (a *attempt) revisions() []revision {
	hasVolumes := hasVolumes(a.index)
	if !hasVolumes && !slices.ContainsFunc(a.subjects, (*manifest.File).Changed) {
		return nil
	}
	var built []revision
	isBuiltFrom := map[*manifest.File]bool{}
	// Those that nothing is known to deploy come last.
	unnamedLast := func(x, y *deploy.Cluster) int { return min(len(y.Name), 1) - min(len(x.Name), 1) }
	for _, c := range slices.SortedStableFunc(slices.Values(a.rendering.Clusters), unnamedLast) {
		if hasVolumes || slices.ContainsFunc(c.Releases, a.rendering.IsChanged) {
			built = append(built, a.clusterRevisions(c)...)
		}
		for _, rel := range c.Releases {
			for _, f := range rel.Recipe.Kustomization.Files() {
				isBuiltFrom[f] = isBuiltFrom[f] || isBuilt(rel)
			}
		}
	}
	var plain revision
	for _, now := range a.files {
		if len(now.Builds) > 0 || now.Patch || isBuiltFrom[now] || now.Role == manifest.Outside {
			continue
		}
		old := now
		if now.Changed() {
			old = &manifest.File{Name: now.Name, Path: now.Path, Data: now.Data, Found: now.Found, Clusters: now.Clusters, Immutable: now.Immutable}
			manifest.Read(old)
		}
		plain.before, plain.after = append(plain.before, old), append(plain.after, now)
	}
	return append([]revision{plain}, built...)
}

func (r revision) changes(authors *authors, cfg Config) (changes []Change) {
	if r.build != "" {
		return []Change{{Build: r.build, Deployer: r.deliveries[nil].deployer}}
	}
	s := strandings{schedule.New(rule.NewIndex(r.before), readers), cfg.ZoneKey, r.successors()}
	earlier := map[*manifest.Object]*manifest.Object{}
	for old, now := range s.successor {
		earlier[now] = old
	}

	after := rule.NewIndex(r.after)
	volumes := newVolumeSurvey(s.Scheduler, after, cfg)
	listed := map[*manifest.Object]bool{}
	for _, o := range after.Where(func(*manifest.Object) bool { return true }) { // fragments too
		if _, isChe := che.AsCluster(o); o.File.Role != manifest.Subject || o.Name == "" && !isChe || o.Kind.Group == "kustomize.config.k8s.io" {
			continue
		}
		old := earlier[o]
		c := Change{Created: old == nil}
		if old != nil {
			c.Converted, c.Fields, c.Groups = old.APIVersion != o.APIVersion, ownFields(o, changedFields(old, o)), s.groups(old)
			c.Stranded = volumes.stranded(old, o)
		}
		if !c.Created && !c.Converted && c.Fields == nil && c.Groups == nil && c.Stranded == nil {
			continue
		}
		if crd := crdFor(after, o, c); crd != nil && !listed[crd] && o.Wrapper == nil {
			listed[crd], changes = true, append(changes, r.describe(crd, Change{}))
		}
		if old != nil {
			c.Before = old.Root.JSON()
		}
		c.Unfilled, c.Wrapped = hasPlaceholder(o.Root), o.Wrapper != nil
		authors.sign(&c, o)
		changes = append(changes, r.describe(o, c))
	}
	for _, f := range r.after {
		if f.Changed() && holdsValues(f) {
			changes = append(changes, Change{File: f.Name, Site: siteName(f)})
		}
	}
	return changes
}

// holdsValues reports whether a file has settings for some tool, such as Helm, and no object.
func holdsValues(f *manifest.File) bool {
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(f.Name)) {
		return false // it need not state its kind
	}
	return !slices.ContainsFunc(manifest.WithWrapped(f.Objects()), func(o *manifest.Object) bool {
		_, isChe := che.AsCluster(o)
		return isChe || o.Kind.Name != ""
	})
}

// ownFields leaves out the changes to the objects that o wraps, which are listed by themselves.
func ownFields(o *manifest.Object, fields []FieldChange) []FieldChange {
	own := slices.DeleteFunc(fields, func(f FieldChange) bool {
		return slices.ContainsFunc(o.Outermost().Wrapped(), func(w *manifest.Object) bool {
			inside := w != o && w.PathInWrapper().Under(o.PathInWrapper())
			return inside && w.PathInWrapper().Overlaps(o.PathInWrapper().Key(f.Path...))
		})
	})
	if len(own) == 0 {
		return nil
	}
	return own
}

func (r revision) describe(o *manifest.Object, c Change) Change {
	c.Object, c.JSON = refTo(o), o.Root.JSON()
	c.Object.APIVersion = o.APIVersion
	d, isDelivered := r.deliveries[o.File]
	if c.Build, c.Deployer = d.folder, d.deployer; !isDelivered {
		c.File, c.Site = o.File.Name, siteName(o.File)
	}
	if d.deployer != nil {
		c.Unfilled = manifest.HasPlaceholder(o.Namespace + o.Name)
	}
	return c
}

// siteName returns the file's site as its name has it.
func siteName(f *manifest.File) string {
	site := rule.Site(f)
	folder, found := strings.CutSuffix(filepath.ToSlash(f.Name), strings.TrimPrefix(f.Path, site))
	if site == "" || !found {
		return ""
	}
	return folder + "/"
}

// successors maps each object from before to what it became.
func (r revision) successors() map[*manifest.Object]*manifest.Object {
	type id struct {
		kind            manifest.Kind
		namespace, name string
	}
	successor := map[*manifest.Object]*manifest.Object{}
	for i, f := range r.after {
		waiting := map[id][]*manifest.Object{}
		for _, o := range manifest.WithWrapped(r.before[i].Objects()) {
			key := id{o.Kind, o.Namespace, o.Name}
			waiting[key] = append(waiting[key], o)
		}
		for _, o := range manifest.WithWrapped(f.Objects()) {
			if key := (id{o.Kind, o.Namespace, o.Name}); len(waiting[key]) > 0 {
				successor[waiting[key][0]], waiting[key] = o, waiting[key][1:]
			}
		}
	}
	return successor
}

// crdFor returns the CRD to apply before o. One given with --with describes
// the cluster as it is, unless it is the goal of a move between CrownLabs layouts.
func crdFor(index *rule.Index, o *manifest.Object, c Change) *manifest.Object {
	moves := o.Kind == crownlabs.Template && slices.ContainsFunc(c.Fields, func(f FieldChange) bool { return f.Removed })
	for _, crd := range index.Near(o, rule.CRD) {
		defines := manifest.Kind{Group: crd.Root.Get("spec", "group").Text(), Name: crd.Root.Get("spec", "names", "kind").Text()}
		if defines == o.Kind && (c.Fields != nil || c.Converted) && (crd.File.Role == manifest.Subject || moves) {
			return crd
		}
	}
	return nil
}

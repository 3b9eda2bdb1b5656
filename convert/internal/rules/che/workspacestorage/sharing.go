package workspacestorage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/rules/che"
	"github.com/berth/berth/convert/internal/workload"
)

// v2 had the limit here before 7.60, and the dashboard still falls back on it.
var olderRunningLimit = che.Spec("components.devWorkspace.runningLimit")

// A sharedClaim is the one claim of a user's workspaces, made or still to be made.
type sharedClaim struct {
	name     string
	modes    *manifest.Node // absent means ReadWriteOnce
	modesFix string         // how to make it ReadWriteMany, if there is a way
	binding  cluster.Binding
	crowd    string // why several workspaces may run at once, or ""
}

// A sharingTrouble is what a sharedClaim does to its workspaces. Findings with
// the same cause are one.
type sharingTrouble struct{ cause, message, advice string }

const blockedCause = "blocked"

func (s sharedClaim) trouble() (t sharingTrouble) {
	const perWorkspace = "give each workspace its own claim with --workspace-storage per-workspace"
	modes := s.modes.Texts()
	if cause, why := s.pin(); cause != "" {
		return sharingTrouble{
			cause, fmt.Sprintf("a user's workspaces share the claim %s, and %s, so they must all fit on that node", s.name, why),
			perWorkspace + ", or put the claim on network storage",
		}
	}
	if s.crowd == "" || slices.Contains(modes, string(corev1.ReadWriteMany)) || slices.ContainsFunc(append(modes, s.modes.Text()), workload.IsPlaceholder) {
		return t
	}
	mode, effect := corev1.ReadWriteOnce, "one that lands on a second node fails with a Multi-Attach error"
	if slices.Contains(modes, string(corev1.ReadWriteOncePod)) {
		mode, effect = corev1.ReadWriteOncePod, "the second one stays Pending"
	}
	t = sharingTrouble{
		blockedCause, fmt.Sprintf("a user's workspaces share the %s claim %s and %s, so %s", mode, s.name, s.crowd, effect),
		perWorkspace + ", or let only one run at a time",
	}
	if s.modesFix != "" {
		t.advice += ", or " + s.modesFix + " on a class that supports it"
	}
	return t
}

// pin says what ties the claim to one node, if anything.
func (s sharedClaim) pin() (cause, why string) {
	b := s.binding
	switch {
	case !b.IsNodeLocal():
		return "", ""
	case b.Volume == nil && b.Class == nil:
		return b.PVC.String(), "each volume that fits it is on one node"
	case b.Volume == nil:
		return b.Class.String(), fmt.Sprintf("class %s (%s) keeps a volume on one node", b.Class.Name, b.Class.Typed.Provisioner)
	}
	cause = b.Volume.String()
	if b.Class != nil && b.Class.Driver.NodeLocal {
		cause = b.Class.String()
	}
	return cause, fmt.Sprintf("its volume %s is on node %s", b.Volume.Name, b.Volume.Node)
}

// runningCrowd says why a user may run several workspaces, and where, or returns "".
func runningCrowd(c che.Cluster) (why string, at manifest.Path) {
	if at = c.Layout.RunningLimit; c.Get(at).IsEmpty() && c.IsV2() {
		at = olderRunningLimit
	}
	switch limit, _ := strconv.Atoi(c.Get(at).Text()); {
	case limit < 0:
		return "any number may run at once", at
	case limit > 1:
		return fmt.Sprintf("%d may run at once", limit), at
	}
	return "", nil
}

// A sharingCheck checks each CheCluster, then each namespace that has more to tell.
type sharingCheck struct {
	*rule.Pass
	opts     Options
	snapshot *cluster.Snapshot
	said     map[*manifest.Object][]string // the causes reported on each CheCluster
}

func checkSharing(p *rule.Pass, opts Options, clusters []che.Cluster) {
	s := sharingCheck{p, opts, cluster.New(p.Index), map[*manifest.Object][]string{}}
	for _, c := range clusters {
		// What a patch leaves out may be set elsewhere.
		if !s.shares(c) || c.IsPatch() && opts.Strategy == "" && !c.Has(c.Layout.PVCStrategy) {
			continue
		}
		claim, at := s.planned(c)
		t := claim.trouble()
		if t.cause == blockedCause {
			_, at = runningCrowd(c)
		}
		s.warn(c.Object, at, t)
	}
	for _, home := range s.homes() {
		s.checkHome(home)
	}
}

func (s sharingCheck) warn(o *manifest.Object, at manifest.Path, t sharingTrouble) {
	if t.cause != "" {
		s.said[o] = append(s.said[o], t.cause)
		s.Report(rule.Finding{Severity: rule.Warning, Object: o, At: at, Message: t.message, Advice: t.advice})
	}
}

func (s sharingCheck) shares(c che.Cluster) bool {
	return c.Strategy() == che.PerUser || s.opts.Strategy == che.PerUser && s.IsSubject(c.Object)
}

// planned returns the claim that c has made for a new user, and where its class is named.
func (s sharingCheck) planned(c che.Cluster) (claim sharedClaim, class manifest.Path) {
	from, to := c.Layout.Claim(c.Strategy()), c.Layout.Claim(cmp.Or(s.opts.Strategy, c.Strategy()))
	global := che.GlobalConfig(s.Index, c.Object)
	claim.name, claim.modes = global.SharedClaimName(), global.AccessModes.Value()
	claim.crowd, _ = runningCrowd(c)
	if class = s.opts.claimSetting(c, from.Class, to.Class); class != nil {
		claim.binding = s.bindClass(c.Object, che.SettingAt(c.Object, class).Or(global.Class))
	}
	if modes := s.opts.claimSetting(c, from.AccessModes, to.AccessModes); modes != nil && !c.Release(s.opts.Release).Lacks(modes) {
		claim.modes = che.SettingAt(c.Object, modes).Or(global.AccessModes).Value()
		claim.modesFix = "set " + strings.Join(to.AccessModes[len(to.AccessModes)-2:], ".") + ": [ReadWriteMany]"
	}
	if global.Incomplete && claim.modes == nil {
		claim.crowd = "" // the claim may well be ReadWriteMany
	}
	return claim, class
}

// bindClass follows a claim of o that will get a class, or else the default one.
func (s sharingCheck) bindClass(o *manifest.Object, class che.Setting) cluster.Binding {
	return s.snapshot.BindTemplate(workload.Claim{Object: o, Class: class.Value().Text(), Default: class.Object == nil})
}

// A workspaceHome is a namespace with its shared claim, its workspaces, or both.
type workspaceHome struct {
	claim      *manifest.Object
	workspaces []*manifest.Object
}

// homes groups by namespace. Claims and workspaces of one namespace that are in
// doubt, as those of two clusters are, each stand alone.
func (s sharingCheck) homes() (homes []*workspaceHome) {
	byClaim, byNamespace := map[*manifest.Object]*workspaceHome{}, map[string]*workspaceHome{}
	for _, claim := range s.All(rule.PersistentVolumeClaim) {
		if slices.Contains(che.SharedClaimNames, claim.Name) && s.claimBeside(claim) == claim {
			byClaim[claim] = &workspaceHome{claim: claim}
			homes = append(homes, byClaim[claim])
		}
	}
	for _, w := range s.All(che.DevWorkspace) {
		home := cmp.Or(byClaim[s.claimBeside(w)], byNamespace[w.Namespace])
		if home == nil || home.claim == nil && !s.together(w, home.workspaces[0]) {
			home = &workspaceHome{}
			homes, byNamespace[w.Namespace] = append(homes, home), home
		}
		home.workspaces = append(home.workspaces, w)
	}
	return homes
}

func (s sharingCheck) claimBeside(o *manifest.Object) *manifest.Object {
	for _, name := range che.SharedClaimNames {
		if claim, _ := s.Find(o, rule.PersistentVolumeClaim, o.Namespace, name); claim != nil {
			return claim
		}
	}
	return nil
}

func (s sharingCheck) together(a, b *manifest.Object) bool {
	found, _ := s.Find(a, b.Kind, b.Namespace, b.Name)
	return found == b
}

func (s sharingCheck) checkHome(home *workspaceHome) {
	sharers := slices.DeleteFunc(slices.Clone(home.workspaces), func(w *manifest.Object) bool {
		return che.StorageTypeOf(w) != che.PerUser && (s.opts.Strategy != che.PerUser || !s.IsSubject(w))
	})
	governing := che.ClusterOf(s.Index, cmp.Or(append([]*manifest.Object{home.claim}, home.workspaces...)...))
	if len(sharers) == 0 && (len(home.workspaces) > 0 || governing.Object != nil && !s.shares(governing)) {
		return // nothing uses the claim any more
	}
	t := s.claimOf(home, governing, sharers).trouble()
	if slices.Contains(s.said[governing.Object], t.cause) {
		return
	}
	// The finding goes on the first of these that the user asked about.
	for _, o := range slices.Concat([]*manifest.Object{home.claim}, sharers, []*manifest.Object{governing.Object}) {
		switch {
		case o == nil || o.File.Role != manifest.Subject:
			continue
		case s.Ignores(o):
		case o == governing.Object:
			s.warn(o, governing.Layout.PVCStrategy, t)
		case o == home.claim:
			s.warn(o, manifest.Path{"spec"}, t)
		default:
			s.warn(o, che.StorageType, t)
		}
		return
	}
}

// claimOf returns a namespace's claim as it is or, if the input has none, as it will be made.
func (s sharingCheck) claimOf(home *workspaceHome, governing che.Cluster, sharers []*manifest.Object) (claim sharedClaim) {
	if governing.Object != nil {
		claim, _ = s.planned(governing)
	} else if len(sharers) > 1 {
		claim = s.configured(sharers[0])
		claim.crowd = fmt.Sprintf("no CheCluster in the input limits how many of these %d run at once", len(sharers))
	}
	started := slices.DeleteFunc(slices.Clone(sharers), func(w *manifest.Object) bool {
		started, _ := w.Root.Get("spec", "started").Bool()
		return !started
	})
	if len(started) > 1 {
		claim.crowd = fmt.Sprintf("%d of them are started", len(started))
	}
	if pvc := home.claim; pvc != nil {
		claim.name = strings.TrimPrefix(pvc.Namespace+"/"+pvc.Name, "/")
		claim.modes, claim.modesFix = pvc.Root.Get("spec", "accessModes"), "make the claim again as ReadWriteMany"
		claim.binding = s.snapshot.Bind(pvc, cluster.ClaimName{Namespace: workload.NamespaceOf(pvc), Name: pvc.Name})
	}
	return claim
}

// configured returns the claim that the DevWorkspace Operator makes with no Che.
func (s sharingCheck) configured(w *manifest.Object) sharedClaim {
	config := che.ConfigOf(s.Index, w, che.Cluster{})
	return sharedClaim{
		name: config.SharedClaimName(), binding: s.bindClass(w, config.Class),
		modes: config.AccessModes.Value(), modesFix: "set storageAccessMode: [ReadWriteMany] in the " + che.OperatorConfig.Name,
	}
}

package overlay

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/berth/berth/convert/internal/manifest"
)

// After its patches, a kustomization sets replicas, makes replacements and runs
// transformers. berth rewrites none of these, but a judge must see what they do.

// replaced stands for the value that a replacement writes. Its source is often
// generated, so only the real build knows it.
const replaced = "${{replacement}}"

// replicaCounts returns the items that set a workload's replicas, in order.
func (k *kustomization) replicaCounts() []*manifest.Node {
	return slices.Concat(field(k.object.Root, "replicas").Items(), k.deployment.replicaCounts())
}

func (d *deployment) replicaCounts() []*manifest.Node {
	if d == nil || d.base == nil {
		return nil
	}
	return d.state.Get(d.options.Key("replicas")...).Items()
}

// transforms reports whether k itself does any of this.
func (k *kustomization) transforms() bool {
	return len(k.replicaCounts()) > 0 || !field(k.object.Root, "replacements").IsEmpty() || !field(k.object.Root, "transformers").IsEmpty()
}

func (t tracer) transform(k *kustomization, all []*resource) {
	for _, item := range k.replicaCounts() {
		for _, res := range all {
			t.scale(res, item)
		}
	}
	for _, tr := range k.transformers {
		for _, target := range tr.targets {
			t.replace(target, all)
		}
		t.patch(tr.entries, all, false)
	}
}

// scaledKinds are those that kustomize looks at.
var scaledKinds = []string{"Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"}

func (t tracer) scale(res *resource, item *manifest.Node) {
	if res.state == nil || !slices.Contains(scaledKinds, res.id().Kind) {
		return
	}
	// Argo CD also takes the count as a string.
	count, err := strconv.Atoi(strings.Trim(string(field(item, "count").JSON()), `"`))
	for _, id := range res.ids {
		if err == nil && id.Name == field(item, "name").Text() {
			t.catchUp(res)
			res.state = written(res.state, []string{"spec", "replicas"}, json.RawMessage(strconv.Itoa(count)), true)
		}
	}
}

// targetsIn returns those of the replacements that a kustomization or a transformer lists.
func (r *Repo) targetsIn(k *kustomization, config *manifest.Node) (targets []*manifest.Node) {
	for _, item := range field(config, "replacements").Items() {
		for _, replacement := range r.replacementsIn(k, item) {
			targets = append(targets, field(replacement, "targets").Items()...)
		}
	}
	return targets
}

// replacementsIn follows an item to its file, which holds one replacement or a list.
func (r *Repo) replacementsIn(k *kustomization, item *manifest.Node) []*manifest.Node {
	name := r.localFile(k, field(item, "path").Text())
	if name == "" {
		return []*manifest.Node{item}
	}
	f := r.disk.manifest(name)
	if f == nil || len(f.Objects()) == 0 {
		return nil
	}
	root := f.Objects()[0].Root
	if root.IsList() {
		return root.Items()
	}
	return []*manifest.Node{root}
}

func (t tracer) replace(target *manifest.Node, all []*resource) {
	if !field(target, "select").IsSet() {
		return
	}
	create, _ := field(field(target, "options"), "create").Bool()
	selects := t.selectorOf(field(target, "select"))
	var rejections []func(*resource) bool
	for _, n := range field(target, "reject").Items() {
		rejections = append(rejections, t.selectorOf(n))
	}
	for _, res := range all {
		isRejected := func(rejects func(*resource) bool) bool { return rejects(res) }
		if res.state == nil || !selects(res) || slices.ContainsFunc(rejections, isRejected) {
			continue
		}
		t.catchUp(res)
		for _, path := range field(target, "fieldPaths").Texts() {
			// A stand-in keeps its identity.
			if steps := utils.SmarterPathSplitter(path, "."); len(steps) > 1 && steps[0] != "metadata" {
				res.state = written(res.state, steps, replaced, create)
			}
		}
	}
}

// written returns n with value at a kustomize field path. It creates keys if asked to, but never items.
func written(n *manifest.Node, steps []string, value any, create bool) *manifest.Node {
	switch {
	case len(steps) == 0:
		return manifest.NewNode(value)
	case n.IsList():
		items := slices.Clone(n.Items())
		for i, item := range items {
			if picks(steps[0], i, item) {
				items[i] = written(item, steps[1:], value, create)
			}
		}
		return manifest.NewNode(items)
	case !n.IsSet() && create && itemStep.MatchString(steps[0]):
		return manifest.NewNode(value) // the list as a whole is unknown
	case n.Get(steps[0]) != nil, create && (n.IsMap() || !n.IsSet()):
		return manifest.NewNode(with(n, steps[0], written(n.Get(steps[0]), steps[1:], value, create)))
	}
	return n
}

var itemStep = regexp.MustCompile(`^(\d+|\*|\[(.*?)=(.*)\])$`)

// picks reports whether a step such as 0, * or [name=web] leads to an item.
func picks(step string, i int, item *manifest.Node) bool {
	m := itemStep.FindStringSubmatch(step)
	if m == nil || !strings.HasPrefix(step, "[") {
		return step == "*" || step == strconv.Itoa(i)
	}
	if m[2] != "" {
		item = item.Get(m[2])
	}
	matches, _ := regexp.MatchString(m[3], item.Text()) // a malformed one fails the real build
	return matches
}

// A transformer is one of kustomize's own, as a kustomization configures it.
type transformer struct {
	targets []*manifest.Node // of replacements
	entries []*entry
}

// openTransforms reads the files that transform needs, which runs on all cores.
func (r *Repo) openTransforms() {
	for _, k := range slices.Concat(r.all, r.deployed) {
		k.walk(func(k *kustomization) {
			if k.transformers == nil {
				k.transformers = r.transformersOf(k)
			}
		})
	}
}

// transformersOf puts the kustomization's own replacements first.
func (r *Repo) transformersOf(k *kustomization) []transformer {
	all := []transformer{{targets: r.targetsIn(k, k.object.Root)}}
	add := func(o *manifest.Object, within *patch) {
		entries := r.transformerEntries(k, o)
		for _, e := range entries {
			if e.inline != nil {
				e.within = within
			}
			r.openEntry(e)
		}
		entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.overLimit != nil })
		all = append(all, transformer{r.targetsIn(k, o.Root), entries})
	}
	for i, item := range field(k.object.Root, "transformers").Items() {
		if !r.isBuiltin(k, item.Text()) {
			continue
		}
		if name := r.localFile(k, item.Text()); name == "" {
			text := &entry{owner: k.object, inline: spelt(k.object.Root, "transformers").Index(i)}
			r.openEntry(text)
			for _, p := range text.patches {
				add(p.object, p)
			}
		} else if f := r.disk.manifest(name); f != nil {
			for _, o := range f.Objects() {
				add(o, nil)
			}
		}
	}
	return all
}

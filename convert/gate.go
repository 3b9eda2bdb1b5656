package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/compare"
	"github.com/berth/berth/convert/internal/deploy"
	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/render"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/schedule"
)

// A Base is the input as it was before a change. A file has the same Name and Path on both sides.
type Base struct {
	Config Config
	Input  Input
}

// Compare checks in and base, and returns the findings that only in has, with the
// moves between the two. A Terraform plan counts as applied in the one, and not in the other.
func Compare(cfg Config, in Input, base Base) (*Result, error) {
	cfg.Check, cfg.KeepGoing = true, false
	if err := errors.Join(cfg.Validate(), base.Config.Validate()); err != nil {
		return nil, err
	}
	pl := &pipeline{cfg: cfg, in: in, shared: &render.Shared{}}
	if err := pl.read(); err != nil {
		return nil, err
	}
	if err := pl.readBase(base); err != nil {
		return nil, fmt.Errorf("in the base: %w", err)
	}
	pl.runRules()
	pairs := pl.pairWorkloads()
	older := pl.dropOlder(pairs)
	pl.findMoves(pairs)
	r := pl.result(nil)
	r.Summary.OlderFindings = older
	return r, nil
}

// readBase gives a run, once it is read, the one to compare with.
func (pl *pipeline) readBase(base Base) error {
	base.Config.Check, base.Config.KeepGoing, base.Input.Progress = true, false, nil
	pl.base = &pipeline{cfg: base.Config, in: base.Input, shared: pl.shared, head: pl}
	pl.in.step("reading the base")
	return pl.base.read()
}

// configDisk is where the paths of the config are looked for. An export that
// the base lacks, such as one that is fetched for each run, describes both sides.
func (pl *pipeline) configDisk() fs.FS {
	if pl.head == nil || pl.in.Disk == nil || pl.head.in.Disk == nil {
		return pl.in.Disk
	}
	return orElse{pl.in.Disk, pl.head.in.Disk}
}

type orElse struct {
	fs.FS
	other fs.FS
}

func (o orElse) having(name string) fs.FS {
	if _, err := fs.Stat(o.FS, name); err != nil {
		return o.other
	}
	return o.FS
}

func (o orElse) Open(name string) (fs.File, error)          { return o.having(name).Open(name) }
func (o orElse) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(o.having(name), name) }
func (o orElse) Lstat(name string) (fs.FileInfo, error)     { return fs.Lstat(o.having(name), name) }
func (o orElse) ReadLink(name string) (string, error)       { return fs.ReadLink(o.having(name), name) }
func (o orElse) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(o.having(name), name) }

// keyOf names a cluster on both sides.
func keyOf(c *deploy.Cluster) string {
	if c.Name == "" {
		return "\x00" + c.Releases[0].Name
	}
	return c.Name
}

// setBackgrounds tells each cluster its name, and the pools that it had in the base.
func (pl *pipeline) setBackgrounds() {
	var loose cluster.Background
	before := map[string]*deploy.Cluster{}
	if pl.base != nil {
		pl.in.step("rendering the base")
		pl.base.fixAndRender()
		// A pool that is not rendered is not deleted.
		if !pl.mayHaveLost(cluster.PoolKinds...) {
			for _, c := range pl.base.checked {
				before[keyOf(c)] = c
			}
			loose.Before = pl.base.loosePools()
		}
	}
	cluster.SetBackground(pl.index, loose)
	for _, c := range pl.checked {
		background := cluster.Background{Name: c.Name}
		if was := before[keyOf(c)]; was != nil {
			pools := sync.OnceValue(func() []*cluster.Pool { return poolsSeenBy(was.Index(), pl.base.rendering.Objects(was)) })
			background.Before = func(*manifest.Object) []*cluster.Pool { return pools() }
		}
		cluster.SetBackground(c.Index(), background)
	}
}

// mayHaveLost reports whether an object of these kinds in the base is in a release or a file that is now not read whole.
func (pl *pipeline) mayHaveLost(kinds ...manifest.Kind) bool {
	isOfKind := func(o *manifest.Object) bool { return slices.Contains(kinds, o.Kind) }
	gaps := map[string]int{} // of those that had one
	for rel := range pl.base.releases {
		if slices.ContainsFunc(rel.Objects, isOfKind) {
			gaps[rel.Title()] = len(rel.Gaps)
		}
	}
	for _, f := range pl.base.subjects {
		if slices.ContainsFunc(f.Outline(), isOfKind) {
			gaps[f.Name] = len(f.Errors)
		}
	}
	hasMore := func(name string, count int) bool {
		before, hadOne := gaps[name]
		return hadOne && count > before
	}
	return slices.ContainsFunc(slices.Collect(pl.releases), func(rel *deploy.Release) bool { return hasMore(rel.Title(), len(rel.Gaps)) }) ||
		slices.ContainsFunc(pl.subjects, func(f *manifest.File) bool { return hasMore(f.Name, len(f.Errors)) })
}

// loosePools returns the pools that go with the namesake of a file that nothing renders.
func (pl *pipeline) loosePools() func(*manifest.Object) []*cluster.Pool {
	index, files := pl.index, map[string]*manifest.File{}
	for _, f := range pl.subjects {
		files[f.Name] = f
	}
	return func(o *manifest.Object) []*cluster.Pool {
		if f := files[o.File.Name]; f != nil {
			return poolsSeenBy(index, f.Outline())
		}
		return nil
	}
}

func poolsSeenBy(index *rule.Index, objects []*manifest.Object) []*cluster.Pool {
	if len(objects) == 0 {
		return nil
	}
	if c := cluster.New(index).Candidates(objects[0]); c != nil {
		return c.Pools
	}
	return nil
}

// A pairing has the workloads of both sides, and for each of after its partner in before or -1.
type pairing struct {
	before, after            []compare.Subject
	clustersBefore, clusters map[*schedule.Scheduler]*deploy.Cluster
	partners                 []int
}

func (pl *pipeline) pairWorkloads() (p pairing) {
	pl.in.step("comparing")
	p.before, p.clustersBefore = pl.base.workloads()
	p.after, p.clusters = pl.workloads()
	p.partners = compare.Partners(p.before, p.after)
	return p
}

// workloads returns the given objects that may place pods, and the cluster of each scheduler that has one.
func (pl *pipeline) workloads() (all []compare.Subject, clusters map[*schedule.Scheduler]*deploy.Cluster) {
	places := append([]*deploy.Cluster{nil}, pl.checked...)
	found := make([][]compare.Subject, len(places))
	manifest.Parallel(len(places), func(i int) { found[i] = pl.workloadsIn(places[i]) })
	clusters = map[*schedule.Scheduler]*deploy.Cluster{}
	for i, subjects := range found {
		if len(subjects) > 0 {
			clusters[subjects[0].Scheduler] = places[i]
		}
	}
	return slices.Concat(found...), clusters
}

// workloadsIn takes nil for the files that nothing renders.
func (pl *pipeline) workloadsIn(c *deploy.Cluster) (all []compare.Subject) {
	index, name := pl.index, ""
	if c != nil {
		index, name = c.Index(), c.Name
	}
	s := schedule.New(index, readers)
	isGiven := func(o *manifest.Object) bool {
		isCustom := strings.Contains(o.Kind.Group, ".") && !strings.HasSuffix(o.Kind.Group, ".k8s.io")
		return o.File.Role == manifest.Subject && !o.File.Rendered && (o.File.Home == nil) == (c == nil) && !o.Partial &&
			(isCustom || readers.Reads(o.Kind) || o.Kind == manifest.Kind{})
	}
	values := slices.DeleteFunc(slices.Clone(index.Values()), func(o *manifest.Object) bool { return !isGiven(o) })
	for _, o := range slices.Concat(index.Where(isGiven), values) {
		if owner := readers.Owner(index, o); owner == nil || owner.File.Role != manifest.Subject {
			all = append(all, compare.Subject{Object: o, Cluster: name, Release: cmp.Or(pl.rendering.ReleaseOf(c, o).Title(), o.File.Name), Scheduler: s})
		}
	}
	return all
}

// place returns where a field of an object of c is set. C is nil for a file that nothing renders.
func (pl *pipeline) place(c *deploy.Cluster, o *manifest.Object, at manifest.Path) render.Place {
	if c == nil {
		return render.Place{File: o.File, Line: o.Line(at)}
	}
	return pl.rendering.Place(c, o, at)
}

package cluster

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A Background is what is known of a cluster besides its objects.
type Background struct {
	Name string
	// Before, if set, returns the pools that went with an object before a change.
	Before func(*manifest.Object) []*Pool
}

type backgroundKey struct{}

// SetBackground is for an index that no rule has seen yet.
func SetBackground(index *rule.Index, b Background) {
	rule.Cached(index, backgroundKey{}, func() Background { return b })
}

func (s *Snapshot) background() Background {
	return rule.Cached(s.Index, backgroundKey{}, func() Background { return Background{} })
}

func (s *Snapshot) poolsBefore(o *manifest.Object) []*Pool {
	if before := s.background().Before; before != nil {
		return before(o)
	}
	return nil
}

// succeed returns copies of pools that know what they were, and then the pools that are gone.
func succeed(before, pools []*Pool) (all []*Pool) {
	for _, p := range pools {
		all = append(all, new(*p))
		all[len(all)-1].declared = p
	}
	for _, was := range before {
		was = was.Declared()
		isAlike := func(p *Pool) bool {
			return p.Title == was.Title && reflect.DeepEqual(p.Labels, was.Labels) && slices.Equal(p.Taints, was.Taints)
		}
		i := slices.IndexFunc(all, isAlike)
		isChanged := i < 0
		if isChanged {
			i = slices.IndexFunc(all, func(p *Pool) bool { return p.succeeds(was) })
		}
		switch {
		case i < 0:
			all = append(all, new(*was))
			all[len(all)-1].Deleted = true
		case all[i].Object.File.Role == manifest.Context && was.Object.File.Role != manifest.Context:
			all[i].Deleted = true // only the export still has it
		case isChanged && all[i].Former == nil && all[i].Faults == nil:
			all[i].Former = was
		}
	}
	return all
}

// Declared returns the pool without what its Nodes have told of it.
func (p *Pool) Declared() *Pool { return cmp.Or(p.declared, p) }

func (p *Pool) succeeds(was *Pool) bool {
	sharesName := func(key string) bool { return was.Marks[key] != "" && was.Marks[key] == p.Marks[key] }
	return p.Title == was.Title || slices.ContainsFunc(PoolLabels, sharesName) || p.Former != nil && p.Former.succeeds(was)
}

// AllMarks returns the value of one of Marks, now and before the change.
func (p *Pool) AllMarks(key string) (values []string) {
	for ; p != nil; p = p.Former {
		if value, ok := p.Marks[key]; ok {
			values = append(values, value)
		}
	}
	return values
}

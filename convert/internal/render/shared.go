package render

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
	"github.com/berth/berth/convert/internal/trace"
)

// Shared lets the renderers of several trees make equal builds once. kustomize
// knows only what its file system tells it. So a build is kept with all the
// answers that it got, and serves any tree that gives the same.
type Shared struct {
	mutex     sync.Mutex
	builds    map[sharedKey][]sharedBuild
	documents rule.Memo[string, parsed]
	finished  rule.Memo[finishKey, finished]
}

type (
	digest    = [sha256.Size]byte
	sharedKey struct{ dir, config string }
	question  struct {
		name   string
		isRead bool
	}
	answer struct {
		resolved      string
		isDir, isFile bool
		content       digest
		fails         bool
	}
	sharedBuild struct {
		answers map[question]answer
		objects []*manifest.Node
	}
)

type (
	finishKey struct {
		built  *manifest.Node
		recipe digest
	}
	finished struct {
		value *manifest.Node
		err   error
	}
)

// finisher returns recipe.Finish, which fills equal variables into an object of a shared build once.
func (r *Renderer) finisher(recipe Recipe) func(*manifest.Node) (*manifest.Node, error) {
	if r.Shared == nil || recipe.Variables.IsEmpty() {
		return recipe.Finish
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", recipe.Labels, recipe.Annotations, recipe.Namespace, recipe.Variables.Key()))
	return func(n *manifest.Node) (*manifest.Node, error) {
		f := r.Shared.finished.Get(finishKey{n, sum}, func() finished {
			value, err := recipe.Finish(n)
			return finished{value, err}
		})
		return f.value, f.err
	}
}

func (b *builder) note(name string, isRead bool) {
	if b.asked != nil {
		b.asked[name] = b.asked[name] || isRead
	}
}

// share returns the objects of an equal build, or else those that build makes.
func (b *builder) share(build func() ([]*manifest.Node, error)) ([]*manifest.Node, error) {
	s := b.Shared
	if s == nil {
		return build()
	}
	toCommon, toOwn := b.generatedNames()
	key := sharedKey{b.Kustomization.Dir, toCommon.Replace(string(b.configs[b.Kustomization.Dir].text))}
	s.mutex.Lock()
	known := s.builds[key]
	s.mutex.Unlock()
next:
	for _, earlier := range known {
		for q, a := range earlier.answers {
			if b.answer(toOwn.Replace(q.name), q.isRead, toCommon) != a {
				continue next
			}
		}
		return earlier.objects, nil
	}

	asked := map[string]bool{}
	b.asked = asked
	objects, err := build()
	if b.asked = nil; err != nil {
		return nil, err
	}
	made := sharedBuild{map[question]answer{}, objects}
	for name, isRead := range asked {
		made.answers[question{toCommon.Replace(name), isRead}] = b.answer(name, isRead, toCommon)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.builds == nil {
		s.builds = map[sharedKey][]sharedBuild{}
	}
	s.builds[key] = append(s.builds[key], made)
	return objects, nil
}

// generatedNames translates the names of the files with Helm's output, which each renderer makes up.
func (b *builder) generatedNames() (toCommon, toOwn *strings.Replacer) {
	var there, back []string
	for _, f := range b.Kustomization.Files() {
		if own, common := path.Base(f.Path), fmt.Sprintf("\x00%d\x00", len(there)); strings.HasPrefix(own, generatedPrefix) {
			there, back = append(there, own, common), append(back, common, own)
		}
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}

func (b *builder) answer(name string, isRead bool, toCommon *strings.Replacer) answer {
	resolved := b.fromKustomize(name)
	a := answer{resolved: toCommon.Replace(resolved), isDir: b.Tree.IsDir(resolved), isFile: b.IsFile(resolved)}
	plain := *b
	plain.strips = false // that changes no build
	switch f := b.File(resolved); {
	case !isRead:
	case trace.IsKustomization(filepath.Base(name)):
		data, err := plain.ReadFile(name)
		a.content, a.fails = sha256.Sum256([]byte(toCommon.Replace(string(data)))), err != nil
	case f != nil && !f.Changed() && len(f.Errors) == 0:
		a.content = b.digests.Get(f, func() digest { return sha256.Sum256([]byte(f.Text)) })
	default:
		data, err := plain.content(resolved)
		a.content, a.fails = sha256.Sum256(data), err != nil
	}
	return a
}

// Package helm renders charts with Helm's own engine, in workers. It is the
// only package that imports Helm.
package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/cmd/berth/internal/worker"
	"github.com/berth/berth/convert/chart"
)

// Limits are ample: the largest public charts take about a second and 200 MiB.
var Limits = worker.Limits{Time: 20 * time.Second, Memory: 1 << 30}

// An Engine renders releases. It renders equal charts with equal values once,
// wherever their files lie, and keeps the results in memory only.
type Engine struct {
	store   *Store
	limits  worker.Limits
	workers *worker.Pool[task, outcome]
	sources sync.Map  // *chart.Source or chart.Remote -> *source
	results *sync.Map // the digest of a task -> *chart.Result
}

// NewEngine returns an engine that finds remote charts in store. Close it after use.
func NewEngine(store *Store, limits worker.Limits) *Engine {
	return &Engine{store: store, limits: limits, workers: job.Pool(limits), results: &sync.Map{}}
}

// Using returns an engine with another store, which shares the workers and the results of e.
func (e *Engine) Using(store *Store) *Engine {
	if store == e.store {
		return e
	}
	return &Engine{store: store, limits: e.limits, workers: e.workers, results: e.results}
}

// Close ends the workers. A later Render starts new ones.
func (e *Engine) Close() { e.workers.Close() }

// Render is a chart.Engine.
func (e *Engine) Render(request chart.Request) *chart.Result {
	var key any = request.Source
	if request.Source.FS == nil && request.Source.Archive == nil {
		key = request.Source.Remote
	}
	s := once(&e.sources, key, func() *source { return e.read(request.Source) })
	var result chart.Result
	disabled := []string{}
	if s.bundle != nil {
		request.Source = nil
		t := task{Request: request, Digest: s.digest}
		o := once(e.results, digestOf(t), func() outcome { return e.run(t, s.bundle) })
		result, disabled = o.Result, o.Disabled
	}
	problems := slices.Clone(s.problems)
	for _, n := range s.needs {
		if slices.Contains(disabled, n.name) {
			continue
		}
		if n.use.Remote != (chart.Remote{}) && !slices.Contains(result.Remotes, n.use) {
			result.Remotes = append(result.Remotes, n.use)
		}
		if n.problem.Reason != "" && !slices.Contains(problems, n.problem) {
			problems = append(problems, n.problem)
		}
	}
	result.Folders, result.Problems = s.folders, append(problems, result.Problems...)
	return &result
}

func (e *Engine) run(t task, b *bundle) (o outcome) {
	err := e.workers.With(func(call func(task) (outcome, error)) (err error) {
		if o, err = call(t); err == nil && o.Unknown {
			t.Bundle = b
			o, err = call(t)
		}
		return err
	})
	var reason string
	switch {
	case err == nil:
		return o
	case errors.Is(err, worker.ErrTime):
		reason = fmt.Sprintf("the chart's templates have not ended after %v", e.limits.Time)
	case errors.Is(err, worker.ErrMemory):
		reason = fmt.Sprintf("the chart's templates need more than %d MiB of memory", e.limits.Memory>>20)
	case errors.Is(err, worker.ErrStack):
		reason = "the chart's templates recurse without end"
	default:
		reason = "Helm's engine did not finish: " + err.Error()
	}
	return outcome{Result: chart.Result{Problems: []chart.Problem{{Reason: reason, Broken: true}}}}
}

func once[V any](known *sync.Map, key any, compute func() V) V {
	get, _ := known.LoadOrStore(key, sync.OnceValue(compute))
	return get.(func() V)()
}

type digest = [sha256.Size]byte

func digestOf(value any) (sum digest) {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // it is plain data
	return digest(hash.Sum(nil))
}

package helm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/berth/berth/cmd/berth/internal/worker"
	"github.com/berth/berth/convert/chart"
)

// This file, and what it calls, runs in a worker.

type task struct {
	Request chart.Request
	Digest  digest
	Bundle  *bundle // only if the worker does not know the digest
}

type outcome struct {
	Result chart.Result
	// Disabled are the dependencies that the values switch off.
	Disabled []string
	// Unknown asks for the bundle.
	Unknown bool
}

var job = worker.Job[task, outcome]{Name: "helm", Do: serve, Prepare: func() {
	log.SetOutput(io.Discard) // Helm's warnings quote values
	time.Local = time.UTC
}}

func init() { job.Serve() }

// The charts that this worker has loaded, and the size of their files.
var (
	kept     = map[digest]*loaded{}
	keptSize int
)

func serve(t task, _ io.Writer) outcome {
	const maxKept = 32 << 20
	l := kept[t.Digest]
	if l == nil && t.Bundle == nil {
		return outcome{Unknown: true}
	}
	if l == nil {
		if l = load(t.Bundle); keptSize+l.size > maxKept {
			clear(kept)
			keptSize = 0
		}
		kept[t.Digest], keptSize = l, keptSize+l.size
	}
	r := newRendering(l, t.Request)
	if l.chart != nil {
		r.run()
	}
	if r.mayDiffer && len(t.Request.Mark) == 0 {
		r.compareWithHelm3()
	}
	return r.outcome
}

// A rendering is the work on one request.
type rendering struct {
	*loaded
	outcome
	request chart.Request
	// asHelm3 merges values as Helm 3 does. mayDiffer is set if that could matter.
	asHelm3, mayDiffer bool
	// lenient lets "required" pass. lacksValue is set when it has not.
	lenient, lacksValue bool
}

func newRendering(l *loaded, request chart.Request) *rendering {
	return &rendering{loaded: l, request: request, outcome: outcome{Result: chart.Result{Problems: slices.Clone(l.problems)}}}
}

func (r *rendering) report(p chart.Problem) {
	if !slices.Contains(r.Result.Problems, p) {
		r.Result.Problems = append(r.Result.Problems, p)
	}
}

func (r *rendering) run() {
	if strings.EqualFold(r.chart.Metadata.Type, "library") {
		r.report(chart.Problem{Reason: "a library chart cannot be installed"})
		return
	}
	c := clone(r.chart, r.defaultsOf)
	values := r.merge(r.nullDefaults(c), r.request.Values)
	top, err := r.topValues(c, values)
	if err != nil {
		// Helm's words go on to quote the value.
		what, _, _ := strings.Cut(err.Error(), ":")
		r.report(chart.Problem{Reason: "Helm cannot merge the values: " + what})
		return
	}
	for _, d := range r.chart.Metadata.Dependencies {
		name := cmp.Or(d.Alias, d.Name)
		if !slices.ContainsFunc(c.Metadata.Dependencies, func(enabled *helmchart.Dependency) bool { return enabled.Name == name }) {
			r.Disabled = append(r.Disabled, name)
		}
	}
	if r.request.OnlyDefaults {
		r.mayDiffer, r.Result.Defaults = false, r.describeDefaults(c)
		return
	}
	if len(r.request.Mark) == 0 && !r.asHelm3 {
		r.validate(c, top["Values"].(common.Values), "")
	}

	files := map[string]*common.File{}
	for _, owner := range withSubcharts(c) {
		for _, f := range owner.Templates {
			files[path.Join(owner.ChartFullPath(), f.Name)] = f
		}
	}
	texts := r.execute(c, top, values, files)
	for _, crd := range c.CRDObjects() {
		name := strings.ReplaceAll(crd.Filename, `\`, "/")
		files[name], texts[name] = crd.File, string(crd.File.Data)
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		docs := releaseutil.SplitManifests(texts[name])
		for i := range len(docs) {
			r.Result.Documents = append(r.Result.Documents, chart.Document{Template: name, File: r.paths[files[name]], Text: docs[fmt.Sprint("manifest-", i)]})
		}
	}
}

func (r *rendering) topValues(c *helmchart.Chart, values map[string]any) (common.Values, error) {
	if err := chartutil.ProcessDependencies(c, values); err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{Name: r.request.Release, Namespace: cmp.Or(r.request.Namespace, "default"), Revision: 1, IsInstall: true}
	// Helm's own validation follows the URLs in a schema.
	return commonutil.ToRenderValuesWithSchemaValidation(c, values, release, capabilities(r.request), true)
}

// execute renders all that it can. The engine stops at the first template that
// fails, so that one is emptied, and the engine run again.
func (r *rendering) execute(c *helmchart.Chart, top common.Values, values map[string]any, files map[string]*common.File) map[string]string {
	const maxFailures = 40
	e := engine.Engine{CustomTemplateFuncs: r.functions()}
	for range maxFailures {
		r.lacksValue = false
		texts, err := e.RenderWithContext(context.Background(), c, top)
		if err == nil {
			return texts
		}
		f := describe(err, files)
		r.report(chart.Problem{File: r.paths[files[f.template]], Line: f.line, Reason: f.reason, Broken: f.isSyntax})
		switch {
		case f.template == "":
			return map[string]string{}
		case r.lacksValue:
			r.lenient = true
		default:
			empty(c, f.template, !f.isSyntax)
		}
		// Templates may have changed the values, which merged without an error before.
		top["Values"], _ = commonutil.CoalesceValues(c, values)
	}
	r.report(chart.Problem{Reason: fmt.Sprintf("more than %d templates fail", maxFailures)})
	return map[string]string{}
}

// empty leaves a template with no text, so that a checksum of it can still be taken.
func empty(c *helmchart.Chart, template string, keepDefinitions bool) {
	for _, owner := range withSubcharts(c) {
		for i, f := range owner.Templates {
			if path.Join(owner.ChartFullPath(), f.Name) != template {
				continue
			}
			owner.Templates = slices.Clone(owner.Templates) // aliases of one chart share them
			owner.Templates[i] = &common.File{Name: f.Name}
			if keepDefinitions {
				dir, name := path.Split(f.Name)
				owner.Templates = append(owner.Templates, &common.File{Name: dir + "_failed_" + name, Data: f.Data})
			}
			return
		}
	}
}

func (r *rendering) compareWithHelm3() {
	old := newRendering(r.loaded, r.request)
	old.asHelm3 = true
	old.run()
	for i, d := range r.Result.Documents {
		r.Result.Documents[i].Helm3Differs = !slices.Contains(old.Result.Documents, d)
	}
}

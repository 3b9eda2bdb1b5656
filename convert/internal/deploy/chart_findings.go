package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/rule"
)

// A chartFinding is one cause, with all the objects of charts that have it.
type chartFinding struct {
	release, template string // of the first
	others, fields    []string
}

// madeBy returns nil unless a chart made the object of a located finding.
func (r *Rendering) madeBy(c *Cluster, f rule.Finding) *chartFinding {
	if f.Rendered == nil {
		return nil
	}
	if release, template := r.RenderCluster(c)[f.Rendered.File].MadeBy(f.Rendered); release != "" {
		return &chartFinding{release: release, template: template}
	}
	return nil
}

// add has merged, the first finding with the cause, stand for f too.
func (m *chartFinding) add(merged *rule.Finding, f rule.Finding) {
	if field := lastStep(f); f.Message != merged.Message && !slices.Contains(m.fields, field) {
		m.fields = append(m.fields, field)
	}
	if merged.Object == f.Object {
		return
	}
	for _, cause := range f.Causes {
		cause.Object = cmp.Or(cause.Object, f.Object)
		merged.Causes = append(merged.Causes, cause)
	}
	if name := f.Object.String(); name != merged.Object.String() && !slices.Contains(m.others, name) {
		m.others, merged.Related = append(m.others, name), append(slices.Clip(merged.Related), f.Object)
	}
}

func (m *chartFinding) word(f *rule.Finding) {
	f.Message = fmt.Sprintf("in release %s, from %s: %s", m.release, m.template, f.Message)
	for _, names := range [][]string{m.fields, m.others} {
		if names != nil {
			f.Message += "; the same goes for " + rule.List(names)
		}
	}
}

func lastStep(f rule.Finding) string { return strings.Join(f.At[len(f.At.Parent()):], "") }

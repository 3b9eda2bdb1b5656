package schedule

import (
	"github.com/berth/berth/convert/internal/cluster"
	"github.com/berth/berth/convert/internal/workload"
)

// nodeName admits the one node that a pod names.
type nodeName struct{ byLabels }

func nodeNameFilters(f *Fit) []Filter {
	if !f.bypassesScheduler() {
		return nil
	}
	s := cluster.NewSelector(workload.NewAffinity("nodeName", f.NodeName.Object, f.NodeName.At, workload.Named(f.NodeName.Value)))
	s.Text = f.NodeName.Value
	return []Filter{&nodeName{newByLabels(s)}}
}

// bypassesScheduler reports whether only the kubelet checks the pods.
func (f *Fit) bypassesScheduler() bool { return f.NodeName.Value != "" }

func (n *nodeName) Advice(f *Fit, _ cluster.Set) string {
	return f.hint(n.terms).or("name another, or remove nodeName")
}

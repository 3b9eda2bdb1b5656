package schedule

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/rule"
)

// A hostPort is one that a pod takes on its node, so that no other can.
type hostPort struct {
	number   int32
	protocol corev1.Protocol
	address  string
	at       manifest.Path
}

const everyAddress = "0.0.0.0"

func (p hostPort) String() string { return fmt.Sprintf("host port %d/%s", p.number, p.protocol) }

func (p hostPort) clashes(other hostPort) bool {
	sameAddress := p.address == other.address || p.address == everyAddress || other.address == everyAddress
	return p.number == other.number && p.protocol == other.protocol && sameAddress
}

// hostPorts returns those of the containers and sidecars. With hostNetwork, every port is one.
func (f *Fit) hostPorts() (ports []hostPort) {
	spec := f.Resources.Value
	add := func(list string, i int, c corev1.Container) {
		for k, port := range c.Ports {
			if spec.HostNetwork {
				port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
			}
			if port.HostPort > 0 {
				at := f.Resources.At.Key(list).Index(i).Key("ports").Index(k)
				ports = append(ports, hostPort{port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP), cmp.Or(port.HostIP, everyAddress), at})
			}
		}
	}
	for i, c := range spec.Containers {
		add("containers", i, c)
	}
	for i, c := range spec.InitContainers {
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add("initContainers", i, c)
		}
	}
	return ports
}

func portNotes(f *Fit) (notes []Note) {
	for _, p := range f.hostPorts() {
		notes = append(notes, Note{Origin{Title: p.String(), Object: f.Resources.Object, At: p.at, Unknown: true}, "no other pod of the node may have it"})
	}
	return notes
}

func portLimits(fits []*Fit) []Limit {
	ports := fits[0].hostPorts()
	if len(ports) == 0 {
		return nil
	}
	room, known := Domains(fits, corev1.LabelHostname)
	if !known {
		return nil
	}
	return []Limit{{
		At: ports[0].at, Room: room, Advice: "allow more nodes, run fewer replicas, or use a Service in place of the host port",
		Cause: fmt.Sprintf("only one pod on each node can have %s and the constraints leave %s %s", ports[0], fits[0].Who, rule.Counted(room, "node")),
	}}
}

// portConflicts finds the other pods that need one of f's host ports.
func portConflicts(f *Fit) (conflicts []conflict) {
	for _, p := range f.hostPorts() {
		hasPort := func(other *Fit) bool { return slices.ContainsFunc(other.hostPorts(), p.clashes) }
		conflicts = append(conflicts, conflict{
			key: corev1.LabelHostname, at: p.at, others: f.scheduler.neighbours().byPort[p.number],
			repels: func(a, b *Fit) bool { return hasPort(a) && hasPort(b) },
			cause:  "all need " + p.String(), advice: "change the port of one, or give them different nodes",
		})
	}
	return conflicts
}

package workload

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth/berth/convert/internal/manifest"
)

// Resources are the fields of a pod spec that ask for room on a node. Its
// containers have only requests, limits and ports.
type Resources struct {
	Containers, InitContainers []corev1.Container
	Resources                  *corev1.ResourceRequirements
	Overhead                   corev1.ResourceList
	HostNetwork                bool
}

// Pod returns one that has these fields and no other.
func (r Resources) Pod() *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{
		Containers: r.Containers, InitContainers: r.InitContainers, Resources: r.Resources, Overhead: r.Overhead, HostNetwork: r.HostNetwork,
	}}
}

// resourcesAt goes field by field, as most of a container is of no interest
// and costly to decode.
func resourcesAt(o *manifest.Object, at manifest.Path) Field[Resources] {
	spec := o.Get(at)
	f := Field[Resources]{Object: o, At: at}
	f.Value.HostNetwork, _ = spec.Get("hostNetwork").Bool()
	f.Value.Containers = containers(spec.Get("containers"))
	f.Value.InitContainers = containers(spec.Get("initContainers"))
	f.Value.Overhead = Quantities(spec.Get("overhead"))
	if whole := spec.Get("resources"); whole.IsMap() {
		f.Value.Resources = new(requirementsOf(whole))
	}
	return f
}

func containers(list *manifest.Node) (all []corev1.Container) {
	for _, item := range list.Items() {
		c := corev1.Container{Resources: requirementsOf(item.Get("resources"))}
		if policy := item.Get("restartPolicy").Text(); policy != "" {
			c.RestartPolicy = new(corev1.ContainerRestartPolicy(policy))
		}
		for _, port := range item.Get("ports").Items() {
			host, _ := port.Get("hostPort").Int()
			own, _ := port.Get("containerPort").Int()
			c.Ports = append(c.Ports, corev1.ContainerPort{
				HostPort: int32(host), ContainerPort: int32(own), Protocol: corev1.Protocol(port.Get("protocol").Text()), HostIP: port.Get("hostIP").Text(),
			})
		}
		all = append(all, c)
	}
	return all
}

func requirementsOf(n *manifest.Node) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: Quantities(n.Get("requests")), Limits: Quantities(n.Get("limits"))}
}

// Quantities reads a map of resources. A quantity that cannot be read, such as
// a placeholder, is zero, and so asks for nothing.
func Quantities(n *manifest.Node) corev1.ResourceList {
	entries := n.Entries()
	if len(entries) == 0 {
		return nil
	}
	list := make(corev1.ResourceList, len(entries))
	for _, e := range entries {
		list[corev1.ResourceName(e.Key)], _ = resource.ParseQuantity(e.Value.Text())
	}
	return list
}

package workload

import (
	"path"
	"regexp"
	"slices"

	"github.com/berth/berth/convert/internal/manifest"
)

// systemPath matches what every node has of its own, and what is not meant to last.
var systemPath = regexp.MustCompile(`^/$|^/(boot|dev|etc|lib(64)?|proc|run|s?bin|sys|tmp|usr|opt/cni|home/kubernetes|var/(cache|lock|log|run|tmp)|var/lib/(cni|containerd|containers|docker|kubelet))(/|$)|\.sock$`)

// readHostData notes the volume at a path if it is a hostPath in which the pods may keep data.
func (p *PodSet) readHostData(at manifest.Path) {
	volume, spec := p.Object.Get(at), p.Object.Get(at.Parent().Parent())
	dir := TextAt(p.Object, at.Key("hostPath", "path"))
	holdsFiles := slices.Contains([]string{"", "Directory", "DirectoryOrCreate", "FileOrCreate"}, volume.Get("hostPath", "type").Text())
	if dir.Value == "" || !holdsFiles || systemPath.MatchString(path.Clean(dir.Value)) {
		return
	}
	mounts := spec.Get("volumeMounts").Items() // where an operator makes the containers
	for _, container := range slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()) {
		mounts = slices.Concat(mounts, container.Get("volumeMounts").Items())
	}
	if slices.ContainsFunc(mounts, func(mount *manifest.Node) bool {
		readOnly, _ := mount.Get("readOnly").Bool()
		return !readOnly && mount.Get("name").Equal(volume.Get("name"))
	}) {
		p.HostData = append(p.HostData, dir)
	}
}

package overlay

import "github.com/berth/berth/convert/internal/manifest"

// UnchangedBuilds builds the outermost kustomizations of the given files that
// Builds leaves out. It passes over one that fails, or that a deployer alters.
func (r *Repo) UnchangedBuilds() (builds []Build) {
	isAltered := map[*kustomization]bool{}
	for _, k := range r.deployed {
		if k.deployment.alters() {
			k.walk(func(inner *kustomization) { isAltered[inner] = true })
		}
	}
	isGiven := func(name string) bool {
		return r.disk.files[name] != nil && r.disk.files[name].Role == manifest.Subject
	}
	for _, k := range r.roots() {
		if isAltered[k] || k.reaches(r.isChanged) || !k.reaches(isGiven) {
			continue
		}
		if objects, err := r.newBuilder(k).build(); err == nil {
			builds = append(builds, Build{Name: r.disk.name(k.dir), Before: listFile(objects), After: listFile(objects)})
		}
	}
	return builds
}

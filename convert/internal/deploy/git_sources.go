package deploy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
	"github.com/berth/berth/convert/internal/tree"
)

var gitRepository = manifest.Kind{Group: fluxSourceGroup, Name: "GitRepository"}

// These match what differs between the URLs of one repository.
var beforeHost, portOrColon = regexp.MustCompile(`^(\w+://)?([^/@]*@)?`), regexp.MustCompile(`:(\d+/)?`)

// repositoryAt returns the same for the SSH and the HTTPS URL of a repository.
func repositoryAt(url string) string {
	url = strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"))
	return portOrColon.ReplaceAllString(url[len(beforeHost.FindString(url)):], "/")
}

func (r *Repo) readGitRepository(o *manifest.Object) {
	o.Load()
	if url := o.Root.Get("spec", "url").Text(); url != "" && o.File.Role != manifest.Context {
		r.gitURLs[o.Name] = append(r.gitURLs[o.Name], repositoryAt(url))
	}
}

// findBootstrapSource is for a Flux that was installed by hand. Its source is that of the
// Kustomization which applies its own file, or of several such the one with the narrowest folder.
func (r *Repo) findBootstrapSource() {
	if r.gitURLs[bootstrapSource] != nil || len(r.gitURLs) < 2 {
		return
	}
	narrowest := "."
	for _, f := range r.DeployerFiles {
		for _, o := range f.Outline() {
			if o.Kind != fluxKustomization {
				continue
			}
			o.Load()
			spec := o.Root.Get("spec")
			dir, urls := tree.Clean(spec.Get("path").Text()), r.gitURLs[spec.Get("sourceRef", "name").Text()]
			if urls != nil && len(dir) > len(narrowest) && strings.Contains("/"+tree.Clean(f.Path), "/"+dir+"/") {
				narrowest, r.gitURLs[bootstrapSource] = dir, urls
			}
		}
	}
}

// isBootstrapSource reports whether a source of Flux is surely the repository that Flux was installed from.
func (r *Repo) isBootstrapSource(name string) bool {
	return name == bootstrapSource || r.gitURLs[name] != nil && !slices.ContainsFunc(r.gitURLs[name], func(url string) bool {
		return !slices.Contains(r.gitURLs[bootstrapSource], url)
	})
}

// isOtherSource reports whether it surely is not. A mirror has another host, so only the last step of the URL counts.
func (r *Repo) isOtherSource(name string) bool {
	own := r.gitURLs[bootstrapSource]
	return own != nil && r.gitURLs[name] != nil && !slices.ContainsFunc(r.gitURLs[name], func(url string) bool {
		return slices.ContainsFunc(own, func(own string) bool { return path.Base(own) == path.Base(url) || trace.IsFilledIn(own+url) })
	})
}

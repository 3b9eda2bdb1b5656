package deploy

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/trace"
)

var gitRepository = manifest.Kind{Group: fluxSourceGroup, Name: "GitRepository"}

// beforeHost matches what differs between the URLs of one repository.
var beforeHost = regexp.MustCompile(`^(\w+://)?([^/@]*@)?`)

// repositoryAt returns the same for the SSH and the HTTPS URL of a repository.
func repositoryAt(url string) string {
	url = strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"))
	return strings.ReplaceAll(url[len(beforeHost.FindString(url)):], ":", "/")
}

func (r *Repo) readGitRepository(o *manifest.Object) {
	o.Load()
	if url := o.Root.Get("spec", "url").Text(); url != "" && o.File.Role != manifest.Context {
		r.gitURLs[o.Name] = append(r.gitURLs[o.Name], repositoryAt(url))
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

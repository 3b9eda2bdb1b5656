package deploy

import (
	"path"
	"strings"

	"github.com/berth/berth/convert/internal/manifest"
	"github.com/berth/berth/convert/internal/tree"
)

// Flux can split a repository into artifacts, and deploy each as a source of its own.
var artifactGenerator = manifest.Kind{Group: "source.extensions.fluxcd.io", Name: "ArtifactGenerator"}

// An artifactCopy puts a folder of a source into an artifact. From is "" if it copies anything else.
type artifactCopy struct{ repository, from, to string }

func (r *Repo) readArtifacts(generator *manifest.Object) {
	generator.Load()
	repositories := map[string]string{}
	for _, source := range generator.Input.Get("spec", "sources").Items() {
		repositories["@"+source.Get("alias").Text()] = source.Get("name").Text()
	}
	for _, artifact := range generator.Input.Get("spec", "artifacts").Items() {
		var copies []artifactCopy
		for _, item := range artifact.Get("copy").Items() {
			alias, pattern, _ := strings.Cut(item.Get("from").Text(), "/")
			c := artifactCopy{repository: repositories[alias], to: tree.Clean(strings.TrimPrefix(item.Get("to").Text(), "@artifact"))}
			if folder, isWhole := strings.CutSuffix("/"+pattern, "/**"); isWhole {
				c.from = tree.Clean(folder)
			}
			copies = append(copies, c)
		}
		r.artifacts[artifact.Get("name").Text()] = copies
	}
}

// throughArtifact returns src with the repository and folder that its artifact
// has the path from, if one copy of a whole folder makes it.
func (r *Repo) throughArtifact(src source) source {
	var makers []artifactCopy
	dir := tree.Clean(src.path)
	for _, c := range r.artifacts[src.repository] {
		if tree.Under(dir, c.to) || tree.Under(c.to, dir) {
			makers = append(makers, c)
		}
	}
	if src.isArtifact && len(makers) == 1 && makers[0].from != "" && tree.Under(dir, makers[0].to) {
		src.repository, src.path = makers[0].repository, path.Join(makers[0].from, tree.Relative(makers[0].to, dir))
	}
	return src
}

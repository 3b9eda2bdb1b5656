package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/berth/berth/convert/chart"
)

// Pull has the user's helm download a chart into the cache, with the user's credentials.
func (s *Store) Pull(remote chart.Remote) error {
	args, err := pullArguments(remote)
	if err != nil {
		return err
	}
	if s.cache == "" {
		return errors.New("there is no cache folder; set BERTH_CACHE")
	}
	if err := os.MkdirAll(s.cache, 0o700); err != nil {
		return err
	}
	// An archive reaches its shelf whole or not at all.
	scratch, err := os.MkdirTemp(s.cache, ".pull")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var complaint bytes.Buffer
	helm := exec.Command("helm", append([]string{"pull", "--destination=" + scratch}, args...)...)
	helm.Stderr = &complaint
	if err := helm.Run(); err != nil {
		return pullError(remote, err, complaint.String())
	}

	pulled, err := os.ReadDir(scratch)
	if err != nil || len(pulled) != 1 {
		return cmp.Or(err, errors.New("helm pull gave no archive"))
	}
	name := filepath.Join(scratch, pulled[0].Name())
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	version := archiveMetadata(bytes.NewReader(data)).Version
	if version == "" {
		return errors.New("what helm pull gave is not a chart")
	}
	// A digest, or a tag that is not the chart's version, must find it again too.
	if _, ok := newest([]stored{{version: version}}, remote.Version); !ok {
		version = cmp.Or(remote.Version, "*")
	}
	if err := os.MkdirAll(s.shelf(remote), 0o700); err != nil {
		return err
	}
	return os.Rename(name, filepath.Join(s.shelf(remote), url.QueryEscape(version)+".tgz"))
}

// pullArguments keeps what a repository's files say from being taken for a flag.
func pullArguments(remote chart.Remote) (args []string, err error) {
	reference, repository := remote.Name, strings.TrimRight(remote.Repository, "/")
	scheme, _, _ := strings.Cut(repository, "://")
	switch {
	case repository == "":
		return nil, errors.New("its repository is not in the input; give that with --with, or the chart with --charts")
	case strings.HasPrefix(repository, "@"):
		reference = repository[1:] + "/" + remote.Name
	case scheme != "oci" && scheme != "https" && scheme != "http":
		// Helm would hand any other to a plugin, which a repository's files must not start.
		return nil, errors.New("its URL is not https, http or oci; pull it yourself, and give it with --charts")
	case remote.Name == "":
		reference = remote.Repository
	case scheme == "oci":
		reference = repository + "/" + remote.Name
	default:
		args = append(args, "--repo="+remote.Repository)
	}
	if strings.HasPrefix(remote.Version, "sha256:") {
		reference += "@" + remote.Version
	} else if remote.Version != "" {
		args = append(args, "--version="+remote.Version)
	}
	if strings.Contains(remote.Name, ":") {
		return nil, errors.New("its name is not that of a chart")
	}
	return append(args, "--", reference), nil
}

func pullError(remote chart.Remote, err error, complaint string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("helm is not on PATH")
	}
	lines := strings.Split(strings.TrimSpace(complaint), "\n")
	last := strings.TrimPrefix(lines[len(lines)-1], "Error: ")
	if u, err := url.Parse(remote.Repository); err != nil || u.User != nil || u.RawQuery != "" {
		last = "" // it may repeat the credentials in the URL
	}
	return fmt.Errorf("helm pull: %s", cmp.Or(last, err.Error()))
}

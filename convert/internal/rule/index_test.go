package rule

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/berth/berth/convert/internal/manifest"
)

// index makes a file for each "PATH [BUILD...]". Files named class.yaml hold
// the class "fast", the others a pod "db". The build "with" stands for --with.
func index(specs ...string) (*Index, []*manifest.File) {
	var files []*manifest.File
	for _, spec := range specs {
		words := strings.Fields(spec)
		f := &manifest.File{Name: words[0], Path: words[0], Builds: words[1:], Data: []byte("{apiVersion: v1, kind: Pod, metadata: {name: db}}")}
		if strings.HasSuffix(f.Name, "class.yaml") {
			f.Data = []byte("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}")
		}
		if strings.HasSuffix(spec, " with") {
			f.Role, f.Builds = manifest.Context, nil
		}
		files = append(files, f)
	}
	manifest.Read(files...)
	return NewIndex(files), files
}

func TestFindKeepsClustersApart(t *testing.T) {
	const doubt = "in doubt"
	for _, c := range []struct {
		name  string
		files []string // the first asks
		want  string
	}{
		{"absent", []string{"db.yaml"}, ""},
		{"the only one", []string{"db/db.yaml", "storage/class.yaml"}, "storage/class.yaml"},
		{"the nearer one", []string{"b/db/db.yaml", "a/class.yaml", "b/class.yaml"}, "b/class.yaml"},
		{"two as near", []string{"c/db.yaml", "a/class.yaml", "b/class.yaml"}, doubt},
		{"beside a twin", []string{"b/db.yaml", "a/db.yaml", "a/class.yaml"}, doubt},
		{"shared by twins", []string{"b/db.yaml", "a/db.yaml", "common/class.yaml"}, "common/class.yaml"},
		{"another cluster's folder", []string{"clusters/b/db.yaml", "clusters/a/class.yaml"}, doubt},
		{"the clusters' base", []string{"clusters/b/db.yaml", "clusters/base/class.yaml"}, "clusters/base/class.yaml"},
		{"the same build, though further", []string{"x/db.yaml p", "x/class.yaml q", "y/class.yaml p"}, "y/class.yaml"},
		{"another build", []string{"db.yaml p", "class.yaml q"}, doubt},
		{"only some of its builds", []string{"db.yaml p q", "class.yaml q"}, doubt},
		{"one in each build", []string{"db.yaml p q", "p/class.yaml p", "q/class.yaml q"}, doubt},
		{"the cluster's", []string{"db.yaml p", "class.yaml q", "live/class.yaml with"}, "live/class.yaml"},
		{"the one to be deployed", []string{"db.yaml", "live/class.yaml with", "new/class.yaml"}, "new/class.yaml"},
	} {
		x, files := index(c.files...)
		got := ""
		if found, doubts := x.Find(files[0].Objects()[0], StorageClass, "ignored", "fast"); found != nil {
			got = found.File.Name
		} else if doubts != nil {
			got = doubt
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWithAnswersAsOneIndexDoes(t *testing.T) {
	for _, own := range [][]string{nil, {"db.yaml"}, {"db.yaml", "class.yaml"}} {
		whole, files := index(append(own, "live/class.yaml with", "live/db.yaml with")...)
		answers := func(x *Index) []any {
			from := files[0].Objects()[0]
			found, doubts := x.Find(from, StorageClass, "", "fast")
			return []any{found, doubts, x.All(), x.All(StorageClass), x.Near(from, StorageClass), x.Files(), x.IsEmpty(), (&Pass{Index: x}).Objects()}
		}
		got, want := answers(NewIndex(files[len(own):]).With(files[:len(own)])), answers(whole)
		for i := range want {
			if !reflect.DeepEqual(got[i], want[i]) && fmt.Sprint(got[i], want[i]) != "[] []" {
				t.Errorf("with %v, answer %d is %v, not %v", own, i, got[i], want[i])
			}
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"nodeSelector", "tolerations", "storage"}
	for name, want := range map[string]string{"NodeSelector": "nodeSelector", "toleratoins": "tolerations", "affinity": "", "storage": ""} {
		if got := Nearest(name, names); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

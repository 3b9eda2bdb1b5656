package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An entry is one file or stream to read.
type entry struct {
	name  string // as the user would write it
	real  string // absolute, with links resolved; "" for a stream
	stdin bool
	found bool
	with  bool
	via   string // the real path of the argument that led here
	link  string // the name of the symbolic link that did, if any
}

// A walker turns arguments into entries.
type walker struct {
	entries []*entry
	roots   []string
	folders []string

	disk    disk
	hidden  string // a folder that is no input
	exclude globs
	config  string
	cwd     string
	byReal  map[string]*entry
	stdin   bool
	reached int // counts the files met in folders

	// These are about the argument being walked.
	top     entry
	visited map[string]bool
	links   []string
	link    string // that is being followed
}

func newWalker(r Request, from disk) *walker {
	w := &walker{disk: from, exclude: parseGlobs(r.Exclude), byReal: map[string]*entry{}}
	w.cwd, _ = os.Getwd() // without it, absolute paths only miss some patterns
	if r.Config != "" {
		w.config, _ = from.realPath(r.Config) // it may be a pipe
	}
	if r.Base != "" {
		w.hidden, _ = realPath(r.Base) // it may be a revision
	}
	return w
}

func (w *walker) start(name string, with bool) error {
	if name == Stdin {
		if w.stdin {
			return errors.New("standard input (-) is given twice")
		}
		w.stdin = true
		w.entries = append(w.entries, &entry{name: stdinName, stdin: true, with: with})
		return nil
	}
	info, err := w.disk.stat(name)
	if err != nil {
		return cannot("read", name, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		w.entries = append(w.entries, &entry{name: name, with: with})
		return nil
	}
	real, err := w.disk.realPath(name)
	if err != nil {
		return cannot("read", name, err)
	}
	w.top, w.visited, w.link = entry{name: name, real: real, with: with, via: real}, map[string]bool{}, ""
	// A hook passes files by name, so patterns count for those too.
	if !with && (w.excludedFromCwd(name) || !info.IsDir() && w.exclude.match(filepath.Base(name))) {
		return nil
	}
	if !with {
		w.place(real, info.IsDir())
	}
	if !info.IsDir() {
		w.add(w.top)
		return nil
	}
	before := w.reached
	// Links come last, so that a file goes by its own name where it can.
	for err = w.walk(name, real); err == nil && len(w.links) > 0; w.links = w.links[1:] {
		w.link = w.links[0]
		err = w.follow(w.link)
	}
	if err == nil && with && w.reached == before {
		return fmt.Errorf("%s, given with --with, holds no file", name)
	}
	return err
}

// place notes where an argument lies, for the overlay proof and for diffs.
func (w *walker) place(real string, isDir bool) {
	folder := real
	if !isDir {
		folder = filepath.Dir(real)
	}
	w.folders = append(w.folders, folder)
	if repo := repository(folder); repo != "" {
		w.roots = append(w.roots, repo)
		return
	}
	if isDir {
		w.roots = append(w.roots, folder)
	}
	if top := project(folder); top != "" {
		w.roots = append(w.roots, top)
	}
}

func (w *walker) walk(name, real string) error {
	if w.visited[real] {
		return nil
	}
	w.visited[real] = true
	children, err := w.disk.readDir(real)
	if err != nil {
		return cannot("read", name, err)
	}
	for _, child := range children {
		childName, childReal := join(name, child.Name()), filepath.Join(real, child.Name())
		switch {
		case child.Name() == ".git" || childReal == w.hidden || child.Name() == journalName || strings.HasPrefix(child.Name(), temporaryPrefix) || w.excluded(childName):
		case child.Type()&fs.ModeSymlink != 0:
			w.links = append(w.links, childName)
		case child.IsDir():
			if err := w.walk(childName, childReal); err != nil {
				return err
			}
		case child.Type().IsRegular():
			w.addFound(childName, childReal)
		}
	}
	return nil
}

// follow passes over a link that leads nowhere, or back to a folder above.
func (w *walker) follow(name string) error {
	real, err := w.disk.realPath(name)
	var info fs.FileInfo
	if err == nil {
		info, err = w.disk.stat(real)
	}
	if errors.Is(err, fs.ErrPermission) {
		return cannot("read", name, err)
	}
	_, above := within(real, w.top.real)
	rel, inside := within(w.top.real, real)
	switch {
	case err != nil || above || inside && w.excluded(join(w.top.name, rel)):
	case info.IsDir():
		return w.walk(name, real)
	case info.Mode().IsRegular():
		w.addFound(name, real)
	}
	return nil
}

func (w *walker) addFound(name, real string) {
	if w.reached++; real != w.config {
		w.add(entry{name: name, real: real, found: true, with: w.top.with, via: w.top.via, link: w.link})
	}
}

// add lets the narrower argument decide what a file reached twice is, so that
// both "app.yaml --with ." and ". --with nodes.yaml" do what they say.
func (w *walker) add(e entry) {
	if old := w.byReal[e.real]; old == nil {
		w.byReal[e.real] = &e
		w.entries = append(w.entries, &e)
	} else if len(e.via) > len(old.via) {
		*old = e
	}
}

// excluded tries the patterns from the folder being walked and from the working directory.
func (w *walker) excluded(name string) bool {
	if len(w.exclude) == 0 {
		return false
	}
	rel, _ := within(w.top.name, name)
	return w.exclude.match(rel) || !w.top.with && w.excludedFromCwd(name)
}

// excludedFromCwd does not let "charts" match a folder that the whole input
// happens to lie in, as with /home/me/charts/repo.
func (w *walker) excludedFromCwd(name string) bool {
	full := name
	if !filepath.IsAbs(name) {
		full = filepath.Join(w.cwd, name)
	}
	if rel, ok := within(w.cwd, full); ok && w.exclude.match(rel) {
		return true
	}
	anchored := w.exclude.anchored()
	// A config should guard the same folders from every working directory.
	if w.config != "" && len(anchored) > 0 {
		real, _ := w.disk.realPath(name)
		if rel, ok := within(filepath.Dir(w.config), real); ok && anchored.match(rel) {
			return true
		}
	}
	return anchored.match(filepath.ToSlash(full)) || anchored.match(filepath.ToSlash(filepath.Clean(name)))
}

package files

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	gitignore "github.com/monochromegane/go-gitignore"
)

// An untrackedFinder tells which files of a folder git could not restore.
type untrackedFinder struct {
	// within are the folders that a link may lead into.
	within []string
	// ignores has a test for each folder that was asked about.
	ignores map[string]func(real string, isDir bool) bool
	tops    map[[2]string]string
}

func (w *walker) untrackedFinder() *untrackedFinder {
	u := &untrackedFinder{within: w.roots, ignores: map[string]func(string, bool) bool{}, tops: map[[2]string]string{}}
	// Outside git, the working directory is all that shows where a project ends.
	if cwd, err := realPath("."); err == nil && !slices.ContainsFunc(w.folders, func(f string) bool { return repository(f) != "" }) &&
		!isShared(cwd) {
		u.within = append(slices.Clone(u.within), cwd)
	}
	return u
}

// top returns the name of the link that takes e out of the repository, or of
// the outermost file or folder of its path that git ignores, or "". What the
// user has named, or named something inside of, does not count.
func (u *untrackedFinder) top(e *entry) string {
	if !e.found || e.with {
		return ""
	}
	if e.link != "" && !slices.ContainsFunc(u.within, func(root string) bool { return holds(root, []string{e.real}) }) {
		return e.link
	}
	real := u.ignored(e.real, e.via, false)
	if real == "" {
		return ""
	}
	if name, ok := strings.CutSuffix(e.name, strings.TrimPrefix(e.real, real)); ok {
		return name
	}
	return e.name
}

func (u *untrackedFinder) ignored(real, via string, isDir bool) string {
	key := [2]string{real, via}
	top, known := u.tops[key]
	if known || real == filepath.Dir(real) || isDir && holds(real, []string{via}) {
		return top
	}
	if top = u.ignored(filepath.Dir(real), via, true); top == "" && u.test(filepath.Dir(real))(real, isDir) {
		top = real
	}
	if isDir {
		u.tops[key] = top
	}
	return top
}

// test returns what tells whether git ignores something in folder.
func (u *untrackedFinder) test(folder string) func(real string, isDir bool) bool {
	if u.ignores[folder] == nil {
		switch {
		case exists(filepath.Join(folder, ".git")):
			u.ignores[folder] = ignoredIn(folder)
		case folder == filepath.Dir(folder):
			u.ignores[folder] = func(string, bool) bool { return false }
		default:
			u.ignores[folder] = u.test(filepath.Dir(folder))
		}
	}
	return u.ignores[folder]
}

// ignoredIn asks git, which alone knows the user's own patterns and the files
// that are tracked in spite of one.
func ignoredIn(repo string) func(real string, isDir bool) bool {
	out, err := git(repo, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").Output()
	if err != nil {
		return matchGitignore(repo)
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(string(out), "\x00") {
		ignored[filepath.Join(repo, name)] = name != ""
	}
	return func(real string, _ bool) bool { return ignored[real] }
}

// matchGitignore stands in where git is not installed, or distrusts the repository's owner.
func matchGitignore(repo string) func(real string, isDir bool) bool {
	matchers := map[string]gitignore.IgnoreMatcher{}
	return func(real string, isDir bool) bool {
		for folder := real; folder != repo && folder != filepath.Dir(folder); {
			folder = filepath.Dir(folder)
			if matchers[folder] == nil {
				var patterns []byte
				if info, err := os.Lstat(filepath.Join(folder, ".gitignore")); err == nil && info.Mode().IsRegular() {
					patterns, _ = ReadFile(filepath.Join(folder, ".gitignore")) // git too passes over one that it cannot read
				}
				matchers[folder] = gitignore.NewGitIgnoreFromReader(folder, strings.NewReader(string(patterns)))
			}
			if matchers[folder].Match(real, isDir) {
				return true
			}
		}
		return false
	}
}

// git returns a command that only reads repo. Whatever the repository's config
// says, it starts no monitor or hook and fetches nothing.
func git(repo string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-C", repo, "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	// A hook that runs berth has these set, for a repository that may be another.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	return cmd
}

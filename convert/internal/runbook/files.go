package runbook

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// With several targets, the commands that name every path or edited file are
// functions of the first block, so that the page has each name once.

// fileFunctions returns those functions.
func (b *book) fileFunctions() []string {
	lines := []string{"migrate_all() {", "  " + b.migrateCommand(`"$@"`), "}"}
	if b.gitTargets == len(b.targets) {
		return lines
	}
	lines = append(lines, `copy_back() { cp "$2" "$1"; }`, "each_file() { :")
	for _, c := range b.copies() {
		lines = append(lines, words(`  "$1"`, c.file, c.saved))
	}
	return append(lines, "}")
}

// migrate returns the command that repeats the migration, with stream in place of any streams.
func (b *book) migrate(mode, stream string) string {
	if b.Streams == nil {
		stream = ""
	}
	if b.hasSeveralTargets() {
		return words("migrate_all", mode, stream)
	}
	return words(b.migrateCommand(mode), stream)
}

func (b *book) migrateCommand(mode string) string {
	with := ""
	if b.WithStreams != nil {
		with = `--with "$WITH"`
	}
	// The live volumes would make a stranded claim an error. The stage step checks placement without them.
	lenient := ""
	if slices.ContainsFunc(b.targets, func(t *target) bool { return t.has(item.hasGroups) }) &&
		slices.ContainsFunc(b.Findings, func(f Finding) bool { return f.Rule == "placement" }) {
		lenient = "--disable placement"
	}
	return words("berth migrate", mode, shellWords(b.Flags), lenient, with, wrap(b.Paths, " "))
}

func (b *book) saveFiles(s *step) {
	if b.hasSeveralTargets() {
		s.run("each_file cp")
		return
	}
	for _, c := range b.copies() {
		s.run("cp %s %s", c.file, c.saved)
	}
}

func (b *book) restoreFiles(s *step) {
	if b.hasSeveralTargets() {
		s.run("each_file copy_back")
		return
	}
	for _, c := range b.copies() {
		s.run("cp %s %s", c.saved, c.file)
	}
}

// A fileCopy is a file that the migration edits in place and its copy in the backup, as shell words.
type fileCopy struct{ file, saved string }

func (b *book) copies() (all []fileCopy) {
	for _, name := range b.changedFiles() {
		if !slices.Contains(b.Streams, name) {
			saved := fmt.Sprintf(`"$BACKUP/files/%d-%s.bak"`, len(all)+1, notInFileName.ReplaceAllString(filepath.Base(name), "_"))
			all = append(all, fileCopy{fileWord(name), saved})
		}
	}
	return all
}

func (b *book) changedFiles() (names []string) {
	for _, f := range b.Edited {
		names = append(names, f.Name)
	}
	return names
}

// pathIn names a file or folder through $TARGET if it can, so that like targets get the same steps.
func (b *book) pathIn(t *target, name string) string {
	rest, inside := strings.CutPrefix(name, t.name)
	switch {
	case !inside || !b.hasSeveralTargets() || strings.HasPrefix(name, "-"):
		return fileWord(name)
	case rest == "":
		return `"$TARGET"`
	}
	return `"$TARGET"` + shellWord(rest)
}

// fileWord keeps a file's name from passing for a flag.
func fileWord(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return shellWord(name)
}

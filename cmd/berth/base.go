package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/cmd/berth/internal/files"
	"github.com/berth/berth/convert"
)

func baseFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "base", Category: inputFlags, Usage: usage}
}

// withBase calls use with the base of --base, and fails if a part of that could not be read.
func (j *job) withBase(use func(convert.Base) error) error {
	ref := j.c.String("base")
	if ref == "" {
		return errors.New("base: it is empty; if `git merge-base` found none, run `git fetch --unshallow`, or in GitHub Actions check out with fetch-depth: 0")
	}
	disk, err := j.OpenBase(ref)
	if err != nil {
		return fmt.Errorf("base: %w", err)
	}
	j.baseTitle = disk.Title
	b, err := j.readBase(disk)
	if err != nil {
		err = fmt.Errorf("base: %w", err)
	} else {
		err = use(b)
	}
	if lost := disk.Close(); lost != nil {
		return fmt.Errorf("base: %w", lost)
	}
	return err
}

func (j *job) readBase(disk *files.Base) (b convert.Base, err error) {
	config := j.c.String("config")
	b.Config = j.Config
	// With no config of its own, or one that the change has to mend, it has the work tree's.
	if name, data, ok := disk.Config(config); ok {
		if own, err := parseConfig(name, data); err == nil && applyFlags(j.c, &own).Validate() == nil {
			b.Config, config = own, name
		}
	}
	set, err := disk.Read(config, b.Config.With, j.c.StringSlice("with"), b.Config.Exclude)
	if err != nil {
		return b, err
	}
	if b.Config.Path = set.ConfigPath; set.ConfigPath == "" {
		b.Config.Clusters = nil
	}
	var folders []fs.FS
	for _, name := range b.Config.Charts {
		if folder := disk.Folder(name); folder != nil {
			folders = append(folders, folder)
		}
	}
	b.Input = set.Input
	b.Input.Immutable, b.Input.Helm = true, j.engine.Using(j.store.With(folders)).Render
	return b, nil
}

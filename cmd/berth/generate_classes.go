package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/berth/berth/convert"
	"github.com/berth/berth/generators"
)

func generateStorageClassesCommand() *cli.Command {
	return &cli.Command{
		Name:      "storage-classes",
		Usage:     "print a copy of each StorageClass in FILE for each of its zones",
		ArgsUsage: "FILE",
		Description: "Only the copies are printed; \"berth migrate --split-class\" also points consumers at them.\n\n" +
			"Example:\n" +
			"  berth generate storage-classes --zones us-east1-b,us-east1-c class.yaml",
		Flags:  someRuleFlags("zones", "zone-key"),
		Action: generateStorageClasses,
	}
}

func generateStorageClasses(c *cli.Context) error {
	cfg, err := loadConfig(c)
	if err != nil {
		return err
	}
	if c.NArg() != 1 {
		return errors.New("give one file that holds the classes, or - for standard input")
	}
	file, err := readOneFile(c, c.Args().First())
	if err != nil {
		return err
	}
	classes, findings := convert.ZoneClasses(file, generators.ZoneOptions{Zones: cfg.Zones, Key: cfg.ZoneKey})
	if err := printFindings(c, findings); err != nil {
		return err
	}
	_, err = c.App.Writer.Write(classes)
	return err
}
